package replay

// Chrome, MySQL and libhugetlbfs copy their code to huge pages, and put those where the file was mapped.
// The records then show code without a file, as they do for a JIT compiler. No record says that
// memory was unmapped, so having replaced a file proves nothing: that may be a library that was unloaded.
// Two layouts leave no doubt, and in them the memory is taken for the part of the file that belongs there:
//
//   - It replaces code of the program itself, which is never unloaded.
//   - It ends where code of a file starts, and that code is so far into its file that the memory lies
//     within the file's image. perf finds this layout in a process that is older than the recording.
//
// In both, the memory has to consist of whole huge pages.

// hugePageSize is the smallest huge page that loaders use. The others are multiples of it.
const hugePageSize = 2 << 20

// addMap adds a map to the address space. isCode says that it is executable.
func (p *process) addMap(m *Map, isCode bool) {
	p.maps = p.maps.insert(m)
	if !isCode {
		return
	}

	if mayBeMovedText(m) {
		p.restoreProgram(m)
	} else if m.Object.Kind == ObjectFile {
		p.restoreTextBefore(m)
		if p.program == nil {
			p.program = m
		}
	}
}

func mayBeMovedText(m *Map) bool {
	return m.Object.Kind == ObjectGenerated && SpansHugePages(m)
}

// SpansHugePages reports whether a map starts and ends where huge pages do.
func SpansHugePages(m *Map) bool {
	return m.Start%hugePageSize == 0 && m.End%hugePageSize == 0
}

// restoreProgram puts back the part of the program that the huge pages replaced, if any.
func (p *process) restoreProgram(huge *Map) {
	if p.program != nil {
		p.restore(p.program, max(huge.Start, p.program.Start), min(huge.End, p.program.End))
	}
}

// restoreTextBefore extends the code of a file over the huge pages that directly precede it, if any.
func (p *process) restoreTextBefore(code *Map) {
	if code.Start%hugePageSize != 0 {
		return
	}
	huge := p.maps.find(code.Start - 1)
	if huge != nil && mayBeMovedText(huge) && huge.End-huge.Start <= code.Offset {
		p.restore(code, huge.Start, huge.End)
	}
}

// restore maps a range to the part of a file that belongs there, going by another map of that file.
func (p *process) restore(file *Map, start, end uint64) {
	if start < end {
		p.maps = p.maps.insert(&Map{Start: start, End: end, Offset: file.FileOffset(start), Object: file.Object})
	}
}
