package inspect_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/cmd/perfdump/internal/inspect"
	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/generate"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/spe"
	"github.com/goperfdata/go-perfdata/writer"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

// repairAndCheck fails unless check finds no fault in what repair makes of a recording.
// It returns nil for a recording that has too little left to open or to repair.
func repairAndCheck(t *testing.T, damaged []byte) (*inspect.Check, *perfdata.File) {
	t.Helper()
	in, err := perfdata.FromBytes(damaged, nil)
	if err != nil {
		return nil, nil
	}
	defer in.Close()

	var repaired bytes.Buffer
	_, err = edit.Copy(in, edit.Output{Writer: &repaired}, &edit.Options{Mode: edit.FileMode}, edit.Repair{})
	if err != nil {
		if !strings.Contains(err.Error(), "nothing can be repaired") {
			t.Errorf("repair fails: %v", err)
		}
		return nil, nil
	}

	out, err := perfdata.FromBytes(repaired.Bytes(), nil)
	if err != nil {
		t.Errorf("the output does not open: %v", err)
		return nil, nil
	}
	t.Cleanup(func() { out.Close() })
	check, err := inspect.Examine(out)
	if err != nil {
		t.Fatal(err)
	}
	if len(check.Faults) > 0 {
		t.Errorf("after repair: %v", check.Faults[0].Message)
	}
	return check, out
}

// damage returns a copy of a recording that is cut, or has a few bytes changed, or both.
func damage(random *rand.Rand, sound []byte) []byte {
	b := bytes.Clone(sound)
	if random.IntN(4) == 0 {
		b = b[:1+random.IntN(len(b))]
		if random.IntN(2) == 0 {
			return b
		}
	}

	for range 1 + random.IntN(4) {
		at := random.IntN(len(b))
		if random.IntN(4) == 0 {
			at %= 512 // the header and the attrs are small, and say the most
		}
		values := []byte{0, 0xff, b[at] + 1, b[at] ^ 1<<random.IntN(8), byte(random.Uint32())}
		b[at] = values[random.IntN(len(values))]
	}
	return b
}

func repairDamagedCopies(t *testing.T, seed uint64, copies int, sound []byte) {
	t.Helper()
	repaired := 0
	for i := range uint64(copies) {
		t.Run(fmt.Sprint("copy", i), func(t *testing.T) {
			if check, _ := repairAndCheck(t, damage(rand.New(rand.NewPCG(seed, i)), sound)); check != nil {
				repaired++
			}
		})
	}
	if repaired < copies/3 {
		t.Errorf("only %d of %d copies could be repaired", repaired, copies)
	}
}

func TestCheckIsCleanAfterRepairOfGeneratedRecordings(t *testing.T) {
	containers := []writer.Options{{}, {Pipe: true}, {}, {Zstd: 1}}
	generate.Each(t, 16, func(t *testing.T, r *generate.Recording) {
		repairDamagedCopies(t, r.Seed, 20, r.Bytes(t, &containers[r.Seed%uint64(len(containers))]))
	})
}

func TestCheckIsCleanAfterRepairOfRealRecordings(t *testing.T) {
	for _, name := range []string{
		"built-spe.data", "built-big-endian-pipe.data", "built-branch-counters.data", "6.1-stat.data",
		"6.12-tracepoint-pipe.data", "6.12-mixed.data", "7.3-group-inherit.data",
	} {
		t.Run(name, func(t *testing.T) {
			sound, err := os.ReadFile(testenv.Own(t, name))
			if err != nil {
				t.Fatal(err)
			}
			repairDamagedCopies(t, 1, 50, sound)
		})
	}
}

