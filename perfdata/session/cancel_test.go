package session_test

import (
	"context"
	"errors"
	"testing"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/spe"
)

func TestASessionStopsSoonAfterACancellation(t *testing.T) {
	const (
		total    = 5000
		mostLate = 260 // samples and records
	)
	var samples, comms bodies
	var ops []spe.Record
	for i := range uint64(total) {
		samples = append(samples, sample(1+i, 7, 7, 0x1000))
		comms = append(comms, comm(1+i, 7, 7, "app"))
		ops = append(ops, op(1+i, 7))
	}
	traced := marshal(t, speMeta(basic), nil, bodies{ticks, speInfo(2), piece(0, -1, ops...)})

	for name, c := range map[string]struct {
		data     []byte
		cancelAt int // in samples and records
		mostLate int
	}{
		"samples":            {data: marshal(t, clock(0), nil, samples), cancelAt: 10, mostLate: mostLate},
		"no samples":         {data: marshal(t, clock(0), nil, comms), cancelAt: 10, mostLate: 2 * mostLate},
		"one piece of trace": {data: traced, cancelAt: 10, mostLate: mostLate},
		"the look-ahead":     {data: traced, cancelAt: 2},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			f, err := perfdata.FromBytes(c.data, &perfdata.Options{Context: ctx, Name: "upload"})
			if err != nil {
				t.Fatal(err)
			}

			steps := 0
			step := func() {
				steps++
				if steps == c.cancelAt {
					cancel()
				}
			}
			s := session.New(f, &session.Options{Record: func(*records.Record) { step() }})
			defer s.Close()
			for s.Next() {
				step()
			}

			if late := steps - c.cancelAt; late > c.mostLate || s.Next() {
				t.Errorf("%d more steps", late)
			}
			if err := s.Err(); !errors.Is(err, context.Canceled) || err.Error() != "upload: context canceled" {
				t.Error(err)
			}
		})
	}
}

func TestASessionThatHasEndedStaysWholeAfterACancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	f, err := perfdata.FromBytes(marshal(t, clock(0), nil, bodies{sample(1, 7, 7, 0x1000)}), &perfdata.Options{Context: ctx})
	if err != nil {
		t.Fatal(err)
	}
	s := session.New(f, nil)
	defer s.Close()

	expect(t, s, where, ":7 1000")
	cancel()
	expect(t, s, where)
}
