package replay

import (
	"math"
	"slices"
)

// A jitProcess has the code that jitdumps have placed in one process.
//
// The code is kept in a tree of its own as well as among the process's maps, because a later record for
// memory without a file does not say that the code is gone. The kernel writes one for a whole region
// whenever the region grows or its protection changes. So such a record only hides the code while the
// memory is not executable. The code ends when other code or a file takes its place, or at an exec.
type jitProcess struct {
	code      *node
	timelines []*jitTimeline
	announced []string // the paths of the dumps
}

// ambiguousOffset is the Offset of a map whose addresses had several pieces of code, at unknown times.
// No dump is that long, so it has no name.
const ambiguousOffset = 1 << 62

// maxDumps bounds the dumps of one process. Each compiler in it has one.
const maxDumps = 64

// announce reports whether a dump is new.
func (j *jitProcess) announce(path string) bool {
	if len(j.announced) == maxDumps || slices.Contains(j.announced, path) {
		return false
	}
	j.announced = append(j.announced, path)
	return true
}

// startProgram notes an exec, which ends all generated code.
func (p *process) startProgram(time uint64) {
	p.started = time
	if p.jit == nil {
		return
	}

	for _, code := range p.jit.code.overlapping(0, math.MaxUint64) {
		p.removeCode(code)
	}
	p.jit = nil
}

// advance applies the changes up to a time.
func (j *jitProcess) advance(p *process, now uint64) {
	if now == 0 {
		return
	}

	for _, t := range j.timelines {
		if t.unproven && !t.outcome.reached && t.closed != 0 && t.closed < now {
			t.changes = nil // it had ended before the first record of this process, so it is another's
		}
		t.outcome.sampled = true

		for len(t.changes) > 0 && t.changes[0].time <= now {
			j.apply(p, t, t.changes[0])
			t.changes = t.changes[1:]
			t.outcome.reached = true
		}
	}
}

// hasDue reports whether advancing to a time may change the maps.
func (j *jitProcess) hasDue(now uint64) bool {
	for _, t := range j.timelines {
		if len(t.changes) > 0 && t.changes[0].time <= now {
			return true
		}
	}
	return false
}

func (j *jitProcess) apply(p *process, t *jitTimeline, change jitChange) {
	if change.moved {
		old := t.mapAt(change.from, change.load)
		for _, piece := range j.code.overlapping(old.Start, old.End) {
			if sameContent(piece, old) {
				p.removeCode(piece)
			}
		}
	}
	j.place(p, t.mapAt(change.address, change.load), t.unproven)
}

// place adds code to the process. Unproven code does not cover files or data.
func (j *jitProcess) place(p *process, code *Map, unproven bool) {
	j.code = j.code.insert(code)
	before := p.maps
	p.maps = p.maps.insert(code)
	if !unproven {
		return
	}

	for _, covered := range before.overlapping(code.Start, code.End) {
		if covered.Object.Kind != ObjectGenerated && covered.Object.Kind != ObjectJITDump {
			p.maps = p.maps.insert(covered)
		}
	}
}

// removeCode takes a piece of code out of the process, and leaves what has been mapped over it.
func (p *process) removeCode(code *Map) {
	p.jit.code = p.jit.code.replace(code.Start, code.End, nil)
	for _, piece := range p.maps.overlapping(code.Start, code.End) {
		if sameContent(piece, code) {
			p.maps = p.maps.replace(piece.Start, piece.End, nil)
		}
	}
}

// mapped follows a map that a record has just added to the process.
func (j *jitProcess) mapped(p *process, m *Map) {
	switch m.Object.Kind {
	case ObjectAnonymous:
	case ObjectGenerated:
		if p.maps.find(m.Start) == m { // else it is a file's text on huge pages
			p.maps = p.maps.replace(m.Start, m.End, j.codeOver(m))
		}
	default:
		j.code = j.code.replace(m.Start, m.End, nil)
	}
}

// codeOver returns a tree of the code that lies in m, with the parts of m between the pieces.
func (j *jitProcess) codeOver(m *Map) *node {
	var pieces []*Map
	next := m.Start
	for _, code := range j.code.overlapping(m.Start, m.End) {
		if code.Start > next {
			pieces = append(pieces, m.part(next, code.Start))
		}
		pieces = append(pieces, code)
		next = code.End
	}
	if next < m.End {
		pieces = append(pieces, m.part(next, m.End))
	}
	return treeOf(pieces)
}

// addUntimed adds all code of a dump whose times cannot be compared with the recording's.
// Addresses that had different code get none. It reports whether there are such.
func (j *jitProcess) addUntimed(p *process, t *jitTimeline) (ambiguous bool) {
	type content struct {
		address uint64
		size    int
		name    string
	}
	seen := map[content]bool{}

	for _, change := range t.changes {
		key := content{address: change.address, size: len(change.load.Code), name: change.load.Name}
		if seen[key] {
			continue
		}
		seen[key] = true

		code := t.mapAt(change.address, change.load)
		earlier := j.code.overlapping(code.Start, code.End)
		j.place(p, code, true)

		// One range for all overlaps, and so a few more addresses than need be, keeps the number of maps low.
		if len(earlier) > 0 {
			contested := code.part(earlier[0].Start, earlier[len(earlier)-1].End)
			j.place(p, &Map{Start: contested.Start, End: contested.End, Offset: ambiguousOffset, Object: t.object}, true)
			ambiguous = true
		}
	}
	return ambiguous
}
