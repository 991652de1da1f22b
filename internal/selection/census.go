package selection

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

const (
	// maxValues bounds the values of one field that a census counts.
	maxValues = 1 << 16
	// maxListed is how many of them a message names.
	maxListed = 12

	unknown = -1
)

// A census says what samples there are, for a user whose conditions match none.
type census struct {
	samples          int64
	pids, tids, cpus tally[int32]
	comms            tally[string]
	first, last      uint64 // 0 if no sample has a time
}

// A tally has the number of samples for each value of a field.
type tally[T cmp.Ordered] map[T]int64

func (c *census) add(s Sample) {
	c.samples++
	c.comms.add(s.Comm)
	if s.PID != unknown {
		c.pids.add(s.PID)
	}
	if s.TID != unknown {
		c.tids.add(s.TID)
	}
	if s.CPU != unknown {
		c.cpus.add(s.CPU)
	}

	if s.Time != 0 {
		c.first = min(cmp.Or(c.first, s.Time), s.Time)
		c.last = max(c.last, s.Time)
	}
}

func (t *tally[T]) add(value T) {
	if *t == nil {
		*t = tally[T]{}
	}
	if len(*t) < maxValues || (*t)[value] > 0 {
		(*t)[value]++
	}
}

// describe lists the values that have the most samples, in their own order.
func (t tally[T]) describe(field, verb, ifNone string) string {
	if len(t) == 0 {
		return "the samples have no " + field + ifNone
	}

	values := slices.SortedFunc(maps.Keys(t), func(a, b T) int {
		return cmp.Or(cmp.Compare(t[b], t[a]), cmp.Compare(a, b))
	})
	busiest := values[:min(len(values), maxListed)]
	slices.Sort(busiest)

	var texts []string
	for _, value := range busiest {
		texts = append(texts, fmt.Sprintf(verb, value))
	}
	list := "the samples have the " + field + " " + strings.Join(texts, ", ")
	if len(values) > len(busiest) {
		list += " and others with fewer samples"
	}
	return list
}

func (c *census) describeTimes() string {
	if c.first == 0 {
		return "the samples have no times; perf record -T adds them"
	}
	return fmt.Sprintf("the samples have the times %s..%s, which span %v", seconds(c.first), seconds(c.last), time.Duration(c.last-c.first))
}

func seconds(ns uint64) string {
	const second = uint64(time.Second)
	return fmt.Sprintf("%d.%09d", ns/second, ns%second)
}

// WhyNone says what samples there are. It returns "" if [Rule.Admit] has taken a sample, or has seen none.
func (r *Rule) WhyNone() string {
	found := r.Found()
	if len(found) == 0 {
		return ""
	}
	return fmt.Sprintf("the selection matches none of the %d samples\n%s", r.census.samples, strings.Join(found, "\n"))
}

// Found has a line about the values of each field that has a condition, if [Rule.Admit] has refused all samples.
func (r *Rule) Found() []string {
	found := &r.census
	if r.matched || found.samples == 0 {
		return nil
	}

	c := &r.conditions
	var lines []string
	if len(c.PIDs) > 0 {
		lines = append(lines, found.pids.describe("pids", "%d", ""))
	}
	if len(c.TIDs) > 0 {
		lines = append(lines, found.tids.describe("tids", "%d", ""))
	}
	if len(c.Comms) > 0 {
		lines = append(lines, found.comms.describe("thread names", "%q", ""))
	}
	if len(c.CPUs) > 0 {
		lines = append(lines, found.cpus.describe("CPUs", "%d", "; perf record --sample-cpu adds them"))
	}
	if c.From != nil || c.To != nil {
		lines = append(lines, found.describeTimes())
	}
	return lines
}
