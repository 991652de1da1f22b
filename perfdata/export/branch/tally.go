package branch

// outside stands for any address that is not in the binary's code.
const outside = ^uint64(0)

// A trace is a taken branch with the range that followed it, from its target to end.
// from or to may be outside, and end is outside if the range is left out or not known.
type trace struct{ from, to, end uint64 }

// A count says how often a trace, branch or range ran.
type count struct{ taken, mispredicted uint64 }

// A tally has the traces that touch one file.
type tally struct {
	traces map[trace]*count

	// The ranges that start in the file and are left out.
	leaving, backward, filtered uint64
	// notCode counts the ends of branches that are in a map of the file, where the binary has no code.
	notCode uint64
}

func newTally() *tally {
	return &tally{traces: map[trace]*count{}}
}

// A place is one end of a branch.
type place struct {
	tally   *tally // nil if the place is not in a file that may be the binary
	address uint64 // the virtual address in the binary
	bias    uint64 // the recorded address minus that
}

// addressOf returns the address of a place, or outside if it is in another file.
func (t *tally) addressOf(p place) uint64 {
	if p.tally != t {
		return outside
	}
	return p.address
}

// rangeEnd returns where the range from start ends, or outside after counting why it is left out.
func (t *tally) rangeEnd(start, end place, filtered bool) uint64 {
	switch {
	case filtered:
		t.filtered++
	case end.tally != t || end.bias != start.bias:
		t.leaving++
	case end.address < start.address:
		t.backward++
	default:
		return end.address
	}
	return outside
}

func (t *tally) add(key trace, mispredicted bool) {
	c := t.traces[key]
	if c == nil {
		c = &count{}
		t.traces[key] = c
	}

	c.taken++
	if mispredicted {
		c.mispredicted++
	}
}
