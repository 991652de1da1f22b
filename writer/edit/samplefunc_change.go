package edit

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

// sameOutsideRecord reports whether two samples agree in the values that a session derives from Record.
func sameOutsideRecord(a, b *session.Sample) bool {
	sameThread := a.PID == b.PID && a.TID == b.TID && a.Comm == b.Comm
	sameMoment := a.Time == b.Time && a.CPU == b.CPU
	sameCount := a.Event == b.Event && a.Period == b.Period
	return sameThread && sameMoment && sameCount && slices.Equal(a.Callchain, b.Callchain)
}

// checkChange refuses a change that would part a sample from the records around it.
func checkChange(before, after *records.Sample) error {
	if after == nil {
		return errors.New("a SampleFunc has kept a sample without a Record")
	}

	sameTimes := before.Read.TimeEnabled == after.Read.TimeEnabled && before.Read.TimeRunning == after.Read.TimeRunning
	_, isDeferred := after.Callchain.Cookie()
	switch {
	case before.Event != after.Event || before.ID != after.ID:
		return errors.New("a SampleFunc cannot change the event or the id of a sample")
	case before.Time != after.Time:
		return errors.New("a SampleFunc cannot change the time of a sample, which decides its name and maps")
	case !sameTimes || !slices.Equal(before.Read.Values, after.Read.Values):
		return errors.New("a SampleFunc cannot change read values, which are running totals")
	case isDeferred && before.TID != after.TID:
		return errors.New("a sample of another thread would lose its deferred frames; give its Record the whole Callchain")
	}
	return nil
}

// emitChanged passes on the changed sample in the place of rec.
func (s *funcStage) emitChanged(rec *records.Record, hasCounters bool, next emit) error {
	events := s.counts.events
	event := &events[s.changed.Event]

	if replay.IsOffCPU(event) {
		if err := storeOffCPU(s.changed, &s.stored, rec.Schema.ByteOrder()); err != nil {
			return fmt.Errorf("%v: %w", rec.Pos, err)
		}
	}
	if err := replay.CheckSelected(s.changed, event.Attr.SampleType); err != nil {
		return fmt.Errorf("%v: %w", rec.Pos, err)
	}

	s.tally("SAMPLE records that were changed")
	if !hasCounters {
		return s.out.emit(rec, s.changed, next)
	}

	// Readers tell some counters apart by thread or CPU, so the gain may now belong to another total.
	for i, moved := range s.newKeys.Deltas(rec.Schema, events, s.changed) {
		s.counts.deltas[i].Key = moved.Key
	}
	s.counts.sample = *s.changed
	return s.counts.emit(rec, next)
}

// storeOffCPU undoes what a session does to an off-CPU sample. It moves the fields
// of changed back into the raw data, and gives it those of the stored sample.
func storeOffCPU(changed, stored *records.Sample, order header.ByteOrder) error {
	var away replay.OffCPU
	if !away.Decode(stored.Raw, order) {
		return nil // it has the fields in the usual places
	}
	if !bytes.Equal(changed.Raw, stored.Raw) {
		return errors.New("the raw data of an off-CPU sample is changed through its other fields")
	}

	// The ip and mode come from the callchain, unless the function has set them.
	shown := stored.Clone()
	away.ApplyTo(shown)
	if changed.IP == shown.IP {
		changed.IP = stored.IP
	}
	if changed.Misc == shown.Misc {
		changed.Misc = stored.Misc
	}

	away = replay.OffCPU{
		PID:       changed.PID,
		TID:       changed.TID,
		Period:    changed.Period,
		Callchain: changed.Callchain,
		Cgroup:    changed.Cgroup,
	}
	changed.Raw = away.Append(nil, order)

	changed.PID = stored.PID
	changed.TID = stored.TID
	changed.Period = stored.Period
	changed.Callchain = slices.Clone(stored.Callchain)
	changed.Cgroup = stored.Cgroup
	return nil
}
