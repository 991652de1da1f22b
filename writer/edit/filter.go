package edit

import (
	"fmt"
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/counters"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// Filter is a step that keeps the samples that meet all its conditions. An empty list sets none.
//
// It also keeps the names, forks, maps and deferred callchains that those
// samples need, and drops those of other processes and, if the
// samples are few, the maps of files that they do not touch, so the output resolves as
// the input did. Read values are rewritten so that each sample keeps its periods.
type Filter struct {
	PIDs, TIDs, CPUs []int32
	Comms            []string // thread names at the time of the sample
	Events           []int    // indexes of events; a member of a counter group counts as its own
	Time             TimeRange
	// Every keeps the first of each so many samples that meet the other conditions.
	Every int
	// MaxStack cuts callchains to so many of their innermost frames, if it is not 0.
	MaxStack    int
	KernelLeaks LeakPolicy
}

// A LeakPolicy says what becomes of a sample that holds kernel state although its event excludes the kernel.
type LeakPolicy uint8

// The policies.
const (
	KeepLeaks LeakPolicy = iota
	DropLeaks
	// MaskLeaks removes the kernel state. The ip becomes that of the user registers or stack, or else 0.
	MaskLeaks
)

func (f Filter) plan(j *job) ([]stage, error) {
	j.order = perfdata.TimeOrder
	if err := f.check(j.meta.Events); err != nil {
		return nil, err
	}
	needs, err := survey(j, &f)
	if err != nil {
		return nil, err
	}
	if needs.samples == 0 {
		j.note(fmt.Sprintf("no sample matches; those of the recording have times from %d to %d ns", needs.first, needs.last))
	}
	var ids features.BuildID
	if j.meta.Features.Get(&ids) == nil {
		ids.Entries = slices.DeleteFunc(ids.Entries, func(e features.BuildIDEntry) bool { return !needs.file(e.Misc, e.Filename) })
		if err := j.meta.Features.Put(&ids); err != nil {
			return nil, err
		}
	}
	for _, id := range []features.ID{features.IDBPFProgInfo, features.IDBPFBTF} {
		if sec, _ := j.meta.Features.Section(id); !needs.bpf && len(sec.Data) > 8 {
			j.dropFeature(id, "no sample is in a BPF program")
		}
	}
	stages := []stage{&filterStage{job: j, needs: needs, chooser: newChooser(j, &f), totals: map[counters.Key]*counters.Reading{}, chains: map[int32]*threadChain{}}}
	if f.MaxStack > 0 || f.KernelLeaks == MaskLeaks {
		// Both work on whole stacks.
		stages = append(append(stages, j.joinDeferred()...), &trimmer{job: j, filter: &f, arch: needs.arch})
	}
	return stages, nil
}

// check refuses a condition on a field that was not recorded, which would drop every sample.
func (f *Filter) check(events []header.Event) error {
	for _, need := range []struct {
		asked      bool
		bit        header.SampleType
		what, flag string
	}{
		{len(f.PIDs)+len(f.TIDs)+len(f.Comms) > 0, header.SampleTID, "thread", ""},
		{len(f.CPUs) > 0, header.SampleCPU, "CPU", "; perf record --sample-cpu adds it"},
		{f.Time != TimeRange{}, header.SampleTime, "time", "; perf record -T adds it"},
	} {
		if need.asked && !slices.ContainsFunc(events, func(e header.Event) bool { return e.Attr.SampleType&need.bit != 0 }) {
			return fmt.Errorf("cannot filter by %s, which the samples do not have%s", need.what, need.flag)
		}
	}
	if f.Every < 0 || f.MaxStack < 0 || slices.ContainsFunc(f.Events, func(i int) bool { return i < 0 || i >= len(events) }) {
		return fmt.Errorf("filter has a negative count, or an event index outside 0 to %d", len(events)-1)
	}
	return nil
}

// A threadChain ties a thread's deferred callchains to the samples that are kept.
type threadChain struct {
	wanted []uint64 // cookies of kept samples
	// spare is the last chain if nothing has wanted it yet. A sample may come after its chain.
	spare       *records.Record
	spareCookie uint64
}

type filterStage struct {
	*job
	*chooser
	needs  *needs
	totals map[counters.Key]*counters.Reading // of the samples kept so far
	chains map[int32]*threadChain
	out    encoder
	idle   bool // nothing has been kept since the last round
}

func (s *filterStage) record(rec *records.Record, next emit) error {
	body, keep, err := s.choose(rec)
	if err != nil {
		return err
	}
	switch b := body.(type) {
	case *records.Sample:
		if keep {
			s.idle = false
			return s.sample(rec, b, next)
		}
	case *records.CallchainDeferred:
		return s.chain(rec, b, next)
	case *records.FinishedRound:
		if keep, s.idle = !s.idle, true; keep {
			return next(rec)
		}
	default:
		keep = s.needs.record(s.chooser, rec, body)
	}
	if !keep {
		return s.drop(rec)
	}
	s.idle = false
	return next(rec)
}

func (s *filterStage) threadChain(tid int32) *threadChain {
	if s.chains[tid] == nil {
		s.chains[tid] = new(threadChain)
	}
	return s.chains[tid]
}

func (s *filterStage) chain(rec *records.Record, body *records.CallchainDeferred, next emit) error {
	if _, needed := s.needs.threads[body.SampleID.TID]; !needed {
		return s.drop(rec)
	}
	t := s.threadChain(body.SampleID.TID)
	wanted := slices.Contains(t.wanted, body.Cookie)
	if t.wanted = t.wanted[:0]; t.spare != nil {
		_, t.spare = s.drop(t.spare), nil
	}
	if wanted {
		return next(rec)
	}
	t.spare, t.spareCookie = rec.Clone(), body.Cookie
	return nil
}

func (s *filterStage) sample(rec *records.Record, sample *records.Sample, next emit) error {
	if cookie, ok := sample.Callchain.Cookie(); ok {
		t := s.threadChain(sample.TID)
		if spare := t.spare; spare != nil && t.spareCookie == cookie {
			t.spare = nil
			if err := next(spare); err != nil {
				return err
			}
		} else if n := len(t.wanted); n == 0 || t.wanted[n-1] != cookie {
			t.wanted = append(t.wanted, cookie)
		}
	}
	if len(s.deltas) == 0 {
		return next(rec)
	}
	// A period is the difference from the sample before, which may be gone.
	for i, d := range s.deltas {
		total := s.totals[d.Key]
		if total == nil {
			total = new(counters.Reading)
			s.totals[d.Key] = total
		}
		if s.wantsEvent(d.Event) {
			total.Value += d.Value
		}
		total.Enabled, total.Running = total.Enabled+d.Enabled, total.Running+d.Running
		if sample.Read.Values[i].Value = total.Value; i == 0 {
			sample.Read.TimeEnabled, sample.Read.TimeRunning = total.Enabled, total.Running
		}
	}
	return s.out.emit(rec, sample, next)
}

func (s *filterStage) finish(emit) error {
	for _, t := range s.chains {
		if t.spare != nil {
			_ = s.drop(t.spare)
		}
	}
	return nil
}
