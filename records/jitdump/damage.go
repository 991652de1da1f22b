package jitdump

import "bytes"

// Damage in the middle of a dump is common. When CPython forks, the child writes out its copy of
// the parent's buffer, and the parent later writes the same bytes again. The second copy starts in
// the middle of a record, and all that the parent compiles afterwards lies behind it.

// findLoad returns the offset of the first load of the dump's process that starts before end, or else end.
func (p *parser) findLoad(offset, end int) int {
	for ; offset < end; offset++ {
		if p.isLoad(offset) {
			return offset
		}
	}
	return end
}

// isLoad is stricter than addLoad, so that other bytes do not pass for a load.
func (p *parser) isLoad(offset int) bool {
	rec, err := p.readPrefix(offset)
	if err != nil || rec.kind != typeLoad {
		return false
	}

	f := p.fieldsAt(offset + prefixSize)
	pid := int32(f.u32())
	f.u32() // tid
	vma := f.u64()
	address := f.u64()
	codeSize := f.u64()

	const minNameSize = 2 // with the NUL
	room := uint64(rec.end - offset - loadSize)
	fits := codeSize < room && room-codeSize >= minNameSize
	return pid == p.Header.PID && vma == address && fits
}

// isHarmless reports whether skipping a range loses nothing: it repeats
// earlier bytes, or it is the unused end of a file that was sized in advance.
func (p *parser) isHarmless(skipped span) bool {
	skippedBytes := p.data[skipped.start:skipped.end]
	if skipped.end == len(p.data) && len(bytes.TrimLeft(skippedBytes, "\x00")) == 0 {
		return true
	}

	// A copy is compared with what follows it, since a few bytes alone are found anywhere.
	const maxBufferSize = 4 << 20
	if p.repeats == maxRepeats {
		return false
	}
	p.repeats++
	copied := p.data[skipped.start:min(skipped.end+loadSize, len(p.data))]
	earlier := p.data[max(skipped.start-maxBufferSize, 0):skipped.start]
	isCut := skipped.end == len(p.data) && len(copied) < loadSize
	return !isCut && bytes.Contains(earlier, copied)
}

// maxRepeats bounds the searches for earlier copies. Beyond it, a copy is reported as damage.
const maxRepeats = 1024
