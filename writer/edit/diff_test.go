package edit_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

func TestDiffNamesTheField(t *testing.T) {
	type variant struct {
		period, frame uint64
		host, comm    string
		more          []records.Body
	}
	build := func(v variant) string {
		meta := clockEvent(header.SampleCallchain, 0)
		meta.Events[0].Attr.SamplePeriod += v.period
		if err := meta.Features.Put(&features.Hostname{Name: "box" + v.host}); err != nil {
			t.Fatal(err)
		}
		return fixture(t, meta, append([]records.Body{
			&records.Comm{Comm: []byte("sh" + v.comm)}, &records.Sample{Time: 1, Callchain: records.Callchain{1, 2 + v.frame}},
		}, v.more...)...)
	}
	for want, v := range map[string]variant{
		"event 0|attr.sample_period|1|3":         {period: 2},
		`feature HOSTNAME|hostname|"box"|"box2"`: {host: "2"},
		`COMM|comm|"sh"|"shell"`:                 {comm: "ell"},
		`SAMPLE|callchain[1]|"0x2"|"0x3"`:        {frame: 1},
		"number of SAMPLE records||1|2":          {more: []records.Body{&records.Sample{Time: 2}}},
		"":                                       {more: []records.Body{&records.FinishedRound{}}},
	} {
		found, err := edit.Diff(open(t, build(variant{})), open(t, build(v)), 1)
		var got string
		for _, d := range found {
			where, _, _ := strings.Cut(d.Where, " at ")
			got = fmt.Sprintf("%s|%s|%s|%s", where, d.Field, d.A, d.B)
		}
		if err != nil || got != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}
