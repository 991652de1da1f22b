package edit

import (
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/arch"
)

// A trimmer cuts stacks and masks kernel state in the samples that a Filter keeps.
type trimmer struct {
	*job
	filter *Filter
	events []header.Event

	// The kernel's maps say where its addresses start.
	kernel replay.KernelLayout
	arch   arch.Arch

	decoder records.Decoder
	away    replay.OffCPU
	out     encoder
}

func newTrimmer(j *job, f *Filter, events []header.Event) *trimmer {
	return &trimmer{job: j, filter: f, events: events, arch: replay.Arch(j.meta.Features)}
}

func (t *trimmer) record(rec *records.Record, next emit) error {
	body, err := t.decoder.Decode(rec)
	if err != nil {
		return err
	}

	sample, isSample := body.(*records.Sample)
	if !isSample {
		if m, isMap := replay.AsMap(body); isMap {
			t.kernel.Add(&m)
			t.arch.KernelStart = t.kernel.Start()
		}
		return next(rec)
	}

	event := &t.events[sample.Event]
	order := rec.Schema.ByteOrder()
	var changed bool
	if replay.IsOffCPU(event) && t.away.Decode(sample.Raw, order) {
		changed = t.trimOffCPU(&event.Attr, sample, order)
	} else {
		changed = t.trim(&event.Attr, sample)
	}

	if !changed {
		return next(rec)
	}
	return t.out.emit(rec, sample, next)
}

func (*trimmer) finish(emit) error { return nil }

// trim reports whether it changed the sample.
func (t *trimmer) trim(attr *header.Attr, s *records.Sample) bool {
	masked := t.filter.KernelLeaks == MaskLeaks && t.arch.Leaks(attr, s) != 0
	if masked {
		t.mask(attr, s)
		t.tally("samples whose kernel state was masked")
	}

	length := len(s.Callchain) + len(s.BranchStack)
	if t.filter.MaxStack > 0 {
		if replay.HasCallStacks(attr) {
			s.BranchStack = replay.InnermostCalls(s, t.filter.MaxStack)
		}
		s.Callchain = innermost(s.Callchain, t.filter.MaxStack)
	}
	return masked || len(s.Callchain)+len(s.BranchStack) < length
}

// trimOffCPU is trim for a sample whose stack is in its raw data, which t.away has decoded.
func (t *trimmer) trimOffCPU(attr *header.Attr, s *records.Sample, order header.ByteOrder) bool {
	meant := s.Clone()
	t.away.ApplyTo(meant)
	changed := t.trim(attr, meant)

	// The sample's own fields, which no reader shows, must not hold what is masked.
	if t.filter.KernelLeaks == MaskLeaks && t.arch.Leaks(attr, s) != 0 {
		t.mask(attr, s)
		changed = true
	}

	if changed {
		t.away.Callchain = meant.Callchain
		s.Raw = t.away.Append(nil, order)
	}
	return changed
}

// innermost returns a callchain up to the end of so many frames. Markers do not count.
func innermost(chain records.Callchain, frames int) records.Callchain {
	for i, entry := range chain {
		if !isMarker(entry) {
			frames--
		}
		if frames == 0 {
			return chain[:i+1]
		}
	}
	return chain
}

func isMarker(entry uint64) bool { return records.Context(entry) >= records.ContextMax }

// mask removes the kernel's state from a sample.
func (t *trimmer) mask(attr *header.Attr, s *records.Sample) {
	s.Callchain = t.withoutKernelFrames(s.Callchain)
	if s.Misc.Mode() == records.ModeKernel || t.arch.IsKernel(s.IP) {
		s.IP = t.userIP(attr, s)
		s.Misc = records.ModeUser
	}

	s.BranchStack = slices.DeleteFunc(s.BranchStack, func(b records.Branch) bool {
		return t.arch.IsKernel(b.From) || t.arch.IsKernel(b.To)
	})
	if t.arch.IsKernel(s.Addr) {
		s.Addr = 0
	}

	// The values of these do not tell whose they are.
	s.RegsIntr.ABI = 0
	s.PhysAddr = 0
	s.Raw = make([]byte, len(s.Raw))
	s.Aux = nil
}

// withoutKernelFrames changes chain in place.
func (t *trimmer) withoutKernelFrames(chain records.Callchain) records.Callchain {
	var context records.Context
	kept := chain[:0]
	for _, entry := range chain {
		if isMarker(entry) {
			context = records.Context(entry)
		}
		if context != records.ContextKernel && !t.arch.IsKernel(entry) {
			kept = append(kept, entry)
		}
	}
	return kept
}

// userIP returns where the thread entered the kernel, by its registers or else its stack, or 0.
func (t *trimmer) userIP(attr *header.Attr, s *records.Sample) uint64 {
	if pc, _ := t.arch.PC(&s.RegsUser, attr.SampleRegsUser); pc != 0 {
		return pc
	}
	for _, pc := range s.Callchain.Frames() {
		if pc != 0 {
			return pc
		}
	}
	return 0
}
