package pipeline

import (
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/private"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/arch"
	"github.com/goperfdata/go-perfdata/records/ibs"
	"github.com/goperfdata/go-perfdata/records/spe"
)

// Parts is a set of the lists in a sample's record. A batch copies those that are asked for, and
// leaves the others empty. It never has the copy of the stack, Aux or Extra.
type Parts uint8

// The parts.
const (
	Raw Parts = 1 << iota
	Branches
	Registers
	Counts          // the read values
	StoredCallchain // that of the record; the sample's own is always copied
)

// A batch is full at either limit. They keep its text within the cache of a core, as a rule.
const (
	maxSamples = 256
	maxEntries = 2048 // frames, branches, registers, counts and words of raw data
	wordSize   = 8
)

// A Sample is a session's sample with what else the session says about it.
type Sample struct {
	session.Sample
	Events    []header.Event
	Arch      arch.Arch
	SPESource string
}

// set makes s the current sample of a session, or a changed copy of that. It shares its memory.
func (s *Sample) set(from *session.Session, current *session.Sample) {
	s.Sample = *current
	s.Events = from.Events()
	s.Arch = from.Arch()
	s.SPESource = ""
	if current.SPE != nil {
		s.SPESource = private.Of(from).SPESource()
	}
}

// Samples is a batch of samples that share no memory with their session. The zero value is empty.
type Samples struct {
	copies []sampleCopy

	// The lists of all samples lie end to end. When one of these grows, earlier samples keep the old array.
	words    []uint64
	raw      []byte
	branches []records.Branch
	counts   []records.Count
}

// A sampleCopy is a sample with the structs that it points to.
type sampleCopy struct {
	sample Sample
	record records.Sample
	spe    spe.Record
	op     ibs.Op
	fetch  ibs.Fetch
}

// Len returns the number of samples.
func (b *Samples) Len() int { return len(b.copies) }

// At returns a sample, which is valid until the next call of Reset.
func (b *Samples) At(i int) *Sample { return &b.copies[i].sample }

// Full reports whether the batch must be handed over before another sample is added.
func (b *Samples) Full() bool {
	entries := len(b.words) + len(b.raw)/wordSize + len(b.branches) + len(b.counts)
	return len(b.copies) == maxSamples || entries >= maxEntries
}

// Reset empties the batch, and keeps its memory.
func (b *Samples) Reset() {
	b.copies = b.copies[:0]
	b.words = b.words[:0]
	b.raw = b.raw[:0]
	b.branches = b.branches[:0]
	b.counts = b.counts[:0]
}

// Add copies the current sample of a session into the batch, which must not be full.
func (b *Samples) Add(from *session.Session, s *session.Sample, parts Parts) {
	if b.copies == nil {
		b.copies = make([]sampleCopy, 0, maxSamples)
	}

	// The sample counts only when it is whole, since reading its lists can fault.
	grown := b.copies[:len(b.copies)+1]
	c := &grown[len(b.copies)]

	c.sample.set(from, s)
	c.sample.Callchain = keep(&b.words, s.Callchain, true)
	c.sample.Record = &c.record
	if s.SPE != nil {
		c.spe = *s.SPE
		c.sample.SPE = &c.spe
	}
	if s.IBSOp != nil {
		c.op = *s.IBSOp
		c.sample.IBSOp = &c.op
	}
	if s.IBSFetch != nil {
		c.fetch = *s.IBSFetch
		c.sample.IBSFetch = &c.fetch
	}

	r := &c.record
	*r = *s.Record
	r.Raw = keep(&b.raw, r.Raw, parts&Raw != 0)
	r.BranchStack = keep(&b.branches, r.BranchStack, parts&Branches != 0)
	r.Read.Values = keep(&b.counts, r.Read.Values, parts&Counts != 0)
	r.Callchain = keep(&b.words, r.Callchain, parts&StoredCallchain != 0)
	b.keepRegisters(&r.RegsUser, parts&Registers != 0)
	b.keepRegisters(&r.RegsIntr, parts&Registers != 0)
	r.StackUser.Data = nil
	r.Aux = nil
	r.Extra = nil

	b.copies = grown
}

func (b *Samples) keepRegisters(regs *records.Regs, wanted bool) {
	if len(regs.Values) == 0 && regs.ABI == 0 {
		return
	}
	regs.Values = keep(&b.words, regs.Values, wanted)
	regs.SIMD.Vectors = keep(&b.words, regs.SIMD.Vectors, wanted)
	regs.SIMD.Predicates = keep(&b.words, regs.SIMD.Predicates, wanted)
}

// keep returns a copy of a list at the end of store, or nil if it is not wanted.
func keep[T any](store *[]T, list []T, wanted bool) []T {
	if !wanted || len(list) == 0 {
		return nil
	}
	start := len(*store)
	*store = append(*store, list...)
	return (*store)[start:]
}
