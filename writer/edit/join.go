package edit

import (
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/deferred"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// callchainEntrySize is the size of an address or a marker in a record.
const callchainEntrySize = 8

// A joiner puts deferred user callchains into their samples. A sample waits in a
// queue until its chain comes, and all later records wait behind it, which keeps their order.
type joiner struct {
	*job
	queue  deferred.Queue[*queuedRecord]
	visits visitTracker

	decoder records.Decoder
	sample  records.Sample // the one that is being joined
	out     encoder
}

// A queuedRecord is a copy of a record that waits in a joiner.
type queuedRecord struct {
	rec *records.Record
	// gone says that the record was passed on, or was moved to the ahead of another.
	gone bool
	// ahead are later records that are passed on just before this one.
	ahead []*records.Record
}

// joinDeferred returns a joiner if the recording needs one.
func (j *job) joinDeferred() []stage {
	const flags = header.FlagDeferCallchain | header.FlagDeferOutput
	defers := func(e header.Event) bool { return e.Attr.Flags&flags != 0 }
	if !slices.ContainsFunc(j.meta.Events, defers) {
		return nil
	}

	for i := range j.meta.Events {
		j.meta.Events[i].Attr.Flags &^= flags
	}
	j.order = perfdata.TimeOrder
	j.note("joined deferred user callchains to their samples")
	return []stage{&joiner{job: j, visits: newVisitTracker(j)}}
}

func (s *joiner) record(rec *records.Record, next emit) error {
	body, _ := s.decoder.Decode(rec) // one that does not decode is left to a later stage

	var tid int32
	var chain records.Callchain
	switch body := body.(type) {
	case *records.CallchainDeferred:
		return s.resolve(rec, body, next)
	case *records.Exit:
		if !replay.IsGuestMode(body.Misc) {
			s.queue.Exit(body.TID)
			s.visits.abandon(body.TID)
		}
	case *records.Sample:
		tid = body.TID
		chain = body.Callchain
	}

	_, waits := chain.Cookie()
	if !waits && s.queue.Empty() {
		return next(rec)
	}

	queued := &queuedRecord{rec: rec.Clone()}
	s.visits.observe(queued, body)
	s.queue.Push(queued, len(rec.Bytes), tid, chain)
	return s.release(next)
}

// resolve hands a chain to the samples that wait for it. Its own record goes no further.
func (s *joiner) resolve(rec *records.Record, chain *records.CallchainDeferred, next emit) error {
	if err := s.visits.end(chain); err != nil {
		return err
	}
	s.queue.Resolve(chain.SampleID.TID, chain.Cookie, chain.IPs)

	if err := s.drop(rec); err != nil {
		return err
	}
	return s.release(next)
}

func (s *joiner) finish(next emit) error {
	s.queue.Drain()
	return s.release(next)
}

// release passes on the records at the front of the queue that wait for nothing.
func (s *joiner) release(next emit) error {
	for {
		item := s.queue.Pop()
		if item == nil {
			return nil
		}
		queued := item.Value
		if queued.gone {
			continue
		}
		queued.gone = true

		for _, rec := range queued.ahead {
			if err := next(rec); err != nil {
				return err
			}
		}
		if err := s.join(queued.rec, item.User, next); err != nil {
			return err
		}
	}
}

// join passes on a record, with the user callchain in place of the cookie if it is a sample that has one.
func (s *joiner) join(rec *records.Record, user records.Callchain, next emit) error {
	if rec.Type() != records.TypeSample || s.sample.Decode(rec) != nil {
		return next(rec)
	}

	// The first frame takes the place of the cookie.
	room := (records.MaxSize-len(rec.Bytes))/callchainEntrySize + 1
	if len(user) > room {
		user = user[:room]
		s.tally("joined callchains that were cut to fit in a record")
	}

	s.sample.Callchain = deferred.Join(s.sample.Callchain, user)
	return s.out.emit(rec, &s.sample, next)
}
