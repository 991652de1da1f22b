// Package selection has the rule that chooses samples by thread, CPU and time, for sessions and for filters.
package selection

import (
	"math"
	"slices"
)

// MaxCommLength is how many bytes of a thread's name the kernel keeps.
const MaxCommLength = 15

// An Instant is one end of a range of time. The public packages have twins of it.
type Instant struct {
	NS       uint64
	Relative bool // NS counts from the first sample
}

// Conditions must all hold for a sample. An empty list or a nil end sets none.
type Conditions struct {
	PIDs, TIDs, CPUs []int32
	Comms            []string
	From, To         *Instant // both are included
}

// A Sample has the fields that conditions are about. An unknown time is 0, and an unknown number -1.
type Sample struct {
	PID, TID, CPU int32
	Comm          string
	Time          uint64
}

// A Rule applies conditions to the samples of one recording.
//
// A relative end has its place only once the first sample is known. Until then that sample is
// taken to be far ahead, so what comes before it is before each relative end.
type Rule struct {
	conditions Conditions
	started    bool
	from, to   uint64

	matched bool   // Admit has taken a sample
	census  census // of the samples that it refused before
}

// New returns the rule for some conditions.
func New(c Conditions) *Rule {
	r := &Rule{conditions: c}

	// The user may give all of a name that the kernel has cut.
	r.conditions.Comms = slices.Clone(c.Comms)
	for _, name := range c.Comms {
		if len(name) > MaxCommLength {
			r.conditions.Comms = append(r.conditions.Comms, name[:MaxCommLength])
		}
	}

	r.place(math.MaxUint64)
	return r
}

// NeedsStart reports whether the range of time waits for [Rule.Start].
func (r *Rule) NeedsStart() bool {
	c := &r.conditions
	return !r.started && (c.From.isRelative() || c.To.isRelative())
}

// Start gives the time of a sample. The first that is not 0 is where relative ends count from.
func (r *Rule) Start(time uint64) {
	if !r.started && time != 0 {
		r.started = true
		r.place(time)
	}
}

// place turns the range into the recording's time.
func (r *Rule) place(firstSample uint64) {
	c := &r.conditions

	r.from = 0
	r.to = math.MaxUint64
	if c.To != nil {
		r.from = 1 // 0 stands for no time, which is not before anything
		r.to = c.To.absolute(firstSample)
	}
	if c.From != nil {
		r.from = c.From.absolute(firstSample)
	}
}

func (i *Instant) isRelative() bool { return i != nil && i.Relative }

func (i *Instant) absolute(firstSample uint64) uint64 {
	if !i.Relative {
		return i.NS
	}
	return firstSample + min(i.NS, math.MaxUint64-firstSample)
}

// Admit reports whether the next sample of the recording meets the conditions, and notes it for [Rule.WhyNone].
func (r *Rule) Admit(s Sample) bool {
	r.Start(s.Time)
	if r.HasThread(s.PID, s.TID, s.Comm) && r.HasCPU(s.CPU) && r.HasTime(s.Time) {
		r.matched = true
		return true
	}

	if !r.matched {
		r.census.add(s)
	}
	return false
}

// HasThread reports whether a thread meets the conditions.
func (r *Rule) HasThread(pid, tid int32, comm string) bool {
	c := &r.conditions
	return Allows(c.PIDs, pid) && Allows(c.TIDs, tid) && Allows(c.Comms, comm)
}

// HasCPU reports whether a CPU meets the conditions.
func (r *Rule) HasCPU(cpu int32) bool { return Allows(r.conditions.CPUs, cpu) }

// HasTime reports whether a time meets the conditions.
func (r *Rule) HasTime(time uint64) bool { return r.from <= time && time <= r.to }

// Allows reports whether a value meets the condition that a list stands for.
func Allows[T comparable](list []T, value T) bool {
	return len(list) == 0 || slices.Contains(list, value)
}
