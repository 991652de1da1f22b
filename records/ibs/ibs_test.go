package ibs_test

import (
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records/ibs"
)

func rawOf(registers ...uint64) []byte {
	raw := binary.LittleEndian.AppendUint32(nil, 0x3ff)
	for _, r := range registers {
		raw = binary.LittleEndian.AppendUint64(raw, r)
	}
	return raw
}

var (
	zen2 = ibs.CPU{Family: 0x17, Model: 0x31}
	zen3 = ibs.CPU{Family: 0x19, Model: 1}
	zen4 = ibs.CPU{Family: 0x19, Model: 0x11, Zen4: true}

	// validBoth has the control bits of both kinds of sample.
	validBoth = rawOf(3<<48|3<<17, 0x1000, 0x90005, 3, 0x30_0016_0081, 0x2000, 0x3000, 0)
)

// The expected values are those that Linux gives for these registers.
func TestDataSrc(t *testing.T) {
	const load, store, miss, uncached, pending, l2Miss, remote = 1, 2, 1 << 7, 1 << 14, 1 << 16, 1 << 20, 1 << 4
	const far = load | miss | l2Miss

	for _, c := range []struct {
		cpu          ibs.CPU
		data2, data3 uint64
		want         string
	}{
		{cpu: zen2, data3: store, want: "op=STORE lvl=HIT|L1 snoop=NA lock=NA dtlb=NA lvl_num=L1"},
		{cpu: zen2, data3: load | miss, want: "op=LOAD lvl=HIT|L2 "},
		{cpu: zen2, data3: load | uncached, want: "lvl=HIT|UNC "},
		{cpu: zen2, data2: 2, data3: far, want: "lvl=HIT|L3|REM_CCE1 snoop=HITM"},
		{cpu: zen2, data2: 3 | remote, data3: far, want: "lvl_num=RAM remote=REMOTE hops=SAME_SOCKET"},
		{cpu: zen2, data2: 3, data3: store | miss | l2Miss, want: "lvl=NA "},
		{cpu: zen3, data2: 3, data3: load | miss | pending, want: "lvl=HIT|LFB "},
		{cpu: zen4, data2: 1, data3: far, want: "lvl=HIT|L3 "},
		{cpu: zen4, data2: 1 << 6, data3: far, want: "lvl_num=CXL"},
	} {
		var op ibs.Op
		if err := op.Decode(rawOf(3<<17, 0, 0, c.data2, c.data3, 0, 0), c.cpu); err != nil {
			t.Fatal(err)
		}
		if got := op.DataSrc().String(); !strings.Contains(got, c.want) {
			t.Errorf("%+v: %s", c, got)
		}
	}
}

// checkDecoding holds that both decoders accept exactly what is long enough and marked as valid.
func checkDecoding(t *testing.T, raw []byte, cpu ibs.CPU) {
	wantErr := func(registers, enabledBit int) error {
		if len(raw) < 4+8*registers {
			return header.ErrTruncated
		}
		if binary.LittleEndian.Uint64(raw[4:])>>enabledBit&3 != 3 {
			return header.ErrCorrupt
		}
		return nil
	}

	var op ibs.Op
	if err := op.Decode(raw, cpu); !errors.Is(err, wantErr(7, 17)) {
		t.Fatalf("op %x: %v", raw, err)
	}
	if accesses := op.Load || op.Store; accesses != (op.DataSrc() != 0) {
		t.Fatalf("op %x: data source %v", raw, op.DataSrc())
	}
	var fetch ibs.Fetch
	if err := fetch.Decode(raw, cpu); !errors.Is(err, wantErr(3, 48)) {
		t.Fatalf("fetch %x: %v", raw, err)
	}
	for _, fields := range [][]ibs.Field{op.AppendFields(nil), fetch.AppendFields(nil)} {
		seen := map[string]bool{}
		for _, field := range fields {
			if seen[field.Name] {
				t.Fatalf("%x has %s twice", raw, field.Name)
			}
			seen[field.Name] = true
		}
	}
}

func TestMutatedRegisters(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 2000 {
		raw := append([]byte(nil), validBoth...)
		for range 12 {
			raw[random.IntN(len(raw))] = byte(random.Uint32())
		}
		if i%4 == 0 {
			raw = raw[:random.IntN(len(raw))]
		}
		checkDecoding(t, raw, []ibs.CPU{zen2, zen3, zen4}[i%3])
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(validBoth, uint8(0x19), uint8(1))
	f.Fuzz(func(t *testing.T, raw []byte, family, model uint8) {
		checkDecoding(t, raw, ibs.CPU{Family: uint32(family), Model: uint32(model)})
	})
}
