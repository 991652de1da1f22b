package spe_test

import (
	"bytes"
	"encoding/hex"
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/spe"
)

func unhex(s string) []byte {
	b, err := hex.DecodeString(strings.ReplaceAll(s, " ", ""))
	if err != nil {
		panic(err)
	}
	return b
}

func TestPackets(t *testing.T) {
	for text, want := range map[string]spe.Packet{
		"00":                    {Kind: spe.PacketPad},
		"01":                    {Kind: spe.PacketEnd},
		"71 0102030405060708":   {Kind: spe.PacketTimestamp, Payload: 0x0807060504030201},
		"42 16":                 {Kind: spe.PacketEvents, Payload: 0x16},
		"52 1603":               {Kind: spe.PacketEvents, Payload: 0x316},
		"62 00000100":           {Kind: spe.PacketEvents, Payload: 1 << 16},
		"73 0000000001000000":   {Kind: spe.PacketDataSource, Payload: 1 << 32},
		"65 39300000":           {Kind: spe.PacketContext, Index: 1, Payload: 12345},
		"4a 03":                 {Kind: spe.PacketOperation, Index: 2, Payload: 3},
		"b3 0010000000000080":   {Kind: spe.PacketAddress, Index: 3, Payload: 1<<63 | 0x1000},
		"99 2c01":               {Kind: spe.PacketCounter, Index: 1, Payload: 300},
		"219a 0700":             {Kind: spe.PacketCounter, Index: 10, Payload: 7},
		"23b7 0100000000000000": {Kind: spe.PacketAddress, Index: 31, Payload: 1},
	} {
		var got spe.Packet
		b := unhex(text)
		if n, err := got.Decode(b, 0); got != want || n != len(b) || err != nil {
			t.Errorf("%s: %+v, %d bytes, %v", text, got, n, err)
		}
		if _, err := got.Decode(b[:len(b)-1], 0); !errors.Is(err, header.ErrTruncated) {
			t.Errorf("%s without its last byte: %v", text, err)
		}
		if encoded := want.Append(nil); !bytes.Equal(encoded, b) {
			t.Errorf("%s is encoded as %x", text, encoded)
		}
	}
}

const (
	kernelStore = "b0 001000080080ffa0 64 07000000 49 01 52 1e03 98 2c01 99 0500 9a 0200 b2 400000000000ff00 b3 4000008000000080 43 0e 71 e803000000000000"
	userBranch  = "b0 0010400000000080 4a 01 42 82 b1 0020400000000080 b4 000f400000000080 01"
)

var (
	store = spe.Record{
		PC: 0xffff800008001000, EL: 1, Context: 7, HasContext: true, Op: spe.Op{Class: spe.ClassLoadStore, Subclass: 1},
		Events:       spe.Retired | spe.L1DAccess | spe.L1DRefill | spe.TLBAccess | spe.LLCAccess | spe.LLCMiss,
		TotalLatency: 300, IssueLatency: 5, TranslationLatency: 2, DataAddr: 0xffff000000000040, PhysAddr: 0x80000040, Source: 14, HasSource: true, Timestamp: 1000,
	}
	branch = spe.Record{PC: 0x401000, Op: spe.Op{Class: spe.ClassBranch, Subclass: 1}, Events: spe.Retired | spe.Mispredicted, Target: 0x402000, PreviousTarget: 0x400f00}
)

func decode(d *spe.Decoder, b []byte, pieceSize int) (all []spe.Record) {
	var r spe.Record
	for piece := range slices.Chunk(b, pieceSize) {
		for d.Feed(piece); d.Next(&r); {
			all = append(all, r)
		}
	}
	return all
}

func TestRecordsInPiecesOfAnySize(t *testing.T) {
	if got := branch.Append(store.Append(nil)); !bytes.Equal(got, unhex(kernelStore+userBranch)) {
		t.Errorf("encoded as %x", got)
	}
	// One byte of padding, then an alignment packet that skips to offset 8.
	b := unhex("00 2200ffffffffff" + kernelStore + "0000" + userBranch + "b2 10000000007000b4 01")
	for size := 1; size <= len(b); size++ {
		var d spe.Decoder
		if got := decode(&d, b, size); !slices.Equal(got, []spe.Record{store, branch, {DataAddr: 0x700000000010}}) || d.Unfinished() || d.Skipped() != 0 {
			t.Fatalf("pieces of %d: %+v", size, got)
		}
	}
}

func TestABadHeaderDropsTheRecordSoFar(t *testing.T) {
	var d spe.Decoder
	if got := decode(&d, unhex("98 0100 ff"+userBranch+"42"), 100); !slices.Equal(got, []spe.Record{branch}) || d.Skipped() != 1 || !d.Unfinished() {
		t.Errorf("%+v, %d skipped", got, d.Skipped())
	}
}

