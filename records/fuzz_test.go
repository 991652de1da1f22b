package records_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	w "github.com/goperfdata/go-perfdata/internal/testkit/wiretest"
	r "github.com/goperfdata/go-perfdata/records"
)

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// same compares two bodies, in which nil and empty are alike. With padding,
// a blob of b may have gained zeros. It is much faster than package cmp.
func same(a, b any, padding bool) bool {
	return sameValue(reflect.ValueOf(a), reflect.ValueOf(b), padding)
}

func sameValue(a, b reflect.Value, padding bool) bool {
	switch a.Kind() {
	case reflect.Pointer:
		return a.Type() == b.Type() && sameValue(a.Elem(), b.Elem(), padding)
	case reflect.Struct:
		for i := range a.NumField() {
			if !sameValue(a.Field(i), b.Field(i), padding) {
				return false
			}
		}
		return true
	case reflect.Slice:
		if a.Type().Elem().Kind() == reflect.Uint8 {
			rest, ok := bytes.CutPrefix(b.Bytes(), a.Bytes())
			return ok && (len(rest) == 0 || padding && bytes.HasPrefix(make([]byte, 7), rest))
		}
		for i := range min(a.Len(), b.Len()) {
			if !sameValue(a.Index(i), b.Index(i), padding) {
				return false
			}
		}
		return a.Len() == b.Len()
	case reflect.Float64:
		return math.Float64bits(a.Float()) == math.Float64bits(b.Float())
	}
	return a.Equal(b)
}

// checkLaws checks what holds for any record, and the round trips of one that decodes.
// A sound one is what a producer writes, so its canonical form must be usable too.
func checkLaws(t failer, rec *r.Record, sound bool) {
	t.Helper()
	s, text := rec.Schema, rec.AppendLossless(nil)
	if got, err := s.Assemble(nil, text); err != nil || !bytes.Equal(got, rec.Bytes) {
		t.Fatalf("%x: %s assembles to %x, %v", rec.Bytes, text, got, err)
	}
	if rec.Type() == r.TypeSample {
		checkTunedDecoder(t, rec)
	}
	body, err := new(r.Decoder).Decode(rec)
	if err != nil {
		_, placed := errors.AsType[*header.FormatError](err)
		if sound || !placed || !errors.Is(err, header.ErrCorrupt) && !errors.Is(err, header.ErrTruncated) {
			t.Fatalf("%x: %v", rec.Bytes, err)
		}
		_, _, _ = rec.Task() // must stay in bounds
		_, _ = rec.Time()
		_, _ = rec.Period()
		return
	}
	checkAccessors(t, rec, body)
	if object := s.AppendJSON(nil, body); !json.Valid(object) || bytes.ContainsAny(s.AppendText(nil, body), "\n\x1b") {
		t.Fatalf("not JSON, or not a line of text: %s", object)
	}
	if got, err := s.Patch(nil, rec, body); err != nil || !bytes.Equal(got, rec.Bytes) || bytes.Contains(text, []byte(`"undecoded":`)) {
		t.Fatalf("%x: patched to %x, %v; text %s", rec.Bytes, got, err, text)
	}
	canonical, err := s.Append(nil, body)
	if err != nil && len(rec.Bytes) > r.MaxSize-24 && !sound {
		return // no room for the padding
	}
	again, rest, splitErr := s.Split(canonical)
	if err != nil || splitErr != nil || len(rest) > 0 {
		t.Fatalf("%s: canonical form %x: %v, %v", text, canonical, err, splitErr)
	}
	if got, err := new(r.Decoder).Decode(&again); err != nil || !same(body, got, !sound) {
		t.Fatalf("%s: canonical form decodes to %+v, %v; want %+v", text, got, err, body)
	}
}

