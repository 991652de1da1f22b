package records_test

import (
	"bytes"
	"math/bits"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/goperfdata/go-perfdata/header"
	w "github.com/goperfdata/go-perfdata/internal/testkit/wiretest"
	r "github.com/goperfdata/go-perfdata/records"
)

func TestMain(m *testing.M) { w.Main(m) }

// A source draws values.
type source struct{ *rapid.T }

func (g source) upTo(n int) int { return rapid.IntRange(0, n).Draw(g.T, "n") }

// word multiplies by an odd number because rapid favours small values, which would leave high bits clear.
func (g source) word() uint64 { return rapid.Uint64().Draw(g.T, "word") * 0x9e3779b97f4a7c15 }

func (g source) words(n int) []uint64 {
	s := make([]uint64, n)
	for i := range s {
		s[i] = g.word()
	}
	return s
}

func (g source) bytes(n int) []byte { return rapid.SliceOfN(rapid.Byte(), n, n).Draw(g.T, "bytes") }

// events are one group, so any of them brings branch counters to all.
func (g source) events() []header.Event {
	events, flags, spread := make([]header.Event, 1+g.upTo(2)), header.Flags(g.upTo(1))<<18, uint64(1)<<(40*g.upTo(1))
	for i := range events {
		e := &events[i]
		*e = header.Event{Group: 1, IDs: []uint64{uint64(i+1) * spread, uint64(i + 10)}, PointerAuth: g.upTo(1) == 1, Attr: header.Attr{
			SampleType: header.SampleType(g.word() >> 38), ReadFormat: header.ReadFormat(g.word() >> 59), Flags: flags,
			BranchSampleType: header.BranchSampleType(g.word() >> 44), SampleRegsUser: g.word() & 0x8101, SampleRegsIntr: g.word() & (7 << 61),
		}}
		if g.upTo(1) == 0 { // few random layouts would stay in the tuned decoder to the end
			e.Attr.SampleType &^= header.SampleRegsUser | header.SampleStackUser | header.SampleRegsIntr | header.SampleAux | header.SampleArch1
		}
		if len(events) > 1 {
			e.Attr.SampleType |= header.SampleIdentifier
		}
	}
	return events
}

func (g source) regs(mask uint64) r.Regs {
	regs := r.Regs{ABI: r.ABI(g.upTo(7))}
	if regs.ABI != 0 {
		regs.Values = g.words(bits.OnesCount64(mask))
	}
	if regs.ABI&r.ABISIMD != 0 {
		a, b, c, d := g.upTo(2), g.upTo(2), g.upTo(2), g.upTo(2)
		regs.SIMD = r.SIMD{
			NumVectors: uint64(a), VectorQwords: uint64(b), NumPredicates: uint64(c), PredicateQwords: uint64(d),
			Vectors: g.words(a * b), Predicates: g.words(c * d),
		}
	}
	return regs
}

func (g source) wordIf(selected bool) uint64 {
	if selected {
		return g.word()
	}
	return 0
}

func (g source) counts(f header.ReadFormat) r.Counts {
	c := r.Counts{TimeEnabled: g.wordIf(f&1 != 0), TimeRunning: g.wordIf(f&2 != 0), Values: make([]r.Count, 1)}
	if f&header.ReadGroup != 0 {
		c.Values = make([]r.Count, g.upTo(3))
	}
	for i := range c.Values {
		c.Values[i] = r.Count{Value: g.word(), ID: g.wordIf(f&4 != 0), Lost: g.wordIf(f&16 != 0)}
	}
	return c
}

func (g source) branches(events []header.Event) []r.Branch {
	var counters bool
	for _, e := range events {
		counters = counters || e.Attr.BranchSampleType&header.BranchCounters != 0
	}
	s := make([]r.Branch, g.upTo(3))
	for i := range s {
		v := g.word()
		s[i] = r.Branch{
			From: g.word(), To: g.word(), Counters: g.wordIf(counters),
			Mispredicted: v&1 != 0, Predicted: v&2 != 0, InTx: v&4 != 0, Abort: v&8 != 0, NotTaken: v&16 != 0, Cycles: uint16(v >> 8),
			Type: r.BranchType(v >> 24 & 15), Spec: uint8(v >> 28 & 3), NewType: uint8(v >> 30 & 15), Priv: uint8(v >> 5 & 7), Reserved: uint32(v >> 34),
		}
	}
	return s
}

