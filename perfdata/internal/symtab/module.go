package symtab

import (
	"debug/elf"
	"strings"
)

// ModuleOffsets returns where sections of code are in a loaded kernel module, by their
// numbers. It leaves out those whose place is unknown. Symbols are at these offsets too.
func ModuleOffsets(f *elf.File) map[int]uint64 {
	offsets := map[int]uint64{}
	for number, p := range layOutModule(f) {
		if p.loaded {
			offsets[number] = p.start
		}
	}
	return offsets
}

// layOutModule places the code of a kernel module, in which each section counts from 0.
//
// The kernel's loader puts the sections of code one after the other, in the file's order and each
// at its alignment. Those for initialization go elsewhere, and are freed when the module has started.
func layOutModule(f *elf.File) []place {
	places := make([]place, len(f.Sections))
	var offset uint64
	for i, s := range f.Sections {
		if !isCode(s) || strings.HasPrefix(s.Name, ".init") {
			continue
		}
		if isSizedByLoader(s) {
			break // the file does not say where the following sections are
		}

		alignment := max(s.Addralign, 1)
		offset += (alignment - offset%alignment) % alignment
		places[i] = place{loaded: true, base: offset, start: offset, end: offset + s.Size, takesLabels: true}
		offset += s.Size
	}
	return places
}

// isSizedByLoader recognizes the placeholders that the loader
// fills with stubs for far calls, on Arm, RISC-V, LoongArch and PowerPC.
func isSizedByLoader(s *elf.Section) bool {
	switch s.Name {
	case ".plt", ".plt.idx", ".stubs", ".text.ftrace_trampoline", ".ftrace_trampoline":
		return true
	default:
		return false
	}
}
