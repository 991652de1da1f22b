package branch

import (
	"errors"
	"fmt"
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

// howToRecord ends the errors about a recording that has no use for a profile.
const howToRecord = "record with perf record -j any,u on a CPU that has branch records, such as LBR or BRBE"

// Collect reads a new session to its end, and counts the branches and ranges of a program or
// shared library. The file is not needed afterwards. opts may be nil, and only its Event has
// an effect. Without that, all events that have branch stacks add up.
//
// The binary is found by its build id or, where the recording has none, by its base name.
// It is an error if the recording has no branch stacks, or none that touch the binary,
// or if the session's context is done. A damaged recording gives the profile of what was
// readable, so check [session.Session.Err] too.
func Collect(s *session.Session, file *objfile.File, opts *export.Options) (*Profile, error) {
	b, err := newBinary(file)
	if err != nil {
		return nil, err
	}
	c := &collector{matcher: matcher{
		binary: b,
		files:  map[*session.Object]*mappedFile{},
		byPath: map[string]*tally{},
	}}

	if opts != nil && opts.Event != "" {
		c.selected, err = export.Select(s.Events(), opts.Event)
		if err != nil {
			return nil, err
		}
	}

	for s.Next() {
		sample := s.Sample()
		if c.wants(sample) {
			c.addSample(sample, s.Events()[sample.Record.Event].Attr.BranchSampleType)
		}
	}
	cancelled := s.Context().Err() != nil && s.Err() != nil
	if cancelled {
		return nil, s.Err()
	}

	profile, err := c.profile(s.Events())
	if err != nil && s.Name() != "" {
		return nil, fmt.Errorf("%s: %w", s.Name(), err)
	}
	return profile, err
}

// A collector adds the branch stacks of samples to the tallies of its matcher.
type collector struct {
	matcher
	selected []int // the wanted events; nil for all
	totals   totals

	// The map of the last address, which the next one is likely to be in as well.
	lastMap  *session.Map
	lastFile *mappedFile
}

// totals count what the samples have, in whichever file.
type totals struct {
	branches   uint64 // those that were taken
	ranges     uint64
	notTaken   uint64 // entries of branches that were not taken, or only on a mispredicted path
	callStacks uint64 // samples whose branch stack is a call stack
}

func (c *collector) wants(sample *session.Sample) bool {
	if c.selected != nil {
		return slices.Contains(c.selected, sample.Event)
	}
	// The samples of a counter group share one branch stack, which counts once.
	return sample.Event == sample.Record.Event
}

// addSample counts a branch stack. Its entries are newest first, so the range
// that follows a branch ends at the source of the entry before it.
func (c *collector) addSample(sample *session.Sample, filter header.BranchSampleType) {
	const wrongPath = 1 // PERF_BR_SPEC_WRONG_PATH

	stack := sample.Record.BranchStack
	if len(stack) > 0 && filter&header.BranchCallStack != 0 {
		c.totals.callStacks++
		return
	}

	filtered := omitsBranches(filter)
	c.lastMap = nil // it may be of another process
	var end place
	hasRange := false
	for i := range stack {
		entry := &stack[i]
		if entry.NotTaken || entry.Spec == wrongPath {
			c.totals.notTaken++
			continue
		}

		c.totals.branches++
		if hasRange {
			c.totals.ranges++
		}

		from := c.locate(sample.Maps, entry.From)
		to := c.locate(sample.Maps, entry.To)
		if t := to.tally; t != nil {
			key := trace{from: t.addressOf(from), to: to.address, end: outside}
			if hasRange {
				key.end = t.rangeEnd(to, end, filtered)
			}
			t.add(key, entry.Mispredicted)
		}
		if t := from.tally; t != nil && t != to.tally {
			t.add(trace{from: from.address, to: outside, end: outside}, entry.Mispredicted)
		}

		end = from
		hasRange = true
	}
}

// omitsBranches reports whether an event records only some kinds of branch, so that the
// code between two entries need not have run. The stacks that perf makes from a hardware
// trace have every kind, and name none.
func omitsBranches(filter header.BranchSampleType) bool {
	const kinds = header.BranchAnyCall | header.BranchAnyReturn | header.BranchIndCall | header.BranchAbortTx |
		header.BranchCond | header.BranchIndJump | header.BranchCall
	return filter&header.BranchAny == 0 && filter&kinds != 0
}

// locate finds a recorded address in the binary.
func (c *collector) locate(maps session.Maps, address uint64) place {
	m := c.lastMap
	if m == nil || address < m.Start || address >= m.End {
		// A sample that was taken in the kernel has branches of its process too.
		const anyMode records.Misc = 0
		m = maps.Find(anyMode, address)
		if m == nil {
			return place{}
		}
		c.lastMap = m
		c.lastFile = c.file(m.Object)
	}

	c.lastFile.addresses++
	t := c.lastFile.tally
	if t == nil {
		return place{}
	}

	virtual, ok := c.binary.codeAddress(m.FileOffset(address))
	if !ok {
		t.notCode++
		return place{}
	}
	return place{tally: t, address: virtual, bias: address - virtual}
}

// profile returns the result, once all samples are counted.
func (c *collector) profile(events []header.Event) (*Profile, error) {
	if c.totals.branches == 0 {
		return nil, c.noBranches(events)
	}

	t, err := c.choose()
	if err != nil {
		return nil, err
	}
	if len(t.traces) == 0 {
		return nil, fmt.Errorf("%s has no code where the recorded file has its branches; give the build that ran",
			c.binary.Name())
	}

	return &Profile{
		tally:     t,
		totals:    c.totals,
		byName:    t != c.byID,
		codeStart: c.binary.code[0].start,
		fileStart: c.binary.start,
		plt:       c.binary.plt(),
	}, nil
}

// noBranches explains why no sample had a branch.
func (c *collector) noBranches(events []header.Event) error {
	if c.totals.callStacks > 0 {
		return errors.New("the branch stacks are only call stacks, as of --call-graph lbr; " + howToRecord)
	}

	for i := range events {
		isWanted := c.selected == nil || slices.Contains(c.selected, i)
		if isWanted && events[i].Attr.SampleType&header.SampleBranchStack != 0 {
			return errors.New("no branch stacks: the event asks for them, but no sample has a taken branch; " + howToRecord)
		}
	}
	if c.selected != nil {
		return fmt.Errorf("the event %s has no branch stacks; %s", events[c.selected[0]].Name, howToRecord)
	}
	return errors.New("the recording has no branch stacks; " + howToRecord)
}