// marshalFaulty returns a recording in which check finds a fault.
func marshalFaulty(t *testing.T, meta perfdata.Meta, bodies ...records.Body) []byte {
	t.Helper()
	b, err := writer.Marshal(meta, nil, bodies...)
	if err != nil {
		t.Fatal(err)
	}
	f, err := perfdata.FromBytes(b, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	if check, err := inspect.Examine(f); err != nil || len(check.Faults) == 0 {
		t.Fatalf("check finds no fault before the repair: %v", err)
	}
	return b
}

func eventOfType(eventType header.EventType) perfdata.Meta {
	attr := header.Attr{Type: eventType, SamplePeriod: 1, SampleType: header.SampleIP | header.SampleTID | header.SampleTime}
	return perfdata.Meta{Events: []header.Event{{Attr: attr}}}
}

func TestRepairDropsOnlyTheCorruptFilesOfStoredSymbols(t *testing.T) {
	// Field 1 of a message is the path. The second claims more bytes than it has.
	meta := eventOfType(header.TypeSoftware)
	messages := [][]byte{[]byte("\x0a\x02/a"), []byte("\x0a\x7f/b"), []byte("\x0a\x02/c")}
	if err := meta.Features.Put(&features.SimpleperfFile2{Messages: messages}); err != nil {
		t.Fatal(err)
	}

	_, out := repairAndCheck(t, marshalFaulty(t, meta, &records.Sample{Time: 1}))
	files, err := out.Meta().Features.EmbeddedFiles()
	if err != nil || len(files) != 2 || files[0].Path != "/a" || files[1].Path != "/c" {
		t.Errorf("got %v, %v", files, err)
	}
}

func TestRepairKeepsTheWholeRecordsOfSPETrace(t *testing.T) {
	const pmuType = 8
	info := (&spe.Info{Version: 1, PMUType: pmuType, PerCPUMmaps: true}).Record()
	operation := func(pc uint64) []byte { return (&spe.Record{PC: pc, Timestamp: pc}).Append(nil) }
	noPacket := []byte{0xff, 0xff}
	damaged := &records.Auxtrace{TID: -1, Data: slices.Concat(operation(0x10), noPacket, operation(0x30))}
	sound := &records.Auxtrace{Idx: 1, CPU: 1, TID: -1, Data: operation(0x20)}

	_, out := repairAndCheck(t, marshalFaulty(t, eventOfType(pmuType), info, damaged, sound))
	s := session.New(out, nil)
	defer s.Close()
	var got []uint64
	for s.Next() {
		got = append(got, s.Sample().SPE.PC)
	}
	if want := []uint64{0x10, 0x20, 0x30}; !slices.Equal(got, want) {
		t.Errorf("got samples at %#x, want %#x", got, want)
	}

	// Without an event of the unit's type, the trace stays but means nothing.
	if check, _ := repairAndCheck(t, marshalFaulty(t, eventOfType(pmuType+1), info, sound)); check.Records != 1 {
		t.Errorf("%d records are left", check.Records)
	}
}

func TestRepairMendsReadValuesOfNoEvent(t *testing.T) {
	periods := func(memberIDs ...uint64) []uint64 {
		leader := eventOfType(header.TypeSoftware).Events[0]
		leader.Group = 1
		leader.IDs = []uint64{1}
		leader.Attr.SampleType |= header.SampleID | header.SampleRead
		leader.Attr.ReadFormat = header.ReadGroup | header.ReadID
		member := leader
		member.IDs = memberIDs

		const stray = 99
		sample := func(time uint64, values ...records.Count) records.Body {
			return &records.Sample{ID: 1, Time: time, Read: records.Counts{Values: values}}
		}
		_, out := repairAndCheck(t, marshalFaulty(t, perfdata.Meta{Events: []header.Event{leader, member}},
			sample(1, records.Count{ID: 1, Value: 10}, records.Count{ID: stray, Value: 300}),
			sample(2, records.Count{ID: 1, Value: 30}, records.Count{ID: 2, Value: 700})))

		s := session.New(out, nil)
		defer s.Close()
		var all []uint64
		for s.Next() {
			all = append(all, s.Sample().Period)
		}
		return all
	}

	if got, want := periods(2), []uint64{10, 300, 20, 400}; !slices.Equal(got, want) {
		t.Errorf("with one id: got %v, want %v", got, want)
	}
	if got, want := periods(2, 3), []uint64{10, 20, 700}; !slices.Equal(got, want) {
		t.Errorf("with two ids: got %v, want %v", got, want)
	}
}
