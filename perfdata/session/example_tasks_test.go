package session_test

import (
	"cmp"
	"fmt"
	"log"
	"maps"
	"slices"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// The two addresses of each process that have the most samples.
// With several events, keep the samples of one, or add Sample.Event to the key.
func Example_hottestAddresses() {
	f, err := perfdata.Open("../../testdata/corpus/6.12-callchain.data", nil)
	if err != nil {
		log.Fatal(err)
	}
	defer f.Close()

	type place struct {
		address uint64
		object  string
	}
	counts := map[int32]map[place]int{}
	s := session.New(f, nil)
	defer s.Close()
	for s.Next() {
		sample := s.Sample()
		frame := sample.IP()
		at := place{frame.Address, "[unknown]"}
		if frame.Map != nil {
			at.object = frame.Map.Object.Name
		}
		if counts[sample.PID] == nil {
			counts[sample.PID] = map[place]int{}
		}
		counts[sample.PID][at]++
	}
	if err := s.Err(); err != nil {
		log.Fatal(err)
	}

	for _, pid := range slices.Sorted(maps.Keys(counts)) {
		n := counts[pid]
		places := slices.SortedFunc(maps.Keys(n), func(a, b place) int {
			return cmp.Or(cmp.Compare(n[b], n[a]), cmp.Compare(a.address, b.address))
		})
		for _, at := range places[:min(2, len(places))] {
			fmt.Printf("pid %d: %d samples at %#x in %s\n", pid, n[at], at.address, at.object)
		}
	}
	// Output:
	// pid 22736: 9 samples at 0x5566489a827d in /tmp/perfdata-corpus/workload
	// pid 22736: 6 samples at 0x5566489a8268 in /tmp/perfdata-corpus/workload
	// pid 22738: 9 samples at 0x5566489a827d in /tmp/perfdata-corpus/workload
	// pid 22738: 3 samples at 0x5566489a8276 in /tmp/perfdata-corpus/workload
}

// How far each counter of the group {cpu-clock,page-faults}:S moved in each thread.
// The records hold running totals. A session yields a sample for each counter
// that moved, with the difference as its Period.
func Example_counterGroup() {
	f, err := perfdata.Open("../../testdata/corpus/7.3-group-inherit.data", nil)
	if err != nil {
		log.Fatal(err)
	}
	defer f.Close()

	sums := map[int32]map[string]uint64{}
	s := session.New(f, nil)
	defer s.Close()
	for s.Next() {
		sample := s.Sample()
		if sums[sample.TID] == nil {
			sums[sample.TID] = map[string]uint64{}
		}
		sums[sample.TID][s.Events()[sample.Event].Name] += sample.Period
	}
	if err := s.Err(); err != nil {
		log.Fatal(err)
	}

	for _, tid := range slices.Sorted(maps.Keys(sums)) {
		fmt.Printf("tid %d: %d ns, %d faults\n", tid, sums[tid]["cpu-clock"], sums[tid]["page-faults"])
	}
	// Output:
	// tid 22805: 21063464 ns, 19 faults
	// tid 22806: 20048078 ns, 12 faults
	// tid 22807: 20016843 ns, 21 faults
}
