package edit

import (
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/deferred"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// A joiner puts deferred user callchains into their samples.
type joiner struct {
	*job
	queue  deferred.Queue[*records.Record]
	sample records.Sample
	chain  records.CallchainDeferred
	exit   records.Exit
	out    encoder
}

// joinDeferred returns a joiner if the recording needs one.
func (j *job) joinDeferred() []stage {
	const flags = header.FlagDeferCallchain | header.FlagDeferOutput
	if !slices.ContainsFunc(j.meta.Events, func(e header.Event) bool { return e.Attr.Flags&flags != 0 }) {
		return nil
	}
	for i := range j.meta.Events {
		j.meta.Events[i].Attr.Flags &^= flags
	}
	j.order = perfdata.TimeOrder
	j.note("joined deferred user callchains to their samples")
	return []stage{&joiner{job: j}}
}

func (s *joiner) record(rec *records.Record, next emit) error {
	var chain records.Callchain
	switch t := rec.Type(); {
	case t == records.TypeCallchainDeferred && s.chain.Decode(rec) == nil:
		s.queue.Resolve(s.chain.SampleID.TID, s.chain.Cookie, s.chain.IPs)
		_ = s.drop(rec)
		return s.release(next)
	case t == records.TypeExit && s.exit.Decode(rec) == nil:
		s.queue.Exit(s.exit.TID)
	case t == records.TypeSample && s.sample.Decode(rec) == nil:
		chain = s.sample.Callchain
	}
	if _, waits := chain.Cookie(); !waits && s.queue.Empty() {
		return next(rec)
	}
	s.queue.Push(rec.Clone(), len(rec.Bytes), s.sample.TID, chain)
	return s.release(next)
}

func (s *joiner) finish(next emit) error {
	s.queue.Drain()
	return s.release(next)
}

func (s *joiner) release(next emit) error {
	for item := s.queue.Pop(); item != nil; item = s.queue.Pop() {
		if err := s.join(item.Value, item.User, next); err != nil {
			return err
		}
	}
	return nil
}

func (s *joiner) join(rec *records.Record, user records.Callchain, next emit) error {
	if rec.Type() != records.TypeSample || s.sample.Decode(rec) != nil {
		return next(rec)
	}
	if room := (records.MaxSize-len(rec.Bytes))/8 + 1; len(user) > room {
		user = user[:room]
		s.tally("joined callchains that were cut to fit in a record")
	}
	s.sample.Callchain = deferred.Join(s.sample.Callchain, user)
	return s.out.emit(rec, &s.sample, next)
}
