package symtab

import "debug/elf"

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
