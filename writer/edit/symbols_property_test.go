package edit_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/internal/testkit/generate"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

// inventFunctions gives a recording stored symbols by which each 64 bytes of
// each object are a function. It returns the names that its frames then have.
func inventFunctions(t *testing.T, r *generate.Recording) []string {
	const size = 64
	kinds := map[session.ObjectKind]features.FileKind{
		session.ObjectFile: features.FileELF, session.ObjectKernel: features.FileKernel,
		session.ObjectModule: features.FileModule, session.ObjectGenerated: features.FileSymbolMap,
	}

	var files []features.EmbeddedFile
	var names []string
	s := session.New(r.Open(t, nil), nil)
	defer s.Close()
	for s.Next() {
		for _, frame := range s.Sample().AppendStack(nil) {
			if frame.Map == nil || frame.Map.Object.Guest {
				names = append(names, "?")
				continue
			}
			object := frame.Map.Object
			index := slices.IndexFunc(files, func(f features.EmbeddedFile) bool { return f.Path == object.Path })
			if index < 0 {
				index = len(files)
				files = append(files, features.EmbeddedFile{Path: object.Path, Kind: kinds[object.Kind], HasOffset: true})
			}

			start := frame.Map.FileOffset(frame.Instruction()) / size * size
			symbol := features.EmbeddedSymbol{Vaddr: start, Len: size, Name: fmt.Sprintf("f%d_%x", index, start%(1<<20))}
			files[index].Symbols = append(files[index].Symbols, symbol)
			names = append(names, fmt.Sprintf("%s+%#x", symbol.Name, frame.Map.FileOffset(frame.Address)-start))
		}
	}

	if err := r.Meta.Features.PutEmbeddedFiles(files); err != nil {
		t.Fatal(err)
	}
	return names
}

func TestStoredNamesSurviveEveryEdit(t *testing.T) {
	generate.Each(t, 20, func(t *testing.T, r *generate.Recording) {
		want := inventFunctions(t, r)
		f := inSomeContainer(t, r)

		scrub := edit.Scrub{Names: r.Seed%2 == 0, BuildIDs: r.Seed%4 < 2}
		scrubbed, _ := copied(t, f, &edit.Options{Symbols: &hermetic}, scrub)
		equal(t, want, frameNames(t, scrubbed, hermetic))

		for _, mode := range []edit.Mode{edit.FileMode, edit.PipeMode} {
			out, _ := copied(t, scrubbed, &edit.Options{Mode: mode}, edit.Repair{})
			equal(t, want, frameNames(t, out, hermetic))
		}

		// Filtering comes to the same before and after the names are stored.
		filter := edit.Filter{Every: 3}
		before, _ := copied(t, f, nil, filter)
		after, _ := copied(t, scrubbed, nil, filter)
		equal(t, frameNames(t, before, hermetic), frameNames(t, after, hermetic))

		merged := putFile(t, t.TempDir(), "merged.data", nil)
		if _, err := edit.Merge([]*perfdata.File{scrubbed}, edit.Output{Path: merged}, nil); err != nil {
			t.Fatal(err)
		}
		equal(t, want, frameNames(t, open(t, merged), hermetic))
	})
}
