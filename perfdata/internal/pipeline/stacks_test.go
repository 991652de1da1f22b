package pipeline_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/goperfdata/go-perfdata/perfdata/internal/pipeline"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

func TestStackTextHasTheFramesOfAppendStack(t *testing.T) {
	describe := func(b []byte, f session.Frame) []byte {
		return fmt.Appendln(b, f.Address, f.Mode, f.Return, f.ObjectName())
	}
	entries := []uint64{
		0, codeStart, codeStart + 1, codeStart + 0x1000,
		uint64(records.ContextUser), uint64(records.ContextKernel), uint64(records.ContextMax),
	}
	modes := []records.Misc{0, records.ModeUser, records.ModeKernel}

	random := rand.New(rand.NewPCG(1, 2))
	stacks := pipeline.NewStackText(describe)
	s := open(t, recording(t, map[int]records.Body{sampleCount / 2: mapping(7, "/bin/other")}), nil)
	for s.Next() {
		sample := *s.Sample()
		sample.Record = &records.Sample{IP: codeStart, Misc: modes[random.IntN(len(modes))]}
		sample.Callchain = nil
		for range random.IntN(6) {
			sample.Callchain = append(sample.Callchain, entries[random.IntN(len(entries))])
		}

		var want []byte
		for _, f := range sample.AppendStack(nil) {
			want = describe(want, f)
		}
		if got := stacks.Append(nil, &sample); string(got) != string(want) {
			t.Fatalf("%x: got\n%swant\n%s", sample.Callchain, got, want)
		}
	}
}
