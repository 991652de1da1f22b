package order

const (
	slabSize = 1 << 20
	// maxCopiedRun is the size of the longest run that is copied. It bounds the room that a slab leaves unused.
	maxCopiedRun = 128 << 10
)

// A slab holds copies of runs that came in a buffer which will be reused.
type slab struct {
	data []byte
	runs int // how many of them are still queued
}

// A slabPool copies runs into one slab until that is full, and reuses a slab
// once all its runs have been delivered. The zero value is ready.
type slabPool struct {
	current *slab // the one that is being filled
	free    []*slab
	inUse   int // with current
}

// store returns a copy of data, and the slab that must be released for it.
func (p *slabPool) store(data []byte) ([]byte, *slab) {
	s := p.current
	if s != nil && s.runs == 0 {
		s.data = s.data[:0]
	}
	if s == nil || len(data) > cap(s.data)-len(s.data) {
		s = p.emptySlab()
		p.current = s
		p.inUse++
	}

	start := len(s.data)
	s.data = append(s.data, data...)
	s.runs++
	return s.data[start:], s
}

func (p *slabPool) emptySlab() *slab {
	if len(p.free) == 0 {
		return &slab{data: make([]byte, 0, slabSize)}
	}
	last := len(p.free) - 1
	s := p.free[last]
	p.free = p.free[:last]
	return s
}

// release says that one run of s has been delivered. Its bytes stay valid until the next store.
func (p *slabPool) release(s *slab) {
	s.runs--
	if s.runs > 0 || s == p.current {
		return
	}
	s.data = s.data[:0]
	p.free = append(p.free, s)
	p.inUse--
}
