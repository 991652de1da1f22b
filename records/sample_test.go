package records_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	w "github.com/goperfdata/go-perfdata/internal/testkit/wiretest"
	r "github.com/goperfdata/go-perfdata/records"
)

// everything selects all fields; of the two weights, the struct.
var everything = header.Event{Name: "all", IDs: []uint64{94}, PointerAuth: true, Attr: header.Attr{
	SampleType: (1<<26 - 1) &^ (1 << 14), ReadFormat: 31, BranchSampleType: 1<<17 | 1<<19, SampleRegsUser: 0b101, SampleRegsIntr: 1 << 40,
}}

var everythingBytes = row{
	94, 1, u32(2), u32(3), 4, 5, 94, 6, u32(7), u32(0), 8,
	1, 9, 10, 11, 12, 13, // read
	2, -512, 14, // callchain
	u32(4), "abcd",
	2, -1, 15, 16, // branch stack
	w.ByOrder{
		Little: uint64(1 | 1<<2 | 0x1234<<4 | 6<<20 | 1<<24 | 3<<26 | 1<<30),
		Big:    uint64(1<<63 | 1<<61 | 0x1234<<44 | 6<<40 | 1<<38 | 3<<34 | 1<<31),
	},
	17, 18, w.ByOrder{Little: uint64(1<<1 | 1<<3 | 1<<33 | 5<<34), Big: uint64(1<<62 | 1<<60 | 1<<30 | 5)},
	19, 20,
	6, 21, 22, 2, 1, 1, 1, 23, 24, 25, // user registers with SIMD block
	8, w.Chars("ef", 8), 2,
	uint64(26 | 27<<32 | 28<<48), 2, uint64(29<<32 | 2),
	5, 30, 1, 2, 0, 0, 31, 32, // interrupt registers
	33, 34, 35, 36, 8, "12345678", 37, 38, 39,
	"left",
}

func everySampleField() *r.Sample {
	return &r.Sample{
		ID: 94, IP: 1, PID: 2, TID: 3, Time: 4, Addr: 5, StreamID: 6, CPU: 7, Period: 8,
		Read:      r.Counts{TimeEnabled: 9, TimeRunning: 10, Values: []r.Count{{Value: 11, ID: 12, Lost: 13}}},
		Callchain: r.Callchain{1<<64 - 512, 14}, Raw: bs("abcd"), HWIndex: -1,
		BranchStack: []r.Branch{
			{From: 15, To: 16, Counters: 19, Mispredicted: true, InTx: true, Cycles: 0x1234, Type: 6, Spec: 1, NewType: 3, Priv: 1},
			{From: 17, To: 18, Counters: 20, Predicted: true, Abort: true, NotTaken: true, Reserved: 5},
		},
		RegsUser: r.Regs{ABI: r.ABI64 | r.ABISIMD, Values: []uint64{21, 22}, SIMD: r.SIMD{
			NumVectors: 2, VectorQwords: 1, NumPredicates: 1, PredicateQwords: 1, Vectors: []uint64{23, 24}, Predicates: []uint64{25},
		}},
		StackUser: r.Stack{Data: bs("ef"), Size: 8}, Weight: 26 | 27<<32 | 28<<48, DataSrc: 2, Transaction: 29<<32 | 2,
		RegsIntr: r.Regs{ABI: r.ABI32 | r.ABISIMD, Values: []uint64{30}, SIMD: r.SIMD{NumVectors: 1, VectorQwords: 2, Vectors: []uint64{31, 32}}},
		PhysAddr: 33, Cgroup: 34, DataPageSize: 35, CodePageSize: 36, Aux: bs("12345678"),
		PointerAuth: r.PointerAuth{EnabledKeys: 37, InsnMask: 38, DataMask: 39}, Extra: bs("left"),
	}
}

func TestWireOrderIsNotBitOrder(t *testing.T) {
	const want = `SAMPLE misc=0 event=0 event_name="all" id=94 ip=0x1 pid=2 tid=3 time=4 addr=0x5 stream_id=6 cpu=7 period=8 ` +
		`read={time_enabled=9 time_running=10 values=[{value=11 id=12 lost=13}]} callchain=[0xfffffffffffffe00 0xe] raw=61626364 hw_idx=-1 ` +
		`branch_stack=[{from=0xf to=0x10 mispred=true in_tx=true cycles=4660 type=6 spec=1 new_type=3 priv=1 counters=0x13} ` +
		`{from=0x11 to=0x12 predicted=true abort=true not_taken=true reserved=5 counters=0x14}] ` +
		`regs_user={abi=6 regs=[0x15 0x16] nr_vectors=2 vector_qwords=1 nr_pred=1 pred_qwords=1 vectors=[0x17 0x18] predicates=[0x19]} ` +
		`stack_user={size=8 data=6566} weight=26 var2_w=27 var3_w=28 data_src=0x2 data_src_names={op="LOAD"} ` +
		`transaction=0x1d00000002 transaction_names="TRANSACTION abort=0x1d" ` +
		`regs_intr={abi=5 regs=[0x1e] nr_vectors=1 vector_qwords=2 nr_pred=0 pred_qwords=0 vectors=[0x1f 0x20] predicates=[]} ` +
		`phys_addr=0x21 cgroup=34 data_page_size=35 code_page_size=36 aux=3132333435363738 enabled_keys=0x25 insn_mask=0x26 data_mask=0x27 extra=6c656674`
	for _, order := range w.Orders {
		s := schemaOf(order, everything)
		encodes(t, s, w.Record(order, 9, 0, everythingBytes), everySampleField())
		if got := string(s.AppendText(nil, everySampleField())); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
		if err := w.SameFields(s.AppendJSON(nil, everySampleField()), "type", "SAMPLE", strings.TrimPrefix(want, "SAMPLE ")); err != nil {
			t.Error(err)
		}
	}
}

