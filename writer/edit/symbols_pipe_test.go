package edit_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

// manyNames returns a recording whose stored symbols are several times what a record holds, and its frames' names.
func manyNames(t *testing.T) (path string, want []string) {
	t.Helper()
	file := oneFunction("/app", "")
	file.Symbols = nil
	bodies := []records.Body{mapAt(7, 0, codeBase, "/app")}
	for i := range uint64(300) {
		name := fmt.Sprint(strings.Repeat("long", 150), i)
		file.Symbols = append(file.Symbols, features.EmbeddedSymbol{Vaddr: i * 16, Len: 16, Name: name})
		bodies = append(bodies, sampleAt(7, i+1, codeBase+i*16))
		want = append(want, name+"+0x0")
	}
	return fixture(t, withStored(t, file), bodies...), want
}

func TestAPipeCarriesStoredNamesOfAnySize(t *testing.T) {
	path, want := manyNames(t)
	pipe := through(t, path, &edit.Options{Mode: edit.PipeMode})
	for _, opts := range []edit.Options{
		{}, {Mode: edit.FileMode}, {Zstd: 1}, {ByteOrder: new(header.BigEndian)},
		{Mode: edit.FileMode, ByteOrder: new(header.BigEndian)},
	} {
		for _, steps := range [][]edit.Step{nil, {edit.Filter{}}} {
			out, _ := copied(t, open(t, pipe), &opts, steps...)
			equal(t, want, frameNames(t, out, hermetic))
		}
	}
}

func TestALostPieceOfStoredNamesIsDamage(t *testing.T) {
	path, _ := manyNames(t)
	pipe := content(t, through(t, path, &edit.Options{Mode: edit.PipeMode}))
	secondPiece := binary.LittleEndian.AppendUint64(nil, 0x46494c45_32000001)
	pipe[bytes.Index(pipe, secondPiece)+len(secondPiece)] = '!'

	f := open(t, putFile(t, t.TempDir(), "damaged.data", pipe))
	if files, err := f.Meta().Features.EmbeddedFiles(); err == nil {
		t.Errorf("no error, and %d files", len(files))
	}
}

func TestPerfReadsRecordingsWithStoredNames(t *testing.T) {
	large, _ := manyNames(t)
	small := fixture(t, withStored(t, oneFunction("/a", "f")), mapAt(7, 0, codeBase, "/a"), sampleAt(7, 1, codeBase+0x100))
	for path, want := range map[string]uint64{large: 300, small: 1} {
		for _, mode := range []edit.Mode{edit.FileMode, edit.PipeMode} {
			out := through(t, path, &edit.Options{Mode: mode, Symbols: &hermetic}, edit.Scrub{})
			for _, version := range []string{"6.1", "6.12", "7.3"} {
				if got := perfCount(t, version, out); got != want {
					t.Errorf("perf %s finds %d samples of %d in mode %d", version, got, want, mode)
				}
			}
		}
	}
}
