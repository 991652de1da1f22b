package edit

import (
	"math"

	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// roundSize is how many bytes of records make a round, where an edit makes the rounds.
const roundSize = 1 << 20

// markRounds returns a stage that divides records which are in
// time order into rounds, so that readers need not queue them all.
func (j *job) markRounds() stage {
	var out encoder
	size := 0
	return stageFunc(func(rec *records.Record, next emit) error {
		if err := next(rec); err != nil {
			return err
		}

		size += len(rec.Bytes)
		if size < roundSize {
			return nil
		}
		size = 0
		return j.addRound(&out, rec, next)
	})
}

// addRound passes on a new FINISHED_ROUND, at the position of rec.
func (j *job) addRound(out *encoder, rec *records.Record, next emit) error {
	j.report.Added++
	return out.emit(rec, &records.FinishedRound{}, next)
}

// preserveOrder sees to it that readers meet the records of the output in the same
// order as those of the input. That order decides which name and maps a sample has.
func (c *copier) preserveOrder() {
	inputSorted := replay.GetsSorted(c.layout.Pipe(), c.meta.Events)
	outputSorted := replay.GetsSorted(c.pipe, c.meta.Events)
	writtenInFinalOrder := c.order == perfdata.TimeOrder || !inputSorted

	switch {
	case inputSorted && !outputSorted:
		c.order = perfdata.TimeOrder
	case outputSorted && writtenInFinalOrder:
		c.stages = append(c.stages, &orderKeeper{job: c.job})
	}
}

// An orderKeeper takes records that are in their final order, and keeps readers from changing it.
//
// A reader that sorts holds timed records in a queue. A record with an earlier time
// overtakes them, and so does one with no time. The end of a round lets go of what was
// queued before the end of the round before, so two in a row empty the queue. The keeper
// puts such a pair ahead of each record that would overtake another. Most recordings have none.
type orderKeeper struct {
	*job
	latest uint64 // the time of the last record that a reader may have queued, or 0
	out    encoder
}

func (k *orderKeeper) record(rec *records.Record, next emit) error {
	if !rec.Type().Kernel() {
		return next(rec)
	}

	time, _ := rec.Time()
	if time == math.MaxUint64 {
		time = 0 // to perf, both are no time
	}

	if time < k.latest {
		for range 2 {
			if err := k.addRound(&k.out, rec, next); err != nil {
				return err
			}
		}
	}
	k.latest = time
	return next(rec)
}

func (*orderKeeper) finish(emit) error { return nil }
