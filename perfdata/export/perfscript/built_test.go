package perfscript_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/export/perfscript"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

// The configs of software events.
const (
	cpuClock  = 0
	bpfOutput = 10
)

// build returns the path of a recording of one software event, whose ids are 1 and 2.
func build(t *testing.T, config uint64, bodies ...records.Body) string {
	t.Helper()
	event := header.Event{IDs: []uint64{1, 2}}
	event.Attr.Type = header.TypeSoftware
	event.Attr.Config = config
	event.Attr.SampleType = header.SampleIdentifier | header.SampleIP | header.SampleTID | header.SampleRaw

	data, err := writer.Marshal(perfdata.Meta{Events: []header.Event{event}}, nil, bodies...)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "perf.data")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func builtSample(mode records.Misc, id uint64, raw string) *records.Sample {
	return &records.Sample{Misc: mode, ID: id, PID: 7, TID: 7, IP: 0x1000, Raw: []byte(raw)}
}

func TestBPFOutputAndGuestColumnsEqualPerfs(t *testing.T) {
	everyByte := make([]byte, 260) // with its size, raw data fills whole words
	for i := range everyByte {
		everyByte[i] = byte(i)
	}
	guests := &records.IDIndex{
		Entries: []records.IDIndexEntry{{ID: 1, TID: -1}, {ID: 2, Idx: 1, TID: 500}},
		Guests:  []records.IDIndexGuest{{VCPU: -1}, {MachinePID: 500, VCPU: 3}},
	}
	for mark, c := range map[string]struct{ fields, path string }{
		"BPF string:": {
			fields: "tid,bpf-output",
			path: build(t, bpfOutput,
				builtSample(records.ModeUser, 1, "some text\x00\x00\x00"),
				builtSample(records.ModeUser, 1, "\xe9t\xe9\x00"),
				builtSample(records.ModeUser, 1, string(everyByte))),
		},
		"VCPU:003": {
			fields: "machine_pid,vcpu,tid,ip",
			path: build(t, cpuClock,
				guests, builtSample(records.ModeUser, 1, "1234"), builtSample(records.ModeGuestUser, 2, "1234")),
		},
	} {
		flags := sampleFlags{fields: c.fields}
		want, err := flags.perfs(t, c.path)
		if err != nil || !strings.Contains(want, mark) {
			t.Fatalf("perf -F %s gives %q and the error %v", c.fields, want, err)
		}
		flags.demand(t, c.path, want)
	}
}

func TestWhatTheTextLacksIsSaid(t *testing.T) {
	ofGuest := builtSample(records.ModeGuestKernel, 1, "1234")
	for want, path := range map[string]string{
		"samples of guests are left out, as in perf: 2;": build(t, cpuClock, ofGuest, ofGuest),
		"the hardware trace is left out":                 build(t, cpuClock, &records.AuxtraceInfo{AuxtraceType: records.AuxtraceIntelPT}),
		"stacks are cut short":                           testenv.Own(t, "6.12-dwarf.data"),
		"no symbols for":                                 testenv.Own(t, "6.1-small.data"),
	} {
		file, err := perfdata.Open(path, nil)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = file.Close() })
		s := session.New(file, nil)
		t.Cleanup(func() { _ = s.Close() })

		var said strings.Builder
		opts := &perfscript.Options{
			Symbols: sampleFlags{}.symbols(t),
			Warn:    func(message string) { said.WriteString(message + "\n") },
		}
		if err := perfscript.Write(io.Discard, s, opts); err != nil {
			t.Fatal(err)
		}
		said.WriteString(strings.Join(s.Warnings(), "\n"))
		if !strings.Contains(said.String(), want) {
			t.Errorf("%s: the warnings are %q, want %q", path, said.String(), want)
		}
	}
}