func eventOf(sampleType header.SampleType) header.Event {
	return header.Event{Attr: header.Attr{SampleType: sampleType, SampleRegsUser: 3, BranchSampleType: header.BranchHWIndex}}
}

func TestSampleFieldExceptions(t *testing.T) {
	for _, c := range []struct {
		name       string
		sampleType header.SampleType
		bytes      row
		want       r.Sample
	}{
		{"stack of size 0 has no dyn_size", 1<<13 | 1<<14, row{0, 7}, r.Sample{Weight: 7}},
		{"stack past dyn_size is stale", 1 << 13, row{8, "ab-stale", 2}, r.Sample{StackUser: r.Stack{Data: bs("ab"), Size: 8}}},
		{"abi 0 has no registers", 1<<12 | 1<<14, row{0, 7}, r.Sample{Weight: 7}},
		{"no branch stack has no hw_idx", 1 << 11, row{0}, r.Sample{}},
		{"empty branch stack has hw_idx", 1 << 11, row{0, 7}, r.Sample{HWIndex: 7}},
		{"raw size counts its padding", 1<<10 | 1<<14, row{u32(4), u32(0), 7}, r.Sample{Raw: make(bs, 4), Weight: 7}},
		{"empty callchain and aux", 1<<5 | 1<<20, row{0, 0}, r.Sample{}},
		{"unknown bit leaves extra", 1 | 1<<40, row{7, "12345678"}, r.Sample{IP: 7, Extra: bs("12345678")}},
		{"pointer auth is opt-in", 1 << 25, row{w.Chars("a", 24)}, r.Sample{Extra: w.Bytes(0, w.Chars("a", 24))}},
	} {
		w.EachOrder(t, c.name, func(t *testing.T, order header.ByteOrder) {
			decodesTo(t, schemaOf(order, eventOf(c.sampleType)), w.Record(order, 9, 0, c.bytes), &c.want)
		})
	}
}

func TestEveryReadFormat(t *testing.T) {
	for f := range header.ReadFormat(32) {
		pick := func(bit header.ReadFormat, v uint64) (row, uint64) {
			if f&bit == 0 {
				return nil, 0
			}
			return row{v}, v
		}
		enabledPart, enabled := pick(1, 2)
		runningPart, running := pick(2, 3)
		idPart, id := pick(4, 4)
		lostPart, lost := pick(16, 5)
		parts := row{1, enabledPart, runningPart, idPart, lostPart}
		want := r.Counts{TimeEnabled: enabled, TimeRunning: running, Values: []r.Count{{Value: 1, ID: id, Lost: lost}}}
		if f&8 != 0 {
			parts = row{2, enabledPart, runningPart, 1, idPart, lostPart, 6, idPart, lostPart}
			want.Values = append(want.Values, r.Count{Value: 6, ID: id, Lost: lost})
		}
		for _, order := range w.Orders {
			s := schemaOf(order, header.Event{Attr: header.Attr{SampleType: 1 << 4, ReadFormat: f}})
			encodes(t, s, w.Record(order, 9, 0, parts), &r.Sample{Read: want})
			encodes(t, s, w.Record(order, 8, 0, 0, parts), &r.Read{Counts: want})
		}
	}
}

func TestBranchCountersFollowTheGroup(t *testing.T) {
	event := func(id uint64, group int, branches header.BranchSampleType) header.Event {
		return header.Event{IDs: []uint64{id}, Group: group, Attr: header.Attr{SampleType: 1<<16 | 1<<11, BranchSampleType: branches}}
	}
	for _, order := range w.Orders {
		s := schemaOf(order, event(1, 1, 0), event(2, 1, 1<<19), event(3, 2, 0), event(4, 0, 1<<19), event(5, 0, 0),
			event(6, 1, 0)) // not a neighbour of group 1, so another group
		for i, counters := range []bool{true, true, false, true, false, false} {
			parts, want := row{i + 1, 1, 7, 8, 0}, &r.Sample{Event: i, ID: uint64(i + 1), BranchStack: []r.Branch{{From: 7, To: 8}}}
			if counters {
				parts, want.BranchStack[0].Counters = append(parts, 9), 9
			}
			encodes(t, s, w.Record(order, 9, 0, parts), want)
		}
	}
}

