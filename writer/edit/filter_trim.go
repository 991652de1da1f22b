package edit

import (
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/arch"
)

// A trimmer cuts stacks and masks kernel state in the samples that a Filter keeps.
type trimmer struct {
	*job
	filter *Filter
	arch   arch.Arch
	sample records.Sample
	out    encoder
}

func (t *trimmer) record(rec *records.Record, next emit) error {
	s := &t.sample
	if rec.Type() != records.TypeSample || s.Decode(rec) != nil {
		return next(rec)
	}
	changed := false
	if t.filter.KernelLeaks == MaskLeaks && s.Event < len(t.meta.Events) {
		if attr := &t.meta.Events[s.Event].Attr; t.arch.Leaks(attr, s) != 0 {
			t.mask(attr, s)
			t.tally("samples whose kernel state was masked")
			changed = true
		}
	}
	if limit := t.filter.MaxStack; limit > 0 && len(s.Callchain) > limit {
		for i, pc := range s.Callchain {
			if records.Context(pc) < records.ContextMax {
				limit--
			}
			if limit == 0 {
				s.Callchain, changed = s.Callchain[:i+1], true
				break
			}
		}
	}
	if !changed {
		return next(rec)
	}
	return t.out.emit(rec, s, next)
}

func (*trimmer) finish(emit) error { return nil }

func (t *trimmer) mask(attr *header.Attr, s *records.Sample) {
	var context records.Context
	s.Callchain = slices.DeleteFunc(s.Callchain, func(pc uint64) bool {
		if records.Context(pc) >= records.ContextMax {
			context = records.Context(pc)
		}
		return context == records.ContextKernel || t.arch.IsKernel(pc)
	})
	if s.Misc.Mode() == records.ModeKernel || t.arch.IsKernel(s.IP) {
		s.IP, _ = t.arch.PC(&s.RegsUser, attr.SampleRegsUser)
		for _, pc := range s.Callchain.Frames() {
			if s.IP == 0 {
				s.IP = pc
			}
		}
		s.Misc = records.ModeUser
	}
	s.BranchStack = slices.DeleteFunc(s.BranchStack, func(b records.Branch) bool { return t.arch.IsKernel(b.From) || t.arch.IsKernel(b.To) })
	if t.arch.IsKernel(s.Addr) {
		s.Addr = 0
	}
	// The values of these do not tell whose they are.
	s.RegsIntr.ABI, s.PhysAddr, s.Raw, s.Aux = 0, 0, make([]byte, len(s.Raw)), nil
}
