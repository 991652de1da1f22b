package edit_test

import (
	"debug/elf"
	"encoding/hex"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

func TestNamesOfAGoProgramAreStored(t *testing.T) {
	// go test links without a symbol table, so only Go's own table has the names.
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	program, err := elf.Open(self)
	if err != nil || program.Type != elf.ET_EXEC {
		t.Skip("the test is no ELF program at a fixed address")
	}
	defer program.Close()

	text := program.Section(".text")
	m := mapAt(7, 0, text.Addr, self)
	m.Len = text.Size
	m.Pgoff = text.Offset
	pc := uint64(reflect.ValueOf(strings.Repeat).Pointer())
	f := open(t, fixture(t, clockEvent(header.SampleCallchain, 0), m, sampleAt(7, 1, pc+4)))

	out, _ := copied(t, f, &edit.Options{Symbols: &symbolize.Options{}}, edit.Scrub{})
	equal(t, []string{"strings.Repeat+0x4"}, frameNames(t, out, hermetic))
}

func TestNamesInTheVDSOAreStored(t *testing.T) {
	path := filepath.Join(testenv.Root(t), "perfdata/symbolize/testdata/elf/known-id/lib.so")
	library, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer library.Close()

	const noteHeaderSize = 16
	note, err := library.Section(".note.gnu.build-id").Data()
	if err != nil {
		t.Fatal(err)
	}
	id := hex.EncodeToString(note[noteHeaderSize:])
	cache := t.TempDir()
	putFile(t, cache, filepath.Join(".build-id", id[:2], id[2:], "vdso"), content(t, path))

	symbols, err := library.DynamicSymbols()
	if err != nil {
		t.Fatal(err)
	}
	m := mapAt(7, 0, codeBase, "[vdso]")
	m.Misc |= records.MiscMmapBuildID
	m.BuildID = note[noteHeaderSize:]
	bodies := []records.Body{m}
	for _, symbol := range symbols {
		if symbol.Name == "public" {
			bodies = append(bodies, sampleAt(7, 1, codeBase+symbol.Value+1))
		}
	}

	f := open(t, fixture(t, clockEvent(header.SampleCallchain, 0), bodies...))
	opts := &edit.Options{Symbols: &symbolize.Options{BuildIDCache: cache, Hermetic: true}}
	for _, scrub := range []edit.Scrub{{}, {Names: true, BuildIDs: true}} {
		out, _ := copied(t, f, opts, scrub)
		equal(t, []string{"public+0x1"}, frameNames(t, out, hermetic))
	}
}
