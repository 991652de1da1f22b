package header_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"testing"

	"pgregory.net/rapid"

	"github.com/goperfdata/go-perfdata/header"
	w "github.com/goperfdata/go-perfdata/internal/testkit/wiretest"
)

func TestMain(m *testing.M) { w.Main(m) }

// In big-endian, bit fields run from the top of their word, but precise_ip keeps the order of its two bits.
func fullAttr(order header.ByteOrder, size w.U32) []byte {
	return w.Bytes(order, w.U32(1), size, 2, 3, 1<<24|1, 12,
		w.ByOrder{Little: uint64(1 | 1<<15 | 1<<18 | 1<<39), Big: uint64(1<<63 | 1<<47 | 1<<45 | 1<<24)},
		w.U32(4), w.U32(5), 6, 7, 1<<17, 8, w.U32(9), w.U32(-10), 11, w.U32(12), w.U16(13), w.U16(14),
		w.U32(15), w.ByOrder{Little: w.U32(2), Big: w.U32(1 << 30)}, 16, 17, 18,
		w.U16(19), w.U16(20), w.U16(21), w.U16(22), w.U32(23), w.U32(24), 25, 26, w.Chars("new", 8))
}

func TestAttrOfEverySize(t *testing.T) {
	for _, order := range w.Orders {
		want := header.Attr{
			Type: header.TypeSoftware, Config: 2, SamplePeriod: 3, SampleType: header.SampleWeightStruct | header.SampleIP,
			ReadFormat: header.ReadID | header.ReadGroup, Flags: header.FlagDisabled | header.FlagSampleIDAll | header.FlagDeferOutput,
			PreciseIP: 1, WakeupEvents: 4, BPType: 5, Config1: 6,
		}
		for _, step := range []struct {
			size uint32
			add  func()
		}{
			{64, func() {}},
			{72, func() { want.Config2 = 7 }},
			{80, func() { want.BranchSampleType = header.BranchHWIndex }},
			{96, func() { want.SampleRegsUser, want.SampleStackUser, want.ClockID = 8, 9, -10 }},
			{104, func() { want.SampleRegsIntr = 11 }},
			{112, func() { want.AuxWatermark, want.SampleMaxStack, want.Reserved2 = 12, 13, 14 }},
			{120, func() { want.AuxSampleSize, want.AuxAction = 15, 2 }},
			{128, func() { want.SigData = 16 }},
			{136, func() { want.Config3 = 17 }},
			{144, func() { want.Config4 = 18 }},
			{176, func() {
				want.SampleSIMDRegsEnabled, want.SampleSIMDPredRegQwords, want.SampleSIMDVecRegQwords, want.Reserved4 = 19, 20, 21, 22
				want.SampleSIMDPredRegIntr, want.SampleSIMDPredRegUser, want.SampleSIMDVecRegIntr, want.SampleSIMDVecRegUser = 23, 24, 25, 26
			}},
			{184, func() { want.Tail = "new" }},
		} {
			step.add()
			b := fullAttr(order, w.U32(step.size))
			want.Size = 0 // the smallest that fits
			if got, err := want.Append(nil, order); err != nil || !bytes.Equal(got, b[:step.size]) {
				t.Errorf("Append gives %x, %v; want %x", got, err, b[:step.size])
			}
			var got header.Attr
			want.Size = step.size
			if err := got.Decode(b, order); err != nil || got != want {
				t.Errorf("%v-endian: got %v, %v; want %v", order, got, err, want)
			}
		}
	}
}

func TestAttrSizeField(t *testing.T) {
	for _, c := range []struct {
		field, slot, want int
		err               error
	}{{0, 184, 64, nil}, {144, 128, 128, nil}, {120, 128, 120, nil}, {63, 64, 0, header.ErrCorrupt}, {64, 63, 0, header.ErrTruncated}} {
		var a header.Attr
		if err := a.Decode(fullAttr(0, w.U32(c.field))[:c.slot], 0); !errors.Is(err, c.err) || int(a.Size) != c.want {
			t.Errorf("size %d in a slot of %d: got %d, %v", c.field, c.slot, a.Size, err)
		}
	}
}

func TestAppendRefusesWhatDoesNotFit(t *testing.T) {
	for _, a := range []header.Attr{{Size: 64, Config2: 1}, {Size: 8}, {Size: 1 << 31}, {PreciseIP: 4}} {
		if b, err := a.Append(nil, header.BigEndian); err == nil {
			t.Errorf("%v gives %x", a, b)
		}
	}
}

func TestAnyAttrRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		order, size := rapid.SampledFrom(w.Orders).Draw(t, "order"), rapid.IntRange(64, 256).Draw(t, "size")
		b := rapid.SliceOfN(rapid.Byte(), size, size).Draw(t, "bytes")
		copy(b[4:], w.Bytes(order, w.U32(size)))
		var a, parsed, swapped header.Attr
		if err := a.Decode(b, order); err != nil {
			t.Fatal(err)
		}
		if got, err := a.Append(nil, order); err != nil || !bytes.Equal(got, b) {
			t.Fatalf("got %x, %v; want %x", got, err, b)
		}
		text, err := json.Marshal(a)
		if err := errors.Join(err, json.Unmarshal(text, &parsed)); err != nil || parsed != a {
			t.Fatalf("%s parses to %v, %v", text, parsed, err)
		}
		if size%8 == 0 { // other sizes cut a field in two
			other, err := a.Append(nil, 1-order)
			if err := errors.Join(err, swapped.Decode(other, 1-order)); err != nil || swapped != a {
				t.Fatalf("swapped is %v, %v; want %v", swapped, err, a)
			}
		}
	})
}

func TestDefaultName(t *testing.T) {
	for want, a := range map[string]header.Attr{
		"cycles:upp":            {Flags: header.FlagExcludeKernel | header.FlagExcludeHV, PreciseIP: 2},
		"instructions":          {Config: 4<<32 | 1},
		"page-faults":           {Type: 1, Config: 2},
		"L1-dcache-load-misses": {Type: 3, Config: 1 << 16},
		"LLC-stores":            {Type: 3, Config: 0x102},
		"raw 0xc0":              {Type: 4, Config: 0xc0},
	} {
		if got := a.DefaultName(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
