package pt_test

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/records/pt"
)

const psb = " 02820282028202820282028202820282 "

func unhex(t testing.TB, text string) []byte {
	t.Helper()
	b, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// decode feeds a trace in pieces of one size, and checks that each byte is in one packet. It leaves
// out padding and gives a run of bad bytes once, since those depend on where the pieces end.
func decode(t *testing.T, trace []byte, pieceSize int) []string {
	t.Helper()
	var d pt.Decoder
	var p pt.Packet
	var lines []string
	var seen []byte
	lost := false

	drain := func() {
		for d.Next(&p) {
			if p.Offset != uint64(len(seen)) || len(p.Bytes) == 0 {
				t.Fatalf("%x: %v has %d bytes at %d, after %d", trace, p, len(p.Bytes), p.Offset, len(seen))
			}
			seen = append(seen, p.Bytes...)

			line := p.String()
			if p.HasIP {
				line += fmt.Sprintf(" =%x", p.IP)
			}
			stillLost := lost && p.Kind == pt.Bad
			if p.Kind != pt.PAD && !stillLost {
				lines = append(lines, line)
			}
			lost = p.Kind == pt.Bad
		}
	}
	for piece := range slices.Chunk(trace, pieceSize) {
		d.Feed(piece)
		drain()
	}
	d.End()
	drain()

	if !bytes.Equal(seen, trace) {
		t.Fatalf("the packets of %x have the bytes %x", trace, seen)
	}
	return lines
}

// The expected values follow the chapter on Processor Trace in Intel's manual.
var cases = map[string]struct{ trace, want string }{
	"compressed addresses": {
		trace: "7d 00100081ffff 2d 3412 0d 4d 78563412 8d 010000000070 cd 0807060504030201" + psb + "2d 0100",
		want: "FUP 0xffff81001000 =ffffffff81001000; TIP 0x1234 =ffffffff81001234; TIP no ip; " +
			"TIP 0x12345678 =ffffffff12345678; TIP 0x700000000001 =ffff700000000001; " +
			"TIP 0x102030405060708 =102030405060708; PSB; TIP 0x1 =1",
	},
	"no address before a whole one": {trace: "2d 3412", want: "TIP 0x1234"},
	"resynchronization":             {trace: "06 05 06 2d3412" + psb + "04", want: "TNT T (1); Bad packet!; PSB; TNT N (1)"},
	"a packet cut off by a PSB":     {trace: "19 0102" + psb + "0223", want: "Bad packet!; PSB; PSBEND"},
	"a payload like a PSB":          {trace: "2d 0282" + psb + "0223", want: "TIP 0x8202; PSB; PSBEND"},
	"bad bytes like a PSB":          {trace: "05 0282" + psb + "0223", want: "Bad packet!; PSB; PSBEND"},
	"a packet cut off by the end":   {trace: "5901 19 0102", want: "MTC 0x1; Bad packet!"},
	"long counts":                   {trace: "0f 03 02 02a3 050000000000", want: "CYC 0x1021; TNT NT (2)"},
	"items only inside a block": {
		trace: "026381 0c 01000000 0233 0c",
		want:  "BBP SZ 4-byte Type 0x1; BIP ID 0x01 Value 0x1; BEP IP:0; TNT TN (2)",
	},
}

func TestPacketsInPiecesOfAnySize(t *testing.T) {
	for name, c := range cases {
		trace := unhex(t, c.trace)
		for size := 1; size <= len(trace); size++ {
			if got := strings.Join(decode(t, trace, size), "; "); got != c.want {
				t.Errorf("%s, in pieces of %d:\n got %s\nwant %s", name, size, got, c.want)
				break
			}
		}
	}
}

func checkSplitting(t *testing.T, trace []byte, pieceSize int) {
	whole := decode(t, trace, len(trace)+1)
	if split := decode(t, trace, pieceSize); !slices.Equal(split, whole) {
		t.Fatalf("%x in pieces of %d:\n got %q\nwant %q", trace, pieceSize, split, whole)
	}
}

func TestMutatedTraceLosesNoByte(t *testing.T) {
	for _, c := range cases {
		random := rand.New(rand.NewPCG(1, 2))
		for range 300 {
			trace := unhex(t, c.trace+psb+c.trace)
			for range 3 {
				trace[random.IntN(len(trace))] = byte(random.Uint32())
			}
			checkSplitting(t, trace, 1+random.IntN(20))
		}
	}
}

func FuzzDecoder(f *testing.F) {
	for _, c := range cases {
		f.Add(unhex(f, c.trace), uint8(2))
	}
	f.Fuzz(func(t *testing.T, trace []byte, pieceSize uint8) { checkSplitting(t, trace, int(pieceSize)+1) })
}
