package counts

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
)

// ErrNotRecorded is wrapped by the error of [All] if perf stat record did not make the recording,
// or if it did not count each CPU, thread or interval as [By] asks.
var ErrNotRecorded = errors.New("no counts")

// By says what counts are split by, besides their event. Combine values with |. Zero gives totals.
type By uint8

// The ways to split counts.
const (
	ByCPU      By = 1 << iota // needs perf stat record -a or -C
	ByThread                  // needs a command, -p, -t or --per-thread
	ByInterval                // needs -I
)

// A Status tells a count of 0 from one that is missing.
type Status uint8

// The statuses of a [Count].
const (
	Counted      Status = iota // the count has a value
	NotCounted                 // the counter never ran: it had no turn, or its thread slept
	NotSupported               // the machine has no such counter
)

// String returns perf's words for the status.
func (s Status) String() string {
	switch s {
	case Counted:
		return "counted"
	case NotCounted:
		return "not counted"
	case NotSupported:
		return "not supported"
	}
	return fmt.Sprintf("Status(%d)", uint8(s))
}

// A Count is how much of an event there was.
type Count struct {
	Event int    // the index in the Events of [perfdata.Meta]
	Name  string // the event's name; the second of the same name is name#2

	Status Status  // whether there is a Value
	Value  float64 // in Unit, and scaled for multiplexing; 0 unless Status is Counted
	Unit   string  // such as "msec"; empty for a plain number

	// Raw is the sum of the counters' readings, without any scaling. Enabled and Running
	// are the sums of the nanoseconds for which they were switched on and had their turn.
	Raw, Enabled, Running uint64

	CPU int32 // with ByCPU, and otherwise -1
	// TID and Comm are the thread with ByThread, and otherwise -1 and empty. A thread's count includes
	// the threads and processes that it started. perf stores no name for a command that it runs itself.
	TID  int32
	Comm string
	// Time is the end of the interval with ByInterval, in nanoseconds from the start, and otherwise 0.
	Time uint64
}

// Recorded reports whether perf stat record made a recording, without reading its records.
func Recorded(meta perfdata.Meta) bool {
	if meta.Features.Has(features.IDStat) {
		return true
	}

	// A pipe of perf stat has no features, but its events show it.
	return len(meta.Events) > 0 && !slices.ContainsFunc(meta.Events, differsFromStat)
}

// differsFromStat reports whether an event is not set up as perf stat does it: to read times and sample nothing.
func differsFromStat(event header.Event) bool {
	const times = header.ReadTotalTimeEnabled | header.ReadTotalTimeRunning

	samples := event.Attr.SampleType&^header.SampleIdentifier != 0
	return samples || event.Attr.ReadFormat&times != times
}

// All reads a recording and yields its counts, in order of interval, event, CPU and thread.
// r must not have been read from. Open it with [perfdata.FileOrder]; [perfdata.Stored] does not work.
// An interval is yielded as soon as it ends, so a live stream can be followed.
//
// An error comes last, with an empty Count. A damaged recording yields the counts that
// were readable, and then the error.
func All(r *perfdata.Reader, by By) iter.Seq2[Count, error] {
	return func(yield func(Count, error) bool) {
		c := newCollector(r, by, func(count Count) bool { return yield(count, nil) })
		err := c.run()
		if err != nil && !errors.Is(err, errStopped) {
			yield(Count{}, err)
		}
	}
}
