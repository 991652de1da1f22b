package objfile

import "debug/elf"

// A segment is a range of the mapped file that is loaded at a virtual address.
type segment struct {
	offset, size, address uint64
}

// Address turns an offset in the mapped file into the virtual address that symbols and debug
// information use. It reports false for an offset that no segment loads.
//
// A debug file takes the offsets of its binary, although its own are different. A relocatable
// file, such as a kernel module, has no segments, and returns the offset as it is.
func (f *File) Address(fileOffset uint64) (vaddr uint64, ok bool) {
	for _, s := range f.c.segments {
		if fileOffset >= s.offset && fileOffset-s.offset < s.size {
			return fileOffset - s.offset + s.address, true
		}
	}
	if f.c.elf != nil && f.c.elf.Type == elf.ET_REL {
		return fileOffset, true
	}
	return 0, false
}

// loadSegments returns the PT_LOAD segments as they are in the file that is mapped.
func loadSegments(f *elf.File, debugOnly bool) []segment {
	var loads []*elf.Prog
	emptied := false
	for _, p := range f.Progs {
		if p.Type != elf.PT_LOAD {
			continue
		}
		loads = append(loads, p)
		if p.Flags&elf.PF_X != 0 && p.Filesz < p.Memsz {
			emptied = true
		}
	}

	// eu-strip copies the program headers to a debug file. objcopy rewrites them.
	if debugOnly && emptied {
		return originalSegments(loads)
	}

	segments := make([]segment, len(loads))
	for i, p := range loads {
		segments[i] = segment{offset: p.Off, size: p.Filesz, address: p.Vaddr}
	}
	return segments
}

// originalSegments works out the offsets that a debug file has lost.
//
// Linkers write segments in order, each at the first offset after the one before
// that equals its address modulo its alignment. A segment that is not writable is
// as long in the file as in memory. How much of a writable one was in the file is
// not known, so the segments from there on get no offset, rather than a guessed one.
func originalSegments(loads []*elf.Prog) []segment {
	var segments []segment
	var end uint64
	for _, p := range loads {
		writable := p.Flags&elf.PF_W != 0
		if writable && p.Flags&elf.PF_X == 0 {
			break
		}

		offset := end + (p.Vaddr-end)%max(p.Align, 1)
		segments = append(segments, segment{offset: offset, size: p.Memsz, address: p.Vaddr})
		end = offset + p.Memsz
		if writable {
			break
		}
	}
	return segments
}