func TestOnlyTheRecordSizeLimitsACallchain(t *testing.T) {
	parts, want := row{8189}, &r.Sample{}
	for i := range uint64(8189) {
		parts, want.Callchain = append(parts, i), append(want.Callchain, i)
	}
	for _, order := range w.Orders {
		s := schemaOf(order, eventOf(1<<5))
		encodes(t, s, w.Record(order, 9, 0, parts), want)
		if _, err := s.Append(nil, &r.Sample{Callchain: make(r.Callchain, 8190)}); err == nil {
			t.Error("8190 entries were encoded")
		}
	}
}

func TestCountsAreCheckedBeforeMultiplying(t *testing.T) {
	const wraps = uint64(1 << 61)
	for field, c := range map[string]struct {
		sampleType header.SampleType
		bytes      row
	}{
		"callchain": {1 << 5, row{wraps, 0}}, "raw": {1 << 10, row{u32(-1), u32(0)}}, "branch_stack": {1 << 11, row{wraps, 0}},
		"vectors":    {1 << 12, row{6, 0, 0, uint64(1 << 32), uint64(1 << 32), 0, 0}},
		"stack_user": {1 << 13, row{-8, 0}}, "aux": {1 << 20, row{-1}},
	} {
		w.EachOrder(t, field, func(t *testing.T, order header.ByteOrder) {
			err := new(r.Sample).Decode(split(t, schemaOf(order, eventOf(c.sampleType)), w.Record(order, 9, 0, c.bytes)))
			if e, ok := errors.AsType[*header.FormatError](err); !ok || e.Field != "SAMPLE."+field || !errors.Is(err, header.ErrTruncated) {
				t.Error(err)
			}
		})
	}
}

func TestDeferredCookieIsNotAFrame(t *testing.T) {
	chain := r.Callchain{1, 1<<64 - 128, 2, 1<<64 - 4096, 1<<64 - 2560, 3, 1<<64 - 640, 0x7f00}
	var got string
	for context, pc := range chain.Frames() {
		got += fmt.Sprintf("%s:%x ", context.Mode().ModeName(), pc)
	}
	if cookie, ok := chain.Cookie(); got != "unknown:1 kernel:2 kernel:fffffffffffff000 guest-user:3 " || cookie != 0x7f00 || !ok {
		t.Errorf("frames %s, cookie %#x", got, cookie)
	}
}

func TestDerivedValues(t *testing.T) {
	regs := r.Regs{Values: []uint64{7, 8}}
	conv := r.TimeConv{TimeShift: 4, TimeMult: 3, TimeZero: 1000, TimeCycles: 0x100, TimeMask: 0xff}
	short := conv
	short.CapUserTimeShort = 1
	for _, c := range [][2]string{
		{r.DataSrc(0x1e05080021).String(), "op=NA lvl=NA snoop=NA lock=NA dtlb=NA lvl_num=NA"},
		{r.DataSrc(4 | 0x1042<<5 | 0x10<<19 | 2<<24 | 0x24<<26 | 9<<33 | 1<<37 | 2<<38 | 4<<40 | 2<<43 | 9<<46).String(),
			"op=STORE lvl=HIT|L3|IO snoop=HITM lock=LOCKED dtlb=MISS|WK lvl_num=CXL remote=REMOTE snoopx=PEER blk=ADDR hops=SAME_SOCKET region=MEM1"},
		{r.DataSrc(7 << 43).String(), "hops=7"},
		{r.Transaction(0xff<<32 | 0x1a6).String(), "TRANSACTION|SYNC|CONFLICT|CAPACITY_READ|0x100 abort=0xff"},
		{fmt.Sprint(r.BranchType(5), r.BranchType(12)), "IND_CALL IRQ"},
		{fmt.Sprint(regs.Get(1<<63|2, 63)), "8 true"},
		{fmt.Sprint(regs.Get(1<<63|2, 0)), "0 false"},
		{fmt.Sprint(conv.Nanoseconds(0x28), short.Nanoseconds(0x28)), "1007 1055"},
		{fmt.Sprint((&r.CPUSet{List: []uint16{3, 0xffff}}).Members()), "[3 -1]"},
		{fmt.Sprint((&r.CPUSet{Kind: r.CPUMask, Mask32: []uint32{5, 1}}).Members()), "[0 2 32]"},
		{fmt.Sprint((&r.CPUSet{Kind: r.CPUMask, Mask64: []uint64{1 << 40, 1}}).Members()), "[40 64]"},
		{fmt.Sprint((&r.CPUSet{Kind: r.CPURange, AnyCPU: 1, First: 2, Last: 3}).Members()), "[-1 2 3]"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}