func checkTunedDecoder(t failer, rec *r.Record) {
	t.Helper()
	var want r.Sample
	wantErr := want.DecodeByLayout(rec)
	roomy := &r.Sample{Read: r.Counts{Values: make([]r.Count, len(want.Read.Values)+1)}, Callchain: make(r.Callchain, len(want.Callchain)+1)}
	for _, got := range []*r.Sample{{}, everySampleField(), roomy} {
		err := got.Decode(rec)
		if !reflect.DeepEqual(err, wantErr) || (err == nil || errors.Is(err, r.ErrUnknownEvent)) && !same(got, &want, false) {
			t.Fatalf("%x: tuned decoder gives %+v, %v; layout gives %+v, %v", rec.Bytes, got, err, want, wantErr)
		}
	}
}

func checkAccessors(t failer, rec *r.Record, body r.Body) {
	t.Helper()
	var want, got r.SampleID
	if s, ok := body.(*r.Sample); ok {
		want = r.SampleID{Event: s.Event, PID: s.PID, TID: s.TID, Time: s.Time, CPU: s.CPU}
		ip, _ := rec.IP()
		if period, ok := rec.Period(); ip != s.IP || !ok || s.Period != 0 && period != s.Period {
			t.Fatalf("ip %#x and period %d, %t in %+v", ip, period, ok, s)
		}
	} else if field := reflect.ValueOf(body).Elem().FieldByName("SampleID"); field.IsValid() {
		want = field.Interface().(r.SampleID)
		want.ID, want.StreamID = 0, 0
	} else if rec.Type().Kernel() {
		return
	}
	got.Event, _ = rec.Event()
	got.PID, got.TID, _ = rec.Task()
	got.Time, _ = rec.Time()
	got.CPU, _ = rec.CPU()
	if got != want {
		t.Fatalf("%x: accessors give %+v, want %+v", rec.Bytes, got, want)
	}
}

// FuzzRecord takes the layout of an event, and a record without its size. The bits of options are
// byte order, sample_id_all, HW_INDEX, COUNTERS, and whether to add an event with another layout.
func FuzzRecord(f *testing.F) {
	for _, order := range w.Orders {
		for _, options := range []uint8{uint8(order) | 2, uint8(order) | 2 | 16} {
			add := func(e header.Event, options uint8, b []byte) {
				f.Add(uint32(e.Attr.SampleType), uint8(e.Attr.ReadFormat), options, uint16(order.Uint32(b)), order.Uint16(b[4:]), b[8:])
			}
			for _, c := range canonical {
				add(plain, options, c.record(order))
			}
			for _, c := range odd {
				add(plain, options, w.Record(order, c.typ, c.misc, c.bytes))
			}
			add(everything, options|12, w.Record(order, 9, 0, everythingBytes))
		}
	}
	f.Fuzz(func(t *testing.T, sampleType uint32, readFormat, options uint8, typ, misc uint16, body []byte) {
		order, e := header.ByteOrder(options&1), everything
		e.Attr.SampleType, e.Attr.ReadFormat = header.SampleType(sampleType), header.ReadFormat(readFormat)
		e.Attr.Flags = header.Flags(options>>1&1) << 18
		e.Attr.BranchSampleType = header.BranchSampleType(options>>2&1)<<17 | header.BranchSampleType(options>>3&1)<<19
		events := []header.Event{e}
		if options&16 != 0 {
			events[0].Attr.SampleType |= header.SampleIdentifier
			events = append(events, header.Event{IDs: []uint64{1, 2}, Attr: header.Attr{SampleType: 1<<16 | 1<<2 | 1<<5, Flags: e.Attr.Flags}})
		}
		b := w.Record(order, u32(typ), u16(misc), body)
		if size := map[uint16]int{66: 8, 71: 40}[typ]; size != 0 && size < len(body) && misc&1 == 0 {
			b = append(w.Record(order, u32(typ), u16(misc), body[:size]), body[size:]...) // the rest is payload
		}
		if rec, _, err := schemaOf(order, events...).Split(b); err == nil {
			checkLaws(t, &rec, false)
		}
	})
}
