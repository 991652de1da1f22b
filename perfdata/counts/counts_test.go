package counts_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/counts"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

func load(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// read returns a line for each count, which has the first fields of perf stat -x.
func read(data []byte, by counts.By) (lines []string, err error) {
	f, err := perfdata.FromBytes(data, nil)
	if err != nil {
		return nil, err
	}
	defer f.Close()

	for count, err := range counts.All(f.Records(perfdata.FileOrder), by) {
		if err != nil {
			return lines, err
		}
		lines = append(lines, asPerf(count, by))
	}
	return lines, nil
}

func asPerf(c counts.Count, by counts.By) string {
	var line string
	if by&counts.ByInterval != 0 {
		line += fmt.Sprintf("%d.%09d,", c.Time/1e9, c.Time%1e9)
	}
	if by&counts.ByCPU != 0 {
		line += fmt.Sprintf("CPU%d,", c.CPU)
	}
	if by&counts.ByThread != 0 {
		line += fmt.Sprintf("%s-%d,", c.Comm, c.TID)
	}

	switch {
	case c.Status != counts.Counted:
		line += "<" + c.Status.String() + ">"
	case c.Unit == "msec":
		line += fmt.Sprintf("%.2f", c.Value)
	default:
		line += fmt.Sprint(uint64(c.Value))
	}
	return line + "," + c.Unit + "," + c.Name
}

// expect checks that a recording reads without an error, and gives these lines in any order.
func expect(t *testing.T, data []byte, by counts.By, want ...string) {
	t.Helper()
	got, err := read(data, by)
	slices.Sort(got)
	slices.Sort(want)
	if err != nil || len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("got error %v and\n%s\nwant\n%s", err, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// build makes a recording of the events cycles and instructions, with the ids 1 and 2, on two CPUs.
func build(t testing.TB, order header.ByteOrder, pipe bool, bodies ...records.Body) []byte {
	t.Helper()
	attr := header.Attr{
		SampleType: header.SampleIdentifier,
		ReadFormat: header.ReadTotalTimeEnabled | header.ReadTotalTimeRunning,
	}
	meta := perfdata.Meta{ByteOrder: order, Events: []header.Event{
		{Name: "cycles", Attr: attr, IDs: []uint64{1}},
		{Name: "instructions", Attr: attr, IDs: []uint64{2}},
	}}
	meta.Events[1].Attr.Config = 1

	maps := []records.Body{
		&records.ThreadMap{Entries: []records.ThreadMapEntry{{PID: -1}}},
		&records.CPUMap{CPUs: records.CPUSet{List: []uint16{0, 1}}},
	}
	data, err := writer.Marshal(meta, &writer.Options{Pipe: pipe}, slices.Concat(maps, bodies)...)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func config(interval, scale uint64) *records.StatConfig {
	const aggregateAll = 1
	return &records.StatConfig{Entries: []records.StatConfigEntry{
		{Tag: 0, Val: aggregateAll}, {Tag: 1, Val: interval}, {Tag: 2, Val: scale},
	}}
}

func stat(id uint64, cpu int32, value, enabled, running uint64) *records.Stat {
	return &records.Stat{ID: id, CPU: cpu, Val: value, Enabled: enabled, Running: running}
}

// unevenTurns has cycles that ran for 30% on one CPU and 50% on the other, and instructions that had no turn.
func unevenTurns(scale uint64) []records.Body {
	return []records.Body{
		config(0, scale),
		stat(1, 0, 100, 1000, 300), stat(1, 1, 4000, 1000, 500),
		stat(2, 0, 0, 1000, 0), stat(2, 1, 0, 1000, 0),
		&records.StatRound{Kind: 1, Time: 1000},
	}
}

func TestMultiplexedCountersAreScaledEachByItself(t *testing.T) {
	const never = "<not counted>,,instructions"
	for _, order := range []header.ByteOrder{header.LittleEndian, header.BigEndian} {
		for _, pipe := range []bool{false, true} {
			data := build(t, order, pipe, unevenTurns(1)...)
			expect(t, data, 0, "8333,,cycles", never)
			expect(t, data, counts.ByCPU, "CPU0,333,,cycles", "CPU1,8000,,cycles", "CPU0,"+never, "CPU1,"+never)
			expect(t, build(t, order, pipe, unevenTurns(0)...), 0, "4100,,cycles", never)
		}
	}
}

func TestIntervalsAreDifferencesScaledByTheirOwnTimes(t *testing.T) {
	data := build(t, header.LittleEndian, false, config(1000, 1),
		stat(1, 0, 100, 10, 10), stat(2, 0, 0, 10, 10), &records.StatRound{Time: 1e9},
		stat(1, 0, 150, 20, 15), stat(2, 0, 0, 20, 10), &records.StatRound{Time: 2e9},
		stat(1, 0, 999, 21, 16), // perf reads once more, and does not show it
	)
	expect(t, data, counts.ByInterval,
		"1.000000000,100,,cycles", "1.000000000,0,,instructions",
		"2.000000000,100,,cycles", "2.000000000,<not counted>,,instructions")
	expect(t, data, 0, "200,,cycles", "0,,instructions")
}

func TestWhatWasNotRecordedSaysHowToRecordIt(t *testing.T) {
	for _, c := range []struct {
		data   []byte
		by     counts.By
		advice string
	}{
		{load(t, testenv.Own(t, "6.1-small.data")), 0, "perf stat record -e"},
		{load(t, "testdata/7.3-threads.data"), counts.ByCPU, " -a"},
		{load(t, "testdata/7.3-threads.data"), counts.ByInterval, " -I"},
		{build(t, header.LittleEndian, false, unevenTurns(1)...), counts.ByThread, "--per-thread"},
	} {
		lines, err := read(c.data, c.by)
		if len(lines) > 0 || !errors.Is(err, counts.ErrNotRecorded) || !strings.Contains(err.Error(), c.advice) {
			t.Errorf("got %q and %v, want the advice %q", lines, err, c.advice)
		}
	}
}

func TestDamageGivesWhatWasReadableAndAnError(t *testing.T) {
	round := &records.StatRound{Kind: 1}
	for name, c := range map[string]struct {
		rest  []records.Body
		cause error
	}{
		"no round":   {nil, perfdata.ErrTruncated},
		"unknown id": {[]records.Body{stat(9, 0, 1, 1, 1), round}, perfdata.ErrCorrupt},
		"bad scale": {
			[]records.Body{&records.EventUpdate{Kind: records.UpdateScale, ID: 1, Scale: math.NaN()}, round},
			perfdata.ErrCorrupt,
		},
	} {
		bodies := append([]records.Body{config(0, 1), stat(1, 0, 7, 1, 1)}, c.rest...)
		lines, err := read(build(t, header.LittleEndian, true, bodies...), 0)
		if !errors.Is(err, c.cause) || !slices.Equal(lines, []string{"7,,cycles"}) {
			t.Errorf("%s: got %q and %v", name, lines, err)
		}
	}
}

func TestCutRecordingsNeverPassForWhole(t *testing.T) {
	data := build(t, header.LittleEndian, true, unevenTurns(1)...)
	for size := range len(data) {
		lines, err := read(data[:size], 0)
		if err == nil || strings.Contains(strings.Join(lines, " "), "not supported") {
			t.Fatalf("%d bytes give %q and %v", size, lines, err)
		}
	}
}

func TestMutatedRecordingsGiveFiniteValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	original := load(t, "testdata/7.3-threads.data")
	for range 2000 {
		data := slices.Clone(original)
		for range 3 {
			data[random.IntN(len(data))] = byte(random.Uint32())
		}
		f, err := perfdata.FromBytes(data, nil)
		if err != nil {
			continue
		}
		for count := range counts.All(f.Records(perfdata.FileOrder), counts.By(random.IntN(8))) {
			if math.IsNaN(count.Value) || math.IsInf(count.Value, 0) {
				t.Fatalf("got %+v", count)
			}
		}
		_ = f.Close()
	}
}

func TestLoopMayEndEarly(t *testing.T) {
	f, err := perfdata.Open("testdata/multiplexed.data", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()

	for _, by := range []counts.By{0, counts.ByInterval} {
		for count, err := range counts.All(f.Records(perfdata.FileOrder), by) {
			if err != nil || count.Name != "cycles" {
				t.Errorf("the first count is %+v, with error %v", count, err)
			}
			break
		}
	}
}

func TestOnlyRecordingsOfPerfStatAreTakenForThem(t *testing.T) {
	for _, recording := range testenv.Recordings(t) {
		f, err := perfdata.Open(recording.Path, nil)
		if err != nil {
			continue
		}
		if recording.Samples > 0 && counts.Recorded(f.Meta()) {
			t.Errorf("%s has samples", recording.Name)
		}
		_ = f.Close()
	}

	pipe, err := perfdata.Open("testdata/7.3-threads.data", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer pipe.Close()
	if !counts.Recorded(pipe.Meta()) {
		t.Error("a pipe of perf stat record is not recognized")
	}
}

// The records are laid out as in a pipe of perf 7.3, which reads duration_time only on the first CPU.
func TestToolEventsWithoutIDsAreToldApart(t *testing.T) {
	tool := func(config uint64) records.Body {
		return &records.Attr{Attr: header.Attr{Size: 64, Type: 0xfffffffe, Config: config}}
	}
	name := func(name string) records.Body {
		return &records.EventUpdate{Kind: records.UpdateName, Name: []byte(name)}
	}
	cpus := &records.EventUpdate{Kind: records.UpdateCPUs, CPUs: records.CPUSet{List: []uint16{0, 1}}}

	pipe := &perfdata.Layout{Header: header.File{Size: header.PipeSize}}
	data, err := writer.Marshal(perfdata.Meta{}, &writer.Options{Like: pipe},
		tool(2), tool(1), tool(3),
		cpus, name("user_time"), cpus, name("duration_time"), cpus, name("system_time"),
		config(0, 1),
		stat(0, 0, 10, 1, 1), stat(0, 1, 11, 1, 1), stat(0, 0, 20, 1, 1), stat(0, 0, 30, 1, 1), stat(0, 1, 31, 1, 1),
		&records.StatRound{Kind: 1},
	)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, data, counts.ByCPU,
		"CPU0,10,,user_time", "CPU1,11,,user_time", "CPU0,20,,duration_time", "CPU0,30,,system_time", "CPU1,31,,system_time")
}
