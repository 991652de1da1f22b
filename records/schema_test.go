package records_test

import (
	"bytes"
	"errors"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	w "github.com/goperfdata/go-perfdata/internal/testkit/wiretest"
	r "github.com/goperfdata/go-perfdata/records"
)

func withIDs(sampleType header.SampleType, ids ...uint64) header.Event {
	return header.Event{IDs: ids, Attr: header.Attr{SampleType: sampleType, SamplePeriod: 1000, Flags: header.FlagSampleIDAll}}
}

func TestRecordsAreMatchedToTheirEvent(t *testing.T) {
	const withID = header.SampleIP | header.SampleTime | header.SampleID | header.SampleStreamID | header.SampleCPU
	byID := []header.Event{withIDs(withID, 5), withIDs(withID|header.SamplePeriod, 6, 1<<50)}
	byIdentifier := []header.Event{withIDs(1<<16|1<<2, 5), withIDs(1<<16|1<<1|1<<2|1<<7, 6)}
	for _, c := range []struct {
		name   string
		events []header.Event
		typ    u32
		bytes  row
		event  int
		known  bool
	}{
		{"a lone event needs no ids", []header.Event{withIDs(1<<2 | 1<<6)}, 9, row{77, 9}, 0, true},
		{"ID follows the fields before it", byID, 9, row{5, 77, 6, 5, 5, 5}, 1, true},
		{"ids far apart", byID, 9, row{5, 77, uint64(1 << 50), 5, 5, 5}, 1, true},
		{"ID counts from the end of a trailer", byID, 14, row{77, 6, 5, 5}, 1, true},
		{"the id decides the length of a trailer", byIdentifier, 13, row{1, 5, 77, 5, 6}, 1, true},
		{"id 0 is the first event", byIdentifier, 13, row{1, 77, 0}, 0, true},
		{"unknown id", byIdentifier, 9, row{7, 77}, 0, false},
		{"unknown type has a trailer", byIdentifier, 40, row{1, 2, 5, 77, 5, 6}, 1, true},
		{"the trailer's time is not the body's", byIdentifier, 7, row{1, 2, 3, 77, 5}, 0, true},
	} {
		w.EachOrder(t, c.name, func(t *testing.T, order header.ByteOrder) {
			rec := split(t, r.NewSchema(order, c.events), w.Record(order, c.typ, 0, c.bytes))
			event, known := rec.Event()
			if time, ok := rec.Time(); event != c.event || known != c.known || time != 77 || !ok {
				t.Errorf("event %d, %t; time %d, %t", event, known, time, ok)
			}
			if body, err := new(r.Decoder).Decode(rec); body == nil || errors.Is(err, r.ErrUnknownEvent) == c.known {
				t.Errorf("Decode = %v, %v", body, err)
			}
			checkLaws(t, rec, c.known)
		})
	}
}

func TestEventsMustAgreeOnTheirIDPosition(t *testing.T) {
	for _, c := range []struct {
		a, b      header.SampleType
		ambiguous bool
	}{{1, 1, true}, {1 << 6, 1<<6 | 1, true}, {1 << 6, 1<<6 | 1<<7, true}, {1 << 6, 1<<6 | 1<<8, false}, {1 << 16, 1<<16 | 0xff, false}} {
		if got := schemaOf(0, withIDs(c.a, 1), withIDs(c.b, 2)).Ambiguous(); got != c.ambiguous {
			t.Errorf("%v and %v: Ambiguous = %t", c.a, c.b, got)
		}
	}
}

func TestPeriodFallsBackToTheAttr(t *testing.T) {
	for sampleType, want := range map[header.SampleType]uint64{header.SamplePeriod: 7, header.SampleIP: 1000} {
		if got, ok := split(t, schemaOf(0, withIDs(sampleType)), w.Record(0, 9, 0, 7)).Period(); got != want || !ok {
			t.Errorf("%v: Period = %d, %t", sampleType, got, ok)
		}
	}
}

func TestSizeCountsPayloads(t *testing.T) {
	for _, order := range w.Orders {
		for name, c := range map[string]struct {
			bytes []byte
			want  int64 // or 0 if it is corrupt
		}{
			"short header":             {[]byte{1}, 8},
			"size below 8":             {w.Bytes(order, u32(9), u16(0), u16(7)), 0},
			"AUXTRACE":                 {w.Record(order, 71, 0, uint64(1<<33), w.Zeros(32)), 48 + 1<<33},
			"AUXTRACE, cut":            {w.Record(order, 71, 0, 800, w.Zeros(32))[:12], 48},
			"AUXTRACE, overflowing":    {w.Record(order, 71, 0, -1, w.Zeros(32)), 0},
			"a vendor's type 71":       {w.Record(order, 71, 0, w.Str("text")), 76},
			"TRACING_DATA":             {w.Record(order, 66, 0, u32(80), u32(0)), 96},
			"TRACING_DATA, 12 bytes":   {w.Record(order, 66, 0, u32(80)), 92},
			"TRACING_DATA, simpleperf": {w.Record(order, 66, 0, u32(12), w.Zeros(12)), 24},
		} {
			if got, err := r.Size(c.bytes, order); got != c.want || errors.Is(err, header.ErrCorrupt) != (c.want == 0) {
				t.Errorf("%s: Size = %d, %v; want %d", name, got, err, c.want)
			}
		}
	}
}

func TestSimpleperfKeepsHalfItsSizeInMisc(t *testing.T) {
	text := bytes.Repeat([]byte("k"), 0x20008)
	got, err := schemaOf(0).Append(nil, &r.SimpleperfKernelSymbol{Kallsyms: text})
	if err != nil || !bytes.Equal(got, w.Bytes(0, u32(32769), u16(2), u16(0x14), u32(len(text)), text)) {
		t.Errorf("got %.16x, %v", got, err)
	}
}

func TestBorrowedBytesAreCapped(t *testing.T) {
	b := w.Record(0, 3, 0, 0, w.Chars("sh", 8), trailer)
	var m r.Comm
	if err := m.Decode(split(t, schemaOf(0, plain), b)); err != nil || &m.Comm[0] != &b[16] || cap(m.Comm) != 2 {
		t.Errorf("comm %q has capacity %d, %v", m.Comm, cap(m.Comm), err)
	}
}

func TestAppendRefusesWhatWouldNotReadBack(t *testing.T) {
	s := schemaOf(0, withIDs(1<<16|1<<4|1<<11, 1), withIDs(1<<16|1<<12, 2))
	one := r.Counts{Values: make([]r.Count, 1)}
	for name, body := range map[string]r.Body{
		"no such event":         &r.Sample{Event: 2},
		"another event's id":    &r.Sample{Event: 1, ID: 1},
		"no read value":         &r.Sample{},
		"bit field overflow":    &r.Sample{Read: one, BranchStack: []r.Branch{{Spec: 4}}},
		"registers beyond mask": &r.Sample{Event: 1, RegsUser: r.Regs{ABI: 2, Values: []uint64{1}}},
		"NUL in a name":         &r.Comm{Comm: bs("a\x00b")},
		"long build id":         &r.Mmap2{BuildID: make(bs, 21)},
		"long fixed string":     &r.ThreadMap{Entries: []r.ThreadMapEntry{{Comm: bs(id20)}}},
	} {
		if got, err := s.Append(bs("dst"), body); err == nil || string(got) != "dst" {
			t.Errorf("%s: got %x, %v", name, got, err)
		}
	}
}
