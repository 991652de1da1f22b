package inspect_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

func marshal(t *testing.T, meta perfdata.Meta, opts *writer.Options, bodies ...records.Body) []byte {
	t.Helper()
	data, err := writer.Marshal(meta, opts, bodies...)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func save(t *testing.T, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "built.data")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// wantRefusers checks which versions are said to refuse a recording whose one sample has the ip 1.
// A subtest holds the same list against the real perfs.
func wantRefusers(t *testing.T, path, want string) {
	t.Helper()
	var refusers []string
	for _, v := range examine(t, path).Perf {
		if v.Refuses {
			refusers = append(refusers, v.Version)
		}
	}
	if got := strings.Join(refusers, " "); got != want {
		t.Errorf("check says that [%s] refuse it, want [%s]", got, want)
	}

	t.Run("perf", func(t *testing.T) {
		var refusers []string
		for _, version := range testenv.PerfVersions {
			out, err := testenv.Perf(t, version, "script", "-F", "ip", "-i", path).Output()
			if err != nil || strings.TrimSpace(string(out)) != "1" {
				refusers = append(refusers, version)
			}
		}
		if got := strings.Join(refusers, " "); got != want {
			t.Errorf("[%s] refuse it, want [%s]", got, want)
		}
	})
}

// oneEvent returns metadata with an event whose samples have an ip and raw data.
func oneEvent(eventType header.EventType, config uint64) perfdata.Meta {
	attr := header.Attr{Type: eventType, Config: config, SampleType: header.SampleIP | header.SampleRaw, SamplePeriod: 1}
	return perfdata.Meta{Events: []header.Event{{Name: "a:b", Attr: attr}}}
}

func oneSample() *records.Sample { return &records.Sample{IP: 1, Raw: make([]byte, 68)} }

func TestPerfRefusesTracingDataWithoutAHeaderPage(t *testing.T) {
	recorded := open(t, testenv.Own(t, "6.1-tracepoint.data")).Meta()
	id := recorded.Events[0].Attr.Config

	for _, c := range []struct {
		eventType  header.EventType
		config     uint64
		pipe       bool
		headerPage bool
		refusers   string
	}{
		{eventType: header.TypeTracepoint, config: id, headerPage: true},
		{eventType: header.TypeTracepoint, config: id, headerPage: true, pipe: true},
		{eventType: header.TypeTracepoint, config: id, refusers: "6.1 6.12 7.3"},
		{eventType: header.TypeTracepoint, config: id, pipe: true, refusers: "6.1 6.12 7.3"},
		{eventType: header.TypeSoftware, refusers: "7.3"},
		{eventType: header.TypeSoftware, pipe: true, refusers: "6.1 6.12 7.3"},
	} {
		t.Run(fmt.Sprintf("%v pipe=%t page=%t", c.eventType, c.pipe, c.headerPage), func(t *testing.T) {
			// Data that was parsed is written as it stands, without a default page.
			data, err := tracefmt.FromFeatures(recorded.Features)
			if err != nil {
				t.Fatal(err)
			}
			if !c.headerPage {
				data.HeaderPage = ""
			}
			encoded, err := data.Append(nil)
			if err != nil {
				t.Fatal(err)
			}

			meta := oneEvent(c.eventType, c.config)
			meta.Features.PutSection(features.Section{ID: features.IDTracingData, Data: encoded})
			wantRefusers(t, save(t, marshal(t, meta, &writer.Options{Pipe: c.pipe}, oneSample())), c.refusers)
		})
	}
}

func TestEmptyBPFFeaturesAreWarnings(t *testing.T) {
	meta := oneEvent(header.TypeSoftware, 0)
	meta.Features.PutSection(features.Section{ID: features.IDBPFProgInfo})
	meta.Features.PutSection(features.Section{ID: features.IDBPFBTF})
	path := save(t, marshal(t, meta, nil, oneSample()))

	c := examine(t, path)
	if len(c.Faults) != 0 || len(c.Warnings) != 2 || !strings.Contains(c.Warnings[0], "BPF_PROG_INFO") {
		t.Errorf("faults %v, warnings %q", c.Faults, c.Warnings)
	}
	wantRefusers(t, path, "7.3")
}

func TestPerfReadsAPipeUpToWhatLooksLikeACut(t *testing.T) {
	pipe := marshal(t, oneEvent(header.TypeSoftware, 0), &writer.Options{Pipe: true}, oneSample())

	for name, c := range map[string]struct{ tail, refusers string }{
		"half a header":  {tail: "\x09\x00\x00\x00"},
		"a line of text": {tail: "[ perf record: Woken up 1 times to write data ]\n"},
		"a size of 4":    {tail: "\x09\x00\x00\x00\x00\x00\x04\x00", refusers: "6.1 6.12 7.3"},
	} {
		t.Run(name, func(t *testing.T) {
			path := save(t, append(bytes.Clone(pipe), c.tail...))
			if faults := examine(t, path).Faults; len(faults) != 1 {
				t.Errorf("faults %v, want one", faults)
			}
			wantRefusers(t, path, c.refusers)
		})
	}
}

func TestGroupWithoutIDsIsAFault(t *testing.T) {
	attr := header.Attr{
		SampleType:   header.SampleIP | header.SampleID | header.SampleRead,
		ReadFormat:   header.ReadID | header.ReadGroup,
		SamplePeriod: 1,
	}
	meta := perfdata.Meta{Events: []header.Event{
		{Name: "cycles", Attr: attr, IDs: []uint64{1}, Group: 1},
		{Name: "instructions", Attr: attr, IDs: []uint64{2}, Group: 1},
	}}

	for ids, wantFaults := range map[[2]uint64]int{{1, 2}: 0, {1, 0}: 1, {0, 0}: 1} {
		sample := &records.Sample{ID: 1}
		sample.Read.Values = []records.Count{{Value: 100, ID: ids[0]}, {Value: 250, ID: ids[1]}}

		faults := examine(t, save(t, marshal(t, meta, nil, sample))).Faults
		if len(faults) != wantFaults || (wantFaults > 0 && faults[0].Field != "SAMPLE.read") {
			t.Errorf("with the ids %v: faults %v, want %d", ids, faults, wantFaults)
		}
	}
}
