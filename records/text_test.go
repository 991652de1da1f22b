package records_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	w "github.com/goperfdata/go-perfdata/internal/testkit/wiretest"
	r "github.com/goperfdata/go-perfdata/records"
)

func TestAssembleFillsInWhatWasLeftOut(t *testing.T) {
	s := schemaOf(0, withIDs(1<<16|1, 5), withIDs(1<<16|1<<13, 6))
	for text, want := range map[string][]byte{
		`{"type":"sample","ip":"0xffff000000000000"}`:            w.Record(0, 9, 1, 0, uint64(0xffff<<48)),
		`{"type":"9","event":1,"stack_user":{"data":"6162"}}`:    w.Record(0, 9, 2, 6, 8, w.Chars("ab", 8), 2),
		` {"sample_id":{"event":1}, "pid":-1, "type":"COMM"} `:   w.Record(0, 3, 0, u32(-1), u32(-1), 0, 6),
		`{"type":"MMAP2","build_id":"61","filename":"\u0041\""}`: w.Record(0, 10, 2|1<<14, w.Zeros(32), u32(1), w.Chars("a", 20), u32(5), u32(0), w.Chars(`A"`, 8), 0),
	} {
		if got, err := s.Assemble(nil, bs(text)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s gives %x, %v; want %x", text, got, err, want)
		}
	}
}

func TestAssembleNamesTheMistake(t *testing.T) {
	for text, want := range map[string]string{
		`{"type":`:                                     "not JSON",
		`[]`:                                           "needs an object",
		`{"type":"NOPE"}`:                              "not a record type",
		`{"type":"COMM","pdi":1}`:                      "COMM.pdi: unknown key",
		`{"type":"COMM","pid":1,"pid":2}`:              "given twice",
		`{"type":"COMM","pid":4294967296}`:             "32 bits",
		`{"type":"COMM","comm":5}`:                     "not a string",
		`{"type":"COMM","sample_id":{"event":3}}`:      "there are 1 events",
		`{"type":"COMPRESSED","data":"abc"}`:           "hex digits",
		`{"type":"STAT_CONFIG","data":[{},{"tag":x}]}`: "not JSON",
		`{"type":"STAT_CONFIG","data":[{},{"x":1}]}`:   "data[1].x",
		`{"type":"ATTR","attr":{"flags":"nope"}}`:      "unknown flag",
		`{"type":"LOST","undecoded":"00"}`:             "misc and size",
	} {
		if _, err := schemaOf(0, plain).Assemble(nil, bs(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestEditedNameLosesItsStaleBytes(t *testing.T) {
	s := schemaOf(0)
	got, err := s.Patch(nil, split(t, s, w.Record(0, 3, 0, 0, "sh\x00stale")), &r.Comm{Comm: bs("a")})
	if want := w.Record(0, 3, 0, 0, w.Chars("a", 8)); err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestPatchKeepsWhatWasSetInAnOmittedField(t *testing.T) {
	s := schemaOf(0, eventOf(1<<11))
	got, err := s.Patch(nil, split(t, s, w.Record(0, 9, 0, 0)), &r.Sample{HWIndex: 7})
	if want := w.Record(0, 9, 0, 0, 7); err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %x, %v", got, err)
	}
}

func TestMissingThreadIDIsThatOfTheMainThread(t *testing.T) {
	event := header.Event{Attr: header.Attr{SampleType: header.SampleTID, Flags: header.FlagSampleIDAll}}
	s := schemaOf(0, event)
	for text, want := range map[string][]byte{
		`{"type":"EXIT","pid":7,"sample_id":{"pid":7}}`:   w.Record(0, 4, 0, u32(7), u32(0), u32(7), u32(0), 0, u32(7), u32(7)),
		`{"type":"FORK","pid":8,"ppid":7}`:                w.Record(0, 7, 0, u32(8), u32(7), u32(8), u32(7), 0, 0),
		`{"type":"FORK","pid":8,"tid":0}`:                 w.Record(0, 7, 0, u32(8), u32(0), u32(0), u32(0), 0, 0),
		`{"type":"SWITCH","sample_id":{"pid":7,"tid":0}}`: w.Record(0, 14, 0, u32(7), u32(0)),
		`{"type":"SWITCH_CPU_WIDE","next_prev_pid":7}`:    w.Record(0, 15, 0, u32(7), u32(7), 0),
		`{"type":"READ","pid":7,"read":{"values":[{}]}}`:  w.Record(0, 8, 0, u32(7), u32(7), 0, 0),
	} {
		if got, err := s.Assemble(nil, bs(text)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s gives %x, %v; want %x", text, got, err, want)
		}
	}
}