func (g source) sample(events []header.Event) *r.Sample {
	s := &r.Sample{Misc: r.Misc(g.word()), Event: g.upTo(len(events) - 1)}
	e := events[s.Event]
	has := func(bit header.SampleType) bool { return e.Attr.SampleType&bit != 0 }
	word := func(bit header.SampleType) uint64 { return g.wordIf(has(bit)) }
	s.IP, s.PID, s.TID = word(header.SampleIP), int32(word(header.SampleTID)), int32(word(header.SampleTID))
	s.Time, s.Addr, s.StreamID = word(header.SampleTime), word(header.SampleAddr), word(header.SampleStreamID)
	s.CPU, s.Period = int32(word(header.SampleCPU)), word(header.SamplePeriod)
	s.Weight, s.DataSrc = r.Weight(word(header.SampleWeight|header.SampleWeightStruct)), r.DataSrc(word(header.SampleDataSrc))
	s.Transaction, s.PhysAddr, s.Cgroup = r.Transaction(word(header.SampleTransaction)), word(header.SamplePhysAddr), word(header.SampleCgroup)
	s.DataPageSize, s.CodePageSize = word(header.SampleDataPageSize), word(header.SampleCodePageSize)
	for _, field := range []struct {
		bit  header.SampleType
		draw func()
	}{
		{header.SampleID | header.SampleIdentifier, func() { s.ID = e.IDs[g.upTo(1)] }},
		{header.SampleRead, func() { s.Read = g.counts(e.Attr.ReadFormat) }},
		{header.SampleCallchain, func() { s.Callchain = g.words(g.upTo(5)) }},
		{header.SampleRaw, func() { s.Raw = g.bytes(4 + 8*g.upTo(2)) }},
		{header.SampleBranchStack, func() {
			s.BranchStack, s.HWIndex = g.branches(events), int64(g.wordIf(e.Attr.BranchSampleType&header.BranchHWIndex != 0))
		}},
		{header.SampleRegsUser, func() { s.RegsUser = g.regs(e.Attr.SampleRegsUser) }},
		{header.SampleRegsIntr, func() { s.RegsIntr = g.regs(e.Attr.SampleRegsIntr) }},
		{header.SampleStackUser, func() { n := 8 * g.upTo(2); s.StackUser = r.Stack{Size: uint64(n), Data: g.bytes(g.upTo(n))} }},
		{header.SampleAux, func() { s.Aux = g.bytes(8 * g.upTo(2)) }},
	} {
		if has(field.bit) {
			field.draw()
		}
	}
	if has(header.SampleArch1) && e.PointerAuth {
		s.PointerAuth = r.PointerAuth{EnabledKeys: g.word(), InsnMask: g.word(), DataMask: g.word()}
	}
	return s
}

// sideband is a kernel record of any other type, with a trailer of one of the events.
func (g source) sideband(events []header.Event) r.Body {
	var id r.SampleID
	if events[0].Attr.Flags != 0 {
		id.Event = g.upTo(len(events) - 1)
		t := events[id.Event].Attr.SampleType
		word := func(bit header.SampleType) uint64 { return g.wordIf(t&bit != 0) }
		id.PID, id.TID, id.CPU = int32(word(header.SampleTID)), int32(word(header.SampleTID)), int32(word(header.SampleCPU))
		id.Time, id.StreamID = word(header.SampleTime), word(header.SampleStreamID)
		if t&(header.SampleID|header.SampleIdentifier) != 0 {
			id.ID = events[id.Event].IDs[g.upTo(1)]
		}
	}
	kernel := slices.IndexFunc(canonical, func(c layoutCase) bool { return c.typ > 22 })
	c := canonical[g.word()>>32%uint64(kernel)]
	if c.typ == 8 || c.typ == 9 {
		return &r.Read{Counts: g.counts(events[id.Event].Attr.ReadFormat), SampleID: id}
	}
	body := reflect.New(reflect.TypeOf(c.want).Elem())
	body.Elem().Set(reflect.ValueOf(c.want).Elem())
	body.Elem().FieldByName("SampleID").Set(reflect.ValueOf(id))
	return body.Interface().(r.Body)
}

func checkGenerated(t *testing.T, draw func(source, []header.Event) r.Body) {
	rapid.Check(t, func(t *rapid.T) {
		g := source{t}
		events := g.events()
		want := draw(g, events)
		for _, order := range w.Orders {
			s := r.NewSchema(order, events)
			b, err := s.Append(nil, want)
			if err != nil || len(b)%8 != 0 {
				t.Fatalf("%d bytes, %v", len(b), err)
			}
			rec := &r.Record{Bytes: b, Schema: s}
			if got, err := new(r.Decoder).Decode(rec); err != nil || !same(want, got, false) {
				t.Fatalf("got %+v, %v; want %+v", got, err, want)
			}
			checkLaws(t, rec, true)

			body := bytes.Clone(b[8:])
			checkLaws(t, &r.Record{Bytes: w.Record(order, u32(want.Type()), 0, body[:g.upTo(len(body))]), Schema: s}, false)
			if len(body) > 0 {
				body[g.word()>>32%uint64(len(body))] ^= byte(1 + g.upTo(254))
				checkLaws(t, &r.Record{Bytes: w.Record(order, u32(want.Type()), 0, body), Schema: s}, false)
			}
		}
	})
}

func TestSamplesOfAnyLayoutRoundTrip(t *testing.T) {
	checkGenerated(t, func(g source, events []header.Event) r.Body { return g.sample(events) })
}

func TestTrailersOfAnyLayoutRoundTrip(t *testing.T) { checkGenerated(t, source.sideband) }

// Generated layouts are seldom among the few that the tuned decoder has a path for.
func TestCommonLayoutsDecodeAlikeAtEverySize(t *testing.T) {
	sample := &r.Sample{
		IP: 1, Time: 2, Weight: 3, DataSrc: 4, Cgroup: 5, Callchain: r.Callchain{6, 7, 8},
		Read: r.Counts{Values: []r.Count{{Value: 9, ID: 10, Lost: 11}, {Value: 12, ID: 13, Lost: 14}}},
	}
	for _, list := range []header.SampleType{0, header.SampleCallchain, header.SampleRead} {
		for _, tail := range []header.SampleType{0, header.SampleDataSrc, header.SampleWeight | header.SampleCgroup} {
			attr := header.Attr{SampleType: header.SampleIP | header.SampleTime | list | tail, ReadFormat: header.ReadGroup | header.ReadID | header.ReadLost}
			s := r.NewSchema(header.LittleEndian, []header.Event{{Attr: attr}})
			b, err := s.Append(nil, sample)
			if err != nil {
				t.Fatal(err)
			}
			body := append(b[8:], bytes.Repeat([]byte{0xee}, 32)...)
			for size := range body {
				for count := range byte(5) {
					body[16] = count
					checkTunedDecoder(t, &r.Record{Bytes: w.Record(header.LittleEndian, u32(r.TypeSample), 0, body[:size]), Schema: s})
				}
			}
		}
	}
}
