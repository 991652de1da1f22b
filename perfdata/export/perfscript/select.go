package perfscript

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// A selection decides which samples are printed. A sample has to pass each list that is not empty.
type selection struct {
	pids, tids  []int32
	comms, dsos []string
	cpus, times []interval
}

// An interval includes both of its ends.
type interval struct{ first, last uint64 }

func anyContains(intervals []interval, n uint64) bool {
	return slices.ContainsFunc(intervals, func(i interval) bool { return i.first <= n && n <= i.last })
}

func newSelection(opts *Options, meta perfdata.Meta) (selection, error) {
	cpus, err := selectCPUs(opts.CPUs, meta)
	if err != nil {
		return selection{}, fmt.Errorf("--cpu %s: %w", opts.CPUs, err)
	}
	times, err := selectTimes(opts, meta.Features)
	if err != nil {
		return selection{}, fmt.Errorf("%w %q: %w", ErrTime, opts.Time, err)
	}

	return selection{
		pids:  opts.PIDs,
		tids:  opts.TIDs,
		comms: opts.Comms,
		dsos:  opts.DSOs,
		cpus:  cpus,
		times: times,
	}, nil
}

// has reports whether a sample is printed.
func (s *selection) has(sample *session.Sample) bool {
	return s.hasTime(sample.Time) &&
		s.hasCPU(sample.CPU) &&
		passes(s.pids, sample.PID) &&
		passes(s.tids, sample.TID) &&
		passes(s.comms, sample.Comm) &&
		(len(s.dsos) == 0 || s.hasMap(sample.IP().Map))
}

func passes[T comparable](list []T, value T) bool {
	return len(list) == 0 || slices.Contains(list, value)
}

// hasTime lets a sample without a time pass, as perf does.
func (s *selection) hasTime(ns uint64) bool {
	return len(s.times) == 0 || ns == 0 || anyContains(s.times, ns)
}

// hasCPU lets a record without a CPU pass, as perf does.
func (s *selection) hasCPU(cpu int32) bool {
	return len(s.cpus) == 0 || cpu < 0 || anyContains(s.cpus, uint64(cpu))
}

// hasMap reports whether --dsos has the path or the short name of what a map holds.
func (s *selection) hasMap(m *session.Map) bool {
	if m == nil {
		return false
	}
	return slices.ContainsFunc(s.dsos, func(name string) bool {
		return name == m.Object.Name || name == m.Object.Path || name == path.Base(m.Object.Name)
	})
}

// selectCPUs parses a list such as "0,2-3", and refuses one that the recording cannot answer.
func selectCPUs(list string, meta perfdata.Meta) ([]interval, error) {
	if list == "" {
		return nil, nil
	}
	if err := checkEventsHaveCPU(meta.Events); err != nil {
		return nil, err
	}

	var count features.NrCPUs
	hasCount := meta.Features.Get(&count) == nil

	var cpus []interval
	for item := range strings.SplitSeq(strings.TrimSuffix(list, ","), ",") {
		span, ok := parseCPURange(item)
		if !ok {
			return nil, errors.New("it takes numbers and ranges, such as 0,2-3")
		}
		if hasCount && span.last >= uint64(count.Available) {
			return nil, fmt.Errorf("the recorded machine has no CPU %d", span.last)
		}
		cpus = append(cpus, span)
	}
	return cpus, nil
}

// checkEventsHaveCPU looks at the first event of each fixed type, as perf does.
func checkEventsHaveCPU(events []header.Event) error {
	var seen [header.TypeBreakpoint + 1]bool
	for _, event := range events {
		kind := event.Attr.Type
		if kind > header.TypeBreakpoint || seen[kind] {
			continue
		}
		seen[kind] = true

		if event.Attr.SampleType&header.SampleCPU == 0 {
			return fmt.Errorf("the samples of %s have no CPU; perf record --sample-cpu stores it", event.Name)
		}
	}
	return nil
}

func parseCPURange(text string) (span interval, ok bool) {
	firstText, lastText, isRange := strings.Cut(text, "-")
	if !isRange {
		lastText = firstText
	}

	first, firstErr := strconv.ParseUint(strings.TrimSpace(firstText), 0, 32)
	last, lastErr := strconv.ParseUint(strings.TrimSpace(lastText), 0, 32)
	return interval{first: first, last: last}, firstErr == nil && lastErr == nil && first <= last
}
