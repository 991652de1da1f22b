package generate_test

import (
	"bytes"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/generate"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

func TestASeedAlwaysGivesTheSameRecording(t *testing.T) {
	generate.Each(t, 10, func(t *testing.T, r *generate.Recording) {
		if !bytes.Equal(r.Bytes(t, nil), generate.New(r.Seed).Bytes(t, nil)) {
			t.Error("the bytes differ")
		}
	})
}

func TestRecordingsAreSoundAndSampleEveryEvent(t *testing.T) {
	generate.Each(t, 20, func(t *testing.T, r *generate.Recording) {
		s := session.New(r.Open(t, nil), nil)
		defer s.Close()

		sampled := map[int]bool{}
		mapped := 0
		for s.Next() {
			sampled[s.Sample().Event] = true
			if s.Sample().IP().Map != nil {
				mapped++
			}
		}
		if s.Err() != nil || len(sampled) != len(r.Meta.Events) || mapped == 0 {
			t.Errorf("%d of %d events, %d samples in a map, error %v", len(sampled), len(r.Meta.Events), mapped, s.Err())
		}
	})
}
