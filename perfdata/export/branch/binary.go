package branch

import (
	"debug/elf"
	"fmt"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/perfdata/objfile"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// A binary is the ELF file that a profile is for.
type binary struct {
	*objfile.File
	start uint64 // the lowest virtual address of a segment
	code  []span // the executable segments; at least one
	// paths has the file's absolute path as it was given, and with its links followed.
	// The kernel records the second, so that libz.so is mapped as libz.so.1.3.
	paths []string
}

func newBinary(file *objfile.File) (*binary, error) {
	b := &binary{File: file, start: math.MaxUint64}
	if parsed := file.ELF(); parsed != nil {
		for _, segment := range parsed.Progs {
			if segment.Type != elf.PT_LOAD {
				continue
			}
			b.start = min(b.start, segment.Vaddr)
			if segment.Flags&elf.PF_X != 0 {
				b.code = append(b.code, span{start: segment.Vaddr, size: segment.Memsz})
			}
		}
	}
	if len(b.code) == 0 {
		return nil, fmt.Errorf("%s has no executable segment; give a linked program or shared library", file.Name())
	}

	given, err := filepath.Abs(file.Name())
	if err != nil {
		return nil, err
	}
	b.paths = []string{filepath.ToSlash(given)}

	// The name need not be that of a file on this machine.
	if target, err := filepath.EvalSymlinks(given); err == nil {
		b.paths = append(b.paths, filepath.ToSlash(target))
	}
	return b, nil
}

// codeAddress returns the virtual address of an offset in the file, if there is code at it.
func (b *binary) codeAddress(offset uint64) (uint64, bool) {
	address, ok := b.Address(offset)
	if !ok {
		return 0, false
	}

	for _, segment := range b.code {
		if segment.contains(address) {
			return address, true
		}
	}
	return 0, false
}

// A span is a range of virtual addresses.
type span struct{ start, size uint64 }

func (s span) contains(address uint64) bool {
	return address >= s.start && address-s.start < s.size
}

// plt returns where the stubs for calls into other files are.
func (b *binary) plt() span {
	section := b.ELF().Section(".plt")
	if section == nil {
		return span{}
	}
	return span{start: section.Addr, size: section.Size}
}

// hasNameOf reports whether the binary has the base name of a mapped file.
func (b *binary) hasNameOf(object *session.Object) bool {
	name := path.Base(recordedPath(object))
	return slices.ContainsFunc(b.paths, func(own string) bool { return path.Base(own) == name })
}

// recordedPath returns an object's path without the kernel's mark for a file that was removed or replaced.
func recordedPath(object *session.Object) string {
	return strings.TrimSuffix(object.Name, " (deleted)")
}
