package session_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/spe"
	"github.com/goperfdata/go-perfdata/writer"
)

// loadAt returns the packets of a load whose PC has bytes that are no packet header.
func loadAt(ticks uint64) []byte {
	r := op(ticks, 7)
	r.PC = 0xaaaade000000 + ticks
	return r.Append(nil)
}

func rawPiece(parts ...[]byte) *records.Auxtrace {
	return &records.Auxtrace{TID: -1, Data: slices.Concat(parts...)}
}

// endAligned pads the front, so that the writer adds no padding after the last byte.
func endAligned(parts ...[]byte) *records.Auxtrace {
	b := slices.Concat(parts...)
	return rawPiece(make([]byte, -len(b)&7), b)
}

// expectLoads checks the samples that have a PC, from a file and from a pipe.
func expectLoads(t *testing.T, pieces bodies, wantErr error, wantTicks ...uint64) {
	t.Helper()
	all := append(bodies{ticks, speInfo(2)}, pieces...)
	pipe := marshal(t, speMeta(basic), &writer.Options{Pipe: true}, all)
	r, err := perfdata.NewReader(bytes.NewReader(pipe), perfdata.TimeOrder, nil)
	if err != nil {
		t.Fatal(err)
	}

	for _, s := range []*session.Session{start(t, speMeta(basic), nil, all), session.FromReader(r, nil)} {
		var got []uint64
		for s.Next() {
			if pc := s.Sample().SPE.PC; pc != 0 {
				got = append(got, pc-0xaaaade000000)
			} else if s.Sample().SPE.Op.Class == spe.ClassNone {
				t.Errorf("a sample of nothing: %+v", s.Sample().SPE)
			}
		}
		if !slices.Equal(got, wantTicks) || !errors.Is(s.Err(), wantErr) {
			t.Errorf("got %v, %v; want %v, %v", got, s.Err(), wantTicks, wantErr)
		}
	}
}

func TestSPESnapshotMayStartAtAnyByte(t *testing.T) {
	for n := 1; n < len(loadAt(10)); n++ {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			first := rawPiece(loadAt(10)[n:], loadAt(20), loadAt(30))
			second := rawPiece(loadAt(40)[n:], loadAt(50))
			expectLoads(t, bodies{first, second}, nil, 20, 30, 50)
		})
	}
}

func TestSPEPieceMayStopAtAnyByte(t *testing.T) {
	partial := &records.Aux{Flags: 5, SampleID: records.SampleID{Time: 1}}
	for n := 1; n < len(loadAt(20)); n++ {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			cut := endAligned(loadAt(10), loadAt(20)[:n])
			expectLoads(t, bodies{partial, cut, rawPiece(loadAt(30), loadAt(40))}, nil, 10, 30, 40)
			expectLoads(t, bodies{cut, rawPiece(loadAt(30))}, nil, 10, 30)

			// At the end of the stream, only the kernel's flag tells a full buffer from damage.
			expectLoads(t, bodies{partial, cut}, nil, 10)
			expectLoads(t, bodies{cut}, header.ErrTruncated, 10)
		})
	}
}

func TestSPEDamageIsNotTakenForASnapshot(t *testing.T) {
	junk := func(n int) []byte { return bytes.Repeat([]byte{0xff}, n) }
	expectLoads(t, bodies{rawPiece(loadAt(10), junk(1), loadAt(20))}, header.ErrCorrupt, 10, 20)
	expectLoads(t, bodies{rawPiece(junk(8)), rawPiece(loadAt(10))}, header.ErrCorrupt, 10)
	expectLoads(t, bodies{rawPiece(junk(4096), loadAt(10))}, header.ErrCorrupt, 10)
}
