package pclntab

import (
	"debug/gosym"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func named(t *testing.T, table *Table, name string) Function {
	for i := range table.count {
		if fn, _ := table.Find(table.entry(i)); fn.Name == name {
			return fn
		}
	}
	t.Fatalf("there is no %s", name)
	return Function{}
}

func TestStrippedProgramAgreesWithItsRuntime(t *testing.T) {
	if _, err := os.Stat("/proc/self/exe"); err != nil {
		t.Skip("the program must be an ELF file that runs here")
	}

	for name, c := range map[string]struct{ mode, linker string }{
		"plain":         {mode: "exe"},
		"cgo, bfd":      {mode: "exe", linker: "bfd"},
		"cgo, lld, pie": {mode: "pie", linker: "lld"},
	} {
		t.Run(name, func(t *testing.T) {
			flags := "-s -w"
			cgo := "CGO_ENABLED=0"
			if c.linker != "" {
				testenv.Tool(t, "gcc")
				testenv.Tool(t, "ld."+c.linker)
				flags += " -linkmode=external -extldflags=-fuse-ld=" + c.linker
				cgo = "CGO_ENABLED=1"
			}
			path := filepath.Join(t.TempDir(), "program")
			build := exec.Command("go", "build", "-buildmode="+c.mode, "-ldflags="+flags, "-o", path, "./testdata/program")
			build.Env = append(os.Environ(), cgo)
			testenv.Output(t, build)

			// The start lines are those in the source.
			want := []Frame{{StartLine: 16}, {StartLine: 18}, {StartLine: 24}}
			distances := make([]uint64, len(want))
			printed := strings.NewReader(string(must(exec.Command(path).CombinedOutput())))
			for i := range want {
				must(fmt.Fscan(printed, &distances[i], &want[i].Name, &want[i].File, &want[i].Line))
			}

			table := must(Read(must(objfile.NewFile(path, must(os.ReadFile(path))))))
			outer := named(t, table, "main.outer")
			call := outer.Start + distances[0]
			if got := must(table.Lookup(call)); !slices.Equal(got, want) {
				t.Errorf("%+v, want %+v", got, want)
			}

			atEntry, ok := table.StackAt(outer.Start)
			atCall, _ := table.StackAt(call)
			hasFrame := runtime.GOARCH != "386" // there, no frame pointer or link register is saved
			if !ok || atEntry != (Stack{}) || (atCall.SPDelta > 0) != hasFrame {
				t.Errorf("the stack is %+v at the entry and %+v at the call", atEntry, atCall)
			}
			for name, want := range map[string]Flags{"runtime.goexit": TopFrame, "runtime.mcall": WritesSP} {
				if got, _ := table.StackAt(named(t, table, name).Start); got.Flags != want|Assembly {
					t.Errorf("%s has the flags %b", name, got.Flags)
				}
			}
		})
	}
}

// tiny returns a table with one function of 16 bytes at 0x1000. Its two halves are on lines 10 and 12.
func tiny(magic uint32) []byte {
	const (
		namesAt, filesAt, valuesAt, unitsAt = 0x50, 0x58, 0x60, 0x70
		directoryAt, functionAt             = 0x80, 0xa0
	)
	data := make([]byte, 0x100)
	put := func(offset int, values any) { must(binary.Encode(data[offset:], binary.LittleEndian, values)) }
	put(0, magic)
	put(quantumAt, []byte{1, 8})
	put(namesAt, []byte("main.f\x00\x00f.go"))
	put(valuesAt, []byte{0, 4, 16, 0, 22, 8, 4, 8, 0}) // file 1 at 1, and the lines at 4

	switch versionByMagic[magic] {
	case go12:
		put(wordsAt, []uint64{1, 0x1000, functionAt, 0x1010, unitsAt})
		put(unitsAt, []uint32{2, filesAt})
		put(functionAt, []uint32{0x1000, 0, namesAt, 0, 0, 0, valuesAt + 1, valuesAt + 4})
	case go116:
		put(wordsAt, []uint64{1, 1, namesAt, unitsAt, filesAt, valuesAt, directoryAt})
		put(directoryAt, []uint64{0x1000, functionAt - directoryAt, 0x1010})
		put(functionAt, []uint32{0x1000, 0, 0, 0, 0, 0, 1, 4})
	default:
		put(wordsAt, []uint64{1, 1, 0x1000, namesAt, unitsAt, filesAt, valuesAt, directoryAt})
		put(directoryAt, []uint32{0, functionAt - directoryAt, 0x10})
		put(functionAt, []uint32{0, 0, 0, 0, 0, 1, 4})
	}
	return data
}

func TestEveryFormatAgreesWithGosym(t *testing.T) {
	for magic := range versionByMagic {
		data := tiny(magic)
		table := must(parseHeader(data, binary.LittleEndian))
		peer := must(gosym.NewTable(nil, gosym.NewLineTable(data, 0x1000)))
		for _, addr := range []uint64{0x1000, 0x1007, 0x1008, 0x100f} {
			file, line, fn := peer.PCToLine(addr)
			got := must(table.Lookup(addr))
			if fn == nil || len(got) != 1 || got[0].Name != fn.Name || got[0].File != file || got[0].Line != line {
				t.Errorf("%#x at %#x: %+v, want %v %s:%d", magic, addr, got, fn, file, line)
			}
		}
		if fn, ok := table.Find(0x1010); ok {
			t.Errorf("%#x: %+v goes on after its end", magic, fn)
		}
	}
}

func TestDamagedCountIsRefused(t *testing.T) {
	for magic := range versionByMagic {
		data := tiny(magic)
		data[wordsAt+3] = 0x7f
		if _, err := parseHeader(data, binary.LittleEndian); err == nil {
			t.Errorf("%#x: two billion functions fit in %d bytes", magic, len(data))
		}
	}
}

func FuzzTable(f *testing.F) {
	for magic := range versionByMagic {
		f.Add(tiny(magic))
	}

	f.Fuzz(func(t *testing.T, data []byte) {
		table, err := parseHeader(data, binary.LittleEndian)
		if err != nil {
			return
		}
		table.funcData = data
		for i := range min(table.count, 8) {
			addr := table.entry(i) + 3
			table.StackAt(addr)
			fn, ok := table.Find(addr)
			frames, _ := table.Lookup(addr)
			if len(frames) > 0 && (!ok || frames[len(frames)-1].Name != fn.Name) {
				t.Fatalf("%#x is in %+v, but its frames are %+v", addr, fn, frames)
			}
		}
	})
}
