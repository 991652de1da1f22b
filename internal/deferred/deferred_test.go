package deferred

import (
	"fmt"
	"slices"
	"testing"

	"github.com/goperfdata/go-perfdata/records"
)

func cookie(n uint64) records.Callchain {
	return records.Callchain{uint64(records.ContextUserDeferred), n}
}

func expect(t *testing.T, q *Queue[string], want ...string) {
	t.Helper()
	var got []string
	for item := q.Pop(); item != nil; item = q.Pop() {
		got = append(got, fmt.Sprint(item.Value, []uint64(item.User)))
		q.Recycle(item)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("popped %q, want %q", got, want)
	}
}

func TestChainsSurviveLaterOnesOfTheirThread(t *testing.T) {
	var q Queue[string]
	for range 3 { // later rounds use recycled storage
		q.Push("blocker", 1, 1, cookie(9))
		for i := range uint64(3) {
			q.Push("s", 1, 2, cookie(i))
			q.Resolve(2, i, records.Callchain{i})
		}
		expect(t, &q)
		q.Exit(1)
		expect(t, &q, "blocker[]", "s[0]", "s[1]", "s[2]")
	}
}

func TestASleeperStepsAsideAndComesLate(t *testing.T) {
	var q Queue[string]
	q.Push("sleeper", 1, 1, cookie(5))
	q.Push("forever", 1, 3, cookie(6))
	q.Push("small", 1, 2, nil)
	expect(t, &q)
	q.Push("large", maxQueued, 2, nil)
	expect(t, &q, "small[]", "large[]")
	q.Resolve(1, 5, records.Callchain{7})
	expect(t, &q, "sleeper[7]")
	q.Drain()
	expect(t, &q, "forever[]")
}

func TestBeyondAllLimitsSamplesGoWithoutTheirChain(t *testing.T) {
	var q Queue[string]
	q.Push("aside", maxAside, 1, cookie(5))
	q.Push("bare", maxQueued, 1, cookie(5))
	expect(t, &q, "bare[]")
	q.Push("other", 1, 2, cookie(5))
	q.Resolve(1, 5, records.Callchain{7})
	expect(t, &q, "aside[7]")
	q.Resolve(2, 5, records.Callchain{8})
	expect(t, &q, "other[8]")
}
