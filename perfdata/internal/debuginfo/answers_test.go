package debuginfo

import (
	"debug/elf"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/perfdata/objfile"
)

func openObject(t testing.TB, name string) *objfile.File {
	t.Helper()
	f, err := objfile.NewFile(filepath.ToSlash(name), readAll(t, name))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func readAll(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// inFolder finds related files by their base names.
func inFolder(dir string) func(objfile.Ref) (*objfile.File, error) {
	return func(ref objfile.Ref) (*objfile.File, error) {
		name := ref.Path
		if ref.Link != "" {
			name = ref.Link
		}
		data, err := os.ReadFile(filepath.Join(dir, path.Base(name)))
		if err != nil {
			return nil, objfile.ErrNotFound
		}
		return objfile.NewFile(name, data)
	}
}

func openData(t testing.TB, f *objfile.File, relatedDir string) *Data {
	t.Helper()
	d, err := Open(f, inFolder(relatedDir))
	if d == nil {
		t.Fatalf("no DWARF: %v", err)
	}
	t.Cleanup(func() {
		if err := d.Close(); err != nil {
			t.Error(err)
		}
	})
	return d
}

// textAddresses returns every address of .text or, if there are more than limit, evenly spaced ones.
func textAddresses(f *elf.File, limit uint64) []uint64 {
	text := f.Section(".text")
	if text == nil {
		return nil
	}

	var addresses []uint64
	for offset := uint64(0); offset < text.Size; offset += text.Size/limit + 1 {
		addresses = append(addresses, text.Addr+offset)
	}
	return addresses
}

// spell writes frames on one line. It leaves out the function's own linkage name,
// for which the tools print that of the symbol.
func spell(frames []Frame) string {
	var parts []string
	for i, f := range frames {
		if i == len(frames)-1 {
			f.Linkage = ""
		}
		if f != (Frame{}) {
			parts = append(parts, fmt.Sprintf("%s(%s)@%d %s:%d:%d.%d",
				f.Name, f.Linkage, f.StartLine, path.Clean(f.File), f.Line, f.Column, f.Discriminator))
		}
	}
	return strings.Join(parts, " < ")
}

// listing has a line for each address at which the answer changes.
func listing(addresses []uint64, answers [][]Frame) string {
	var b strings.Builder
	previous := ""
	for i, frames := range answers {
		answer := spell(frames)
		if answer != previous {
			fmt.Fprintln(&b, strings.TrimSpace(fmt.Sprintf("%#x %s", addresses[i], answer)))
		}
		previous = answer
	}
	return b.String()
}

func lookupAll(t testing.TB, d *Data, addresses []uint64) [][]Frame {
	answers := make([][]Frame, len(addresses))
	for i, addr := range addresses {
		var err error
		answers[i], err = d.Lookup(addr)
		if err != nil {
			t.Errorf("%#x: %v", addr, err)
			break
		}
	}
	return answers
}
