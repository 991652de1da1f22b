package symtab_test

import (
	"bytes"
	"debug/elf"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/perfdata/internal/symtab"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// stored returns a file that testdata/remake.sh has made.
func stored(name string) []byte { return must(os.ReadFile(filepath.Join("testdata", "elf", name))) }

func open(name string) *objfile.File { return must(objfile.NewFile(name, stored(name))) }

func read(name string) *symtab.Table { return symtab.Read(open(name)) }

// names has the name of some addresses, or "" where there must be none.
type names map[uint64]string

func expect(t *testing.T, table *symtab.Table, want names) {
	t.Helper()
	for addr, name := range want {
		got, ok := table.Find(addr)
		holds := got.Start <= addr && addr < got.End
		if got.Name != name || ok != (name != "") || ok != holds {
			t.Errorf("%#x is in %+v, want %q", addr, got, name)
		}
	}
}

func TestWhichSymbolHoldsAnAddress(t *testing.T) {
	for behaviour, want := range map[string]names{
		"a function beats a label at its address":     {0x400: "scheduler", 0x40f: "scheduler"},
		"local and mapping labels name nothing":       {0x414: "exported"},
		"a label ends with the function it is in":     {0x418: "inner_label", 0x41f: "inner_label", 0x420: ""},
		"a symbol without a size reaches the next":    {0x43f: "sizeless", 0x440: "outer"},
		"a function goes on after a nested one":       {0x444: "nested", 0x448: "outer"},
		"a symbol without a size ends at its section": {0x45f: "last", 0x460: ""},
	} {
		t.Run(behaviour, func(t *testing.T) {
			expect(t, read("labels.so"), want)
			expect(t, read("mini.so"), want)
			expect(t, symtab.Merge(read("stripped.so"), read("labels.so")), want)
		})
	}
}

func TestExportedSymbolNeverNamesALocalFunction(t *testing.T) {
	table := read("stripped.so")
	expect(t, table, names{0x401: "", 0x41f: "exported", 0x420: "", 0x430: "sizeless", 0x440: ""})
	if !table.Stripped() || read("mini.so").Stripped() || read("labels.so").Stripped() {
		t.Error("only stripped.so lacks local functions")
	}
}

func TestDisplacedAliasKeepsItsAddress(t *testing.T) {
	if addr, ok := read("labels.so").Address("section_start"); !ok || addr != 0x400 {
		t.Errorf("section_start is at %#x", addr)
	}
}

func TestDamagedMiniDebugInfoCostsOnlyItsNames(t *testing.T) {
	data := stored("mini.so")
	section := open("mini.so").ELF().Section(".gnu_debugdata")
	data[section.Offset+section.Size/2] ^= 0xff

	table := symtab.Read(must(objfile.NewFile("damaged", data)))
	expect(t, table, names{0x410: "exported", 0x440: ""})
	if err := table.Err(); err == nil || !strings.Contains(err.Error(), section.Name) {
		t.Errorf("the error is %v", err)
	}
}

func TestThumbBitIsNoPartOfAnAddress(t *testing.T) {
	expect(t, read("thumb.so"), names{0x400: "a", 0x403: "a", 0x404: "b", 0x408: ""})
}

func TestDescriptorNamesItsCode(t *testing.T) {
	want := names{0x400: "fn", 0x40b: "fn", 0x40c: ""}
	expect(t, read("opd"), want)
	expect(t, symtab.Merge(read("opd.stripped"), read("opd.debug")), want)
}

func TestModuleIsLaidOutAsTheLoaderDoes(t *testing.T) {
	expect(t, read("module.ko"), names{
		0x00: "in_text", 0x20: "in_text", 0x21: "",
		0x40: "in_unlikely", 0x50: "in_exit", 0x58: "", 0x60: "",
	})
}

func TestStubsAreNamedAfterWhatTheirCallersCall(t *testing.T) {
	lists := must(filepath.Glob("testdata/elf/*.txt"))
	if len(lists) == 0 {
		t.Fatal("no libraries")
	}

	for _, list := range lists {
		build := strings.TrimSuffix(filepath.Base(list), ".txt")
		t.Run(build, func(t *testing.T) {
			f := open(build + ".so")
			table := symtab.Read(f)
			want := names{}
			for line := range strings.Lines(string(stored(build + ".txt"))) {
				var addr uint64
				var name string
				must(fmt.Sscan(line, &addr, &name))
				want[addr] = name
			}
			if len(want) != 3 {
				t.Fatalf("the calls are %v", want)
			}
			expect(t, table, want)

			// Nothing else is a stub, and none is shorter than its jump.
			for addr := range uint64(len(f.Bytes())) {
				s, _ := table.Find(addr)
				if strings.HasSuffix(s.Name, "@plt") && (want[s.Start] != s.Name || s.End-s.Start < 8) {
					t.Fatalf("%#x is in %+v", addr, s)
				}
			}
		})
	}
}

func TestAliasesAreChosenAsByPerf(t *testing.T) {
	expect(t, symtab.FromList([]symtab.Entry{
		{Start: 0x1000, Name: "listed_first", Binding: symtab.Global},
		{Start: 0x1000, Name: "second", Binding: symtab.Local},
		{Start: 0x2000, Size: 8, Name: "__reserved", Binding: symtab.Global},
		{Start: 0x2000, Size: 8, Name: "weak_and_long", Binding: symtab.Weak},
		{Start: 0x2000, Size: 8, Name: "a", Binding: symtab.Global},
		{Start: 0x2000, Size: 8, Name: "plain", Binding: symtab.Global},
	}), names{0xfff: "", 0x1fff: "second", 0x2007: "plain", 0x2008: ""})
}

func TestFindEqualsALinearSearch(t *testing.T) {
	const span = 5000
	rng := rand.New(rand.NewPCG(1, 2))
	var list []symtab.Entry
	for _, start := range rng.Perm(span)[:300] {
		list = append(list, symtab.Entry{Start: uint64(start), Size: 1 + rng.Uint64N(1<<rng.IntN(9)), Name: fmt.Sprint(start)})
	}

	want := names{}
	for addr := range uint64(span) {
		var innermost symtab.Entry
		for _, e := range list {
			if innermost.Start <= e.Start && e.Start <= addr && addr < e.Start+e.Size {
				innermost = e
			}
		}
		want[addr] = innermost.Name
	}
	expect(t, symtab.FromList(list), want)
}

func FuzzRead(f *testing.F) {
	for _, path := range must(filepath.Glob("testdata/elf/*")) {
		if data := must(os.ReadFile(path)); bytes.HasPrefix(data, []byte(elf.ELFMAG)) {
			f.Add(data)
		}
	}

	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := objfile.NewFile("fuzzed", data)
		if err != nil {
			return
		}
		table := symtab.Read(file)
		for addr := uint64(0); addr < 0x600; addr += 7 {
			s, ok := table.Find(addr)
			if ok && (s.Name == "" || addr < s.Start || addr >= s.End) {
				t.Fatalf("%#x is in %+v", addr, s)
			}
		}
	})
}

// BenchmarkFromList loads 100,000 symbols in random order, about as many as a kernel has.
func BenchmarkFromList(b *testing.B) {
	list := make([]symtab.Entry, 100_000)
	for i, n := range rand.New(rand.NewPCG(1, 2)).Perm(len(list)) {
		list[i] = symtab.Entry{Start: uint64(n) * 256, Size: 200, Name: "f"}
	}
	for b.Loop() {
		symtab.FromList(list)
	}
}
