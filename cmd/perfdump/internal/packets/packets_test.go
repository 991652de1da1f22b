package packets_test

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/cmd/perfdump/internal/packets"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/spe"
	"github.com/goperfdata/go-perfdata/writer"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const pmuType = 8

func build(t *testing.T, kind records.AuxtraceType, pieces ...records.Body) string {
	t.Helper()
	info := (&spe.Info{Version: 1, PMUType: pmuType}).Record()
	if kind != records.AuxtraceArmSPE {
		info = &records.AuxtraceInfo{AuxtraceType: kind, Priv: []uint64{pmuType, 0, 1, 0, 0, 0, 0, 0, 0, 0}}
	}
	attr := header.Attr{Type: pmuType, SamplePeriod: 1, SampleType: header.SampleIP | header.SampleTID}
	meta := perfdata.Meta{Events: []header.Event{{Name: "trace", IDs: []uint64{1}, Attr: attr}}}
	data, err := writer.Marshal(meta, nil, append([]records.Body{info}, pieces...)...)
	check(t, err)

	path := filepath.Join(t.TempDir(), "perf.data")
	check(t, os.WriteFile(path, data, 0o600))
	return path
}

func piece(t *testing.T, idx uint32, offset uint64, text string) *records.Auxtrace {
	t.Helper()
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	check(t, err)
	return &records.Auxtrace{Idx: idx, AuxOffset: offset, CPU: -1, Data: data}
}

func list(t *testing.T, path string) ([]packets.Packet, error) {
	t.Helper()
	f, err := perfdata.Open(path, nil)
	check(t, err)
	defer f.Close()

	var all []packets.Packet
	err = packets.List(f, nil, func(p packets.Packet) error {
		all = append(all, p)
		return nil
	})
	return all, err
}

func TestPiecesAndBadBytes(t *testing.T) {
	for name, c := range map[string]struct {
		kind          records.AuxtraceType
		pieces        []records.Body
		want, wantErr string
	}{
		"split around another stream": {
			kind:   records.AuxtraceIntelPT,
			pieces: []records.Body{piece(t, 0, 0, "000000000000 2d34"), piece(t, 1, 0, "06"), piece(t, 0, 8, "12")},
			want:   "0:0 PAD; 1:0 TNT T (1); 0:6 TIP 0x1234; 0:14 PAD",
		},
		"cut by lost trace": {
			kind:    records.AuxtraceIntelPT,
			pieces:  []records.Body{piece(t, 0, 0, "000000000000 2d34"), piece(t, 0, 64, "06")},
			want:    "0:0 PAD; 0:6 Bad packet!; 0:8 TNT T (1)",
			wantErr: "2 bytes of trace are in no packet, the first at offset 0x6 of stream 0",
		},
		"SPE": {
			kind:    records.AuxtraceArmSPE,
			pieces:  []records.Body{piece(t, 0, 0, "ff 4900 01 0000 9807"), piece(t, 0, 8, "00 01 b0 0102030405")},
			want:    "0:0 Bad packet!; 0:1 LD GP-REG; 0:3 END; 0:4 PAD; 0:6 LAT 7 TOT; 0:9 END; 0:10 Bad packet!",
			wantErr: "7 bytes",
		},
		"another kind": {kind: records.AuxtraceCoreSight, pieces: []records.Body{piece(t, 0, 0, "01")}, wantErr: "CoreSight"},
		"no trace":     {kind: records.AuxtraceIntelPT, wantErr: "no hardware trace"},
	} {
		all, err := list(t, build(t, c.kind, c.pieces...))
		var lines []string
		for _, p := range all {
			lines = append(lines, fmt.Sprintf("%d:%d %s", p.Idx, p.Offset, p.Text))
		}
		if got := strings.Join(lines, "; "); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
		if (err == nil) != (c.wantErr == "") || !strings.Contains(fmt.Sprint(err), c.wantErr) {
			t.Errorf("%s: error %v, want %q", name, err, c.wantErr)
		}
	}
}