// randomLoad has the packets that a core writes for a load.
func randomLoad(random *rand.Rand) spe.Record {
	return spe.Record{
		PC: 0xaaaa00000000 | uint64(random.Uint32())&^3, Context: random.Uint32N(1 << 22), HasContext: true,
		Op: spe.Op{Class: spe.ClassLoadStore}, Events: spe.Retired | spe.L1DAccess, TotalLatency: uint16(1 + random.IntN(500)),
		DataAddr: 0xffff00000000 | uint64(random.Uint32()), Timestamp: 1 + random.Uint64N(1<<48),
	}
}

// decodePieces feeds all pieces before it asks for a record.
func decodePieces(d *spe.Decoder, pieces ...[]byte) (all []spe.Record) {
	for _, piece := range pieces {
		d.Feed(piece)
	}
	for r := (spe.Record{}); d.Next(&r); {
		all = append(all, r)
	}
	return all
}

func TestARecordCutAtAnyByteCostsOnlyItself(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var cuts, missed int
	for range 500 {
		before, cut, after := randomLoad(random), randomLoad(random), randomLoad(random)
		cutBytes := cut.Append(nil)
		for n := 1; n < len(cutBytes); n++ {
			var d spe.Decoder
			got := decodePieces(&d, append(before.Append(nil), cutBytes[:n]...), after.Append(nil))
			cuts++
			if !slices.Equal(got, []spe.Record{before, after}) || d.Skipped() != 0 || d.Unfinished() {
				missed++
			}
		}
	}

	// By chance, the bytes around a cut can also be a sound record that was split.
	if missed*500 > cuts {
		t.Errorf("%d of %d cuts harm the next record", missed, cuts)
	}
}

func TestARecordSplitAtAnyByteIsNotTakenForACutOne(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		first, second := randomLoad(random), randomLoad(random)
		first.DataAddr = first.DataAddr&^0xff00 | 0xb000 // the header of a PC
		b := second.Append(first.Append(nil))
		for n := range b {
			if got := decodePieces(new(spe.Decoder), b[:n], b[n:]); !slices.Equal(got, []spe.Record{first, second}) {
				t.Fatalf("%x and then %x: %+v", b[:n], b[n:], got)
			}
		}
	}
}

func TestACutRecordLendsNoFieldToTheNext(t *testing.T) {
	for name, pieces := range map[string][][]byte{
		"within a piece":           {unhex("b0 0020400000000080 98 2c01 0000" + userBranch)},
		"before a PC that is late": {unhex("4a 00 98 2c01"), unhex("4a 01 42 82 b1 0020400000000080 b4 000f400000000080 b0 0010400000000080 01")},
	} {
		if got := decodePieces(new(spe.Decoder), pieces...); !slices.Equal(got, []spe.Record{branch}) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestExtendedAccessesAreToldApart(t *testing.T) {
	// The comments have what perf report -D prints.
	for subclass, want := range map[uint8]string{
		0x12: "load acquire",                // LD AR
		0x13: "store release",               // ST AR
		0x0a: "load exclusive",              // LD EXCL
		0x1b: "store exclusive release",     // ST EXCL AR
		0x06: "load atomic",                 // LD AT
		0x16: "load atomic acquire/release", // LD AT AR
		0x05: "store simd",                  // ST SIMD-FP
		0x08: "load sve",                    // LD SVE-SME-REG
	} {
		if got := (spe.Op{Class: spe.ClassLoadStore, Subclass: subclass}).String(); got != want {
			t.Errorf("%#x is %q, want %q", subclass, got, want)
		}
	}
}

func TestInfo(t *testing.T) {
	const magic = 0x1010101010101010
	two := func(cpus ...spe.CPU) *spe.Info { return &spe.Info{Version: 2, PMUType: 8, CPUs: cpus} }
	for _, c := range []struct {
		words     []uint64
		want      *spe.Info // nil for an error
		canonical bool
	}{
		{[]uint64{8, 1}, &spe.Info{Version: 1, PMUType: 8, PerCPUMmaps: true}, true},
		{[]uint64{2, 4, 8, 1, magic, 3, 4, 0x41, 8, 256, 7}, two(spe.CPU{CPU: 3, MIDR: 0x41, PMUType: 8, MinInterval: 256, EventFilter: 7}), true},
		{[]uint64{2, 4, 8, 2, magic, 0, 5, 1, 0, 0, 0, 99, magic, 1, 1, 2}, two(spe.CPU{MIDR: 1}, spe.CPU{CPU: 1, MIDR: 2}), false},
		{words: []uint64{2, 4, 8, 1 << 60, magic, 0, 1 << 60}}, {words: []uint64{3, 4, 8, 0}}, {words: []uint64{2, 9, 8, 0}}, {},
	} {
		var got spe.Info
		err := got.Decode(&records.AuxtraceInfo{AuxtraceType: records.AuxtraceArmSPE, Priv: c.words})
		if (err != nil) != (c.want == nil) || err == nil && !reflect.DeepEqual(&got, c.want) {
			t.Errorf("%x: %+v, %v", c.words, got, err)
		}
		if c.canonical && !slices.Equal(c.want.Record().Priv, c.words) {
			t.Errorf("%x is encoded as %x", c.words, c.want.Record().Priv)
		}
	}
}
