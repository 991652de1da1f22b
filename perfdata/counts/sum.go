package counts

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// unknown is the CPU or thread of a count that is not about a single one.
const unknown = -1

// A place is the CPU and thread of a count. The thread is an index in the THREAD_MAP record.
type place struct{ cpu, thread int32 }

func comparePlaces(a, b place) int {
	return cmp.Or(cmp.Compare(a.cpu, b.cpu), cmp.Compare(a.thread, b.thread))
}

// A sum adds up the readings of an event at a place.
type sum struct {
	reading
	estimate float64 // the value, made up for multiplexing
}

// plus adds a reading. If scaled is set, it is extrapolated to all the time that its counter was enabled.
func (s sum) plus(r reading, scaled bool) sum {
	s.value += r.value
	s.enabled += r.enabled
	s.running += r.running

	ranThroughout := r.running > 0 && r.running >= r.enabled
	switch {
	case !scaled || ranThroughout:
		s.estimate += float64(r.value)
	case r.running > 0:
		// perf drops the fraction of each counter.
		s.estimate += math.Trunc(float64(r.value) * float64(r.enabled) / float64(r.running))
	}
	return s
}

// placeOf leaves out what the counts are not split by.
func (c *collector) placeOf(key counter) place {
	p := place{cpu: unknown, thread: unknown}
	if c.by&ByCPU != 0 {
		p.cpu = key.cpu
	}
	if c.by&ByThread != 0 && c.hasThread(key.thread) {
		p.thread = key.thread
	}
	return p
}

// emit adds up readings by event and place, and yields the counts.
func (c *collector) emit(readings map[counter]reading, time uint64) error {
	sums := make([]map[place]sum, len(c.table.events))
	everywhere := map[place]sum{} // a zero for each place, for the events that have no readings
	for key, r := range readings {
		if sums[key.event] == nil {
			sums[key.event] = map[place]sum{}
		}
		p := c.placeOf(key)
		byPlace := sums[key.event]
		byPlace[p] = byPlace[p].plus(r, c.scaled)
		everywhere[p] = sum{}
	}

	if len(everywhere) == 0 {
		everywhere[place{cpu: unknown, thread: unknown}] = sum{}
	} else if err := c.checkSplit(everywhere); err != nil {
		return err
	}

	for index, name := range c.table.names() {
		byPlace := sums[index]

		// After damage, an event's readings may be lost, and so nothing is known of it.
		canTellMissing := c.hadRound && c.damage == nil
		if byPlace == nil && canTellMissing {
			byPlace = everywhere
		}

		for _, p := range slices.SortedFunc(maps.Keys(byPlace), comparePlaces) {
			count := c.countOf(index, p, byPlace[p])
			count.Name = name
			count.Time = time
			if !c.yield(count) {
				return errStopped
			}
		}
	}
	return nil
}

// checkSplit returns an error if the recording does not tell apart the CPUs or threads that were asked for.
func (c *collector) checkSplit(places map[place]sum) error {
	var anyCPU, anyThread bool
	for p := range places {
		anyCPU = anyCPU || p.cpu != unknown
		anyThread = anyThread || c.threadAt(p).tid != unknown
	}

	if c.by&ByCPU != 0 && !anyCPU {
		return c.notRecorded(" by CPU; record with perf stat record -a, or -C CPUS")
	}
	if c.by&ByThread != 0 && !anyThread {
		return c.notRecorded(" by thread; record with perf stat record --per-thread -p PID")
	}
	return nil
}

func (c *collector) threadAt(p place) thread {
	if p.thread == unknown {
		return thread{tid: unknown}
	}
	return c.threads[p.thread]
}

func (c *collector) countOf(index int, p place, s sum) Count {
	e := c.table.events[index]
	t := c.threadAt(p)
	count := Count{
		Event:   index,
		Unit:    e.unit,
		Raw:     s.value,
		Enabled: s.enabled,
		Running: s.running,
		CPU:     p.cpu,
		TID:     t.tid,
		Comm:    t.comm,
	}

	switch {
	case !e.wasRead:
		count.Status = NotSupported
	case s.enabled == 0 || s.running == 0:
		count.Status = NotCounted
	default:
		count.Value = s.estimate * e.scale
	}
	return count
}