var dumpedPacket = regexp.MustCompile(`^\.  ([0-9a-f]{8}): ((?: [0-9a-f]{2})+) +(\S.*)`)

// compareWithPerf holds offsets, bytes and words equal to those of perf report -D.
func compareWithPerf(t *testing.T, path string) {
	t.Helper()
	all, err := list(t, path)
	if !errors.Is(err, header.ErrCorrupt) { // perf shows bad bytes too
		check(t, err)
	}

	var want []string
	inTrace := false
	for line := range strings.Lines(testenv.Output(t, testenv.Perf(t, "7.3", "report", "-D", "-i", path))) {
		if strings.HasPrefix(line, ". ... ") {
			inTrace = strings.Contains(line, " data: size")
		}
		if m := dumpedPacket.FindStringSubmatch(line); m != nil && inTrace {
			want = append(want, m[1]+" "+strings.ReplaceAll(m[2], " ", "")+" "+strings.TrimSpace(m[3]))
		}
	}
	if len(all) != len(want) || len(all) == 0 {
		t.Errorf("%d packets, and perf has %d", len(all), len(want))
	}

	var pieceStart uint64 // perf counts from there
	for i, p := range all[:min(len(all), len(want))] {
		if strings.HasPrefix(want[i], "00000000 ") {
			pieceStart = p.Offset
		}
		got := fmt.Sprintf("%08x %s %s", p.Offset-pieceStart, p.Bytes, p.Text)
		if got != want[i] || !strings.HasPrefix(p.Text, p.Name) {
			t.Fatalf("packet %d, %s:\n got %s\nwant %s", i, p.Name, got, want[i])
		}
	}
}

func TestRecordedPTEqualsPerfs(t *testing.T) {
	compareWithPerf(t, testenv.Public(t, "quipper/perf.data.intel_pt-4.14"))
}

func TestEachPTPacketEqualsPerfs(t *testing.T) {
	// Each x stands for a random byte.
	forms := []string{
		"02820282028202820282028202820282", "0223", "00", "06", "fe", "02a3xxxxxx", "0d", "2dxx", "51xxxx", "61xxxxxx",
		"9dxxxxxx", "cdxxxxxxxx", "9900", "9905", "9902", "9921", "9922", "0243xxxxxx", "02c8xxxxx", "19xxxxxxx",
		"0273xxxxx", "59x", "fb", "ffff10", "0203xx", "02f3", "0283", "02c388xxxxxxxx", "0212xxxx", "02b2xxxxxxxx",
		"0262", "02e2", "02c2xxxxxxxx", "0222xx", "02a2xxxxx", "026381 0cxxxx 59x 14xxxx 0233", "026302 fcxxxxxxxx 02b3",
		"0213xx", "0253xxxxxxxxx",
	}
	random := rand.New(rand.NewPCG(1, 2))
	text := regexp.MustCompile("x").ReplaceAllStringFunc(strings.Join(slices.Repeat(forms, 20), ""), func(string) string {
		return fmt.Sprintf("%02x", random.IntN(256))
	})
	compareWithPerf(t, build(t, records.AuxtraceIntelPT, piece(t, 0, 0, text)))
}

func TestEachSPEPacketEqualsPerfs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	trace := []byte{0xff}
	for kind := spe.PacketPad; kind <= spe.PacketCounter; kind++ {
		for index := range uint8(10) {
			payload := random.Uint64() >> (1 + 6*index)
			if kind == spe.PacketOperation {
				payload = 1 // the other subclasses follow
			}
			trace = spe.Packet{Kind: kind, Index: index, Payload: payload}.Append(trace)
		}
	}
	for class := range uint8(3) {
		for subclass := range uint64(256) {
			reserved := class == 0 && subclass >= 8 && subclass&9 != 8 // perf prints no words for these
			if !reserved {
				trace = spe.Packet{Kind: spe.PacketOperation, Index: class, Payload: subclass}.Append(trace)
			}
		}
	}
	compareWithPerf(t, build(t, records.AuxtraceArmSPE, &records.Auxtrace{CPU: -1, Data: trace}))
}
