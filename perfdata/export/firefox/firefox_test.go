package firefox_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/perfdata/export/firefox"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

// The events of a scenario.
const (
	clock = iota
	cycles
)

// The functions of a scenario.
const (
	userStart = 0x10000
	inMain    = userStart + 0x08
	inWork    = userStart + 0x48
	inKernel  = 0xffffffffc0000008
)

const milli = 1_000_000

func at(pid, tid int32, ms uint64) records.SampleID {
	return records.SampleID{PID: pid, TID: tid, Time: ms * milli}
}

// sample has a user stack, innermost first.
func sample(event int, id records.SampleID, period uint64, stack ...uint64) *records.Sample {
	return &records.Sample{
		Misc: records.ModeUser, Event: event, PID: id.PID, TID: id.TID, Time: id.Time, Period: period,
		IP: stack[0], Callchain: append([]uint64{uint64(records.ContextUser)}, stack...),
	}
}

// scenario converts a recording of the process 7, which is named app and was running before.
func scenario(t *testing.T, event string, bodies ...records.Body) *profile {
	t.Helper()
	attr := header.Attr{
		SamplePeriod: 1,
		Flags:        header.FlagSampleIDAll,
		SampleType: header.SampleIdentifier | header.SampleIP | header.SampleTID |
			header.SampleTime | header.SamplePeriod | header.SampleCallchain,
	}
	events := []header.Event{{Name: "cpu-clock", IDs: []uint64{1}, Attr: attr}, {Name: "cycles", IDs: []uint64{2}, Attr: attr}}
	events[clock].Attr.Type = header.TypeSoftware

	prelude := []records.Body{
		&records.Comm{PID: 7, TID: 7, Comm: []byte("app"), SampleID: at(7, 7, 0)},
		&records.Mmap{Misc: records.ModeUser, PID: 7, TID: 7, Addr: userStart, Len: userStart, Filename: []byte("//anon")},
		&records.Ksymbol{Addr: inKernel - 8, Len: 64, KsymType: 1, Name: []byte("probe")},
	}
	data, err := writer.Marshal(perfdata.Meta{Events: events}, nil, append(prelude, bodies...)...)
	check(t, err)

	dir := t.TempDir()
	check(t, os.Mkdir(filepath.Join(dir, "tmp"), 0o700))
	check(t, os.WriteFile(filepath.Join(dir, "tmp", "perf-7.map"), []byte("10000 40 main\n10040 40 \"work\"\n"), 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "perf.data"), data, 0o600))

	s := open(t, filepath.Join(dir, "perf.data"))
	names := symbolize.New(s, &symbolize.Options{Symfs: dir, BuildIDCache: dir, Kallsyms: os.DevNull})
	defer names.Close()
	return convert(t, s, &export.Options{Event: event, Symbolizer: names})
}

func (p *profile) samples() []string {
	var lines []string
	for _, th := range p.Threads {
		time := 0.0
		for row := range th.Samples.length() {
			time += th.Samples.at("timeDeltas", row).(float64)
			stack := p.stack(&th, th.Samples.index("stack", row))
			weight := fmt.Sprint(th.Samples.at("weight", row), " ", th.Samples["weightType"])
			lines = append(lines, fmt.Sprintf("%s at %v: %s %s", th.Name, time, stack, weight))
		}
	}
	return lines
}

func (p *profile) markers() []string {
	var lines []string
	for _, th := range p.Threads {
		m := th.Markers
		for row := range m.length() {
			name := p.Shared.StringArray[m.index("name", row)]
			lines = append(lines, fmt.Sprintf("%s %v %v %v", name, m.at("startTime", row), m.at("endTime", row), m.at("data", row)))
		}
	}
	return lines
}

func TestEventsKeepTheirOwnTracksAndWeights(t *testing.T) {
	kernel := sample(cycles, at(7, 7, 12), 900, inWork, inMain)
	kernel.Callchain = append([]uint64{uint64(records.ContextKernel), inKernel}, kernel.Callchain...)
	bodies := []records.Body{sample(clock, at(7, 7, 10), 250_000, inWork, inMain), kernel, sample(cycles, at(7, 7, 15), 7, inMain)}

	equal(t, "all events", scenario(t, "", bodies...).samples(), []string{
		`app (cpu-clock) at 0: main;"work" 0.25 tracing-ms`,
		`app (cycles) at 2: main;"work";k:probe 900 samples`,
		`app (cycles) at 5: main 7 samples`,
	})
	equal(t, "one event", scenario(t, "cpu-clock", bodies...).samples(), []string{`app at 0: main;"work" 0.25 tracing-ms`})
}

func TestLateSamplesTakeTheirPlace(t *testing.T) {
	p := scenario(t, "",
		sample(cycles, at(7, 7, 20), 1, inMain), &records.FinishedRound{},
		sample(cycles, at(7, 7, 30), 2, inMain), &records.FinishedRound{}, &records.FinishedRound{},
		sample(cycles, at(7, 7, 10), 3, inMain))
	equal(t, "samples", p.samples(), []string{"app at 0: main 3 samples", "app at 10: main 1 samples", "app at 20: main 2 samples"})
}

func TestSamplesWithoutTimesAreSpacedEvenly(t *testing.T) {
	p := scenario(t, "", sample(cycles, at(7, 7, 0), 1, inMain), sample(cycles, at(7, 7, 0), 2, inMain))
	equal(t, "samples", p.samples(), []string{"app at 1: main 1 samples", "app at 2: main 2 samples"})
}

func TestAReusedIDIsAnotherProcessWithItsOwnLifetime(t *testing.T) {
	p := scenario(t, "",
		sample(cycles, at(7, 7, 10), 1, inMain),
		&records.Fork{PID: 9, TID: 9, PPID: 7, PTID: 7, SampleID: at(7, 7, 11)},
		&records.Comm{Misc: records.MiscCommExec, PID: 9, TID: 9, Comm: []byte("cc"), SampleID: at(9, 9, 12)},
		&records.Exit{PID: 9, TID: 9, SampleID: at(9, 9, 13)},
		&records.Fork{PID: 9, TID: 9, PPID: 7, PTID: 7, SampleID: at(7, 7, 14)})

	var got []string
	for _, th := range p.Threads {
		line := fmt.Sprintf("%s/%s %s/%s from %v/%v", th.PID, th.TID, th.ProcessName, th.Name, th.ProcessStartupTime, th.RegisterTime)
		if th.UnregisterTime != nil {
			line += fmt.Sprintf(" to %v/%v", *th.ProcessShutdownTime, *th.UnregisterTime)
		}
		got = append(got, line)
	}
	equal(t, "threads", got, []string{"7/7 app/app from 0/0", "9/9 cc/cc from 1/1 to 3/3", "9.1/9.1 app/app from 4/4"})
	equal(t, "markers", p.markers(), []string{"Exec 2 <nil> map[from:app to:cc type:PerfRename]"})
}

func TestSwitchesAndLossesAreMarkers(t *testing.T) {
	p := scenario(t, "",
		&records.Switch{Misc: records.MiscSwitchOut, SampleID: at(7, 7, 10)},
		&records.Switch{SampleID: at(7, 7, 30)},
		&records.Switch{Misc: records.MiscSwitchOut | records.MiscSwitchPreempt, SampleID: at(7, 7, 31)},
		&records.Switch{SampleID: at(7, 7, 33)},
		&records.Lost{ID: 1, Lost: 5, SampleID: at(7, 7, 34)},
		&records.Switch{SampleID: at(7, 7, 40)})

	equal(t, "markers", p.markers(), []string{
		"Blocked 0 20 map[type:PerfSwitch]",
		"Running 20 21 map[type:PerfSwitch]",
		"Preempted 21 23 map[type:PerfSwitch]",
		"Running (end unknown) 23 <nil> map[type:PerfSwitch]",
		"Lost records 24 <nil> map[count:5 type:PerfLoss]",
		"Running (end unknown) 30 <nil> map[type:PerfSwitch]",
	})
}

func TestASelectionLeavesOutOtherThreadsAndTimes(t *testing.T) {
	path := testenv.Own(t, "6.12-switch.data")
	selected := func(selection *session.Selection) *profile {
		f, err := perfdata.Open(path, nil)
		check(t, err)
		defer f.Close()
		s := session.New(f, &session.Options{Selection: selection})
		defer s.Close()
		return convert(t, s, nil)
	}

	const worker = 22863 // the second of the recording's three threads
	var tracks []string
	for _, th := range selected(&session.Selection{TIDs: []int32{worker}}).Threads {
		tracks = append(tracks, th.TID+" "+th.Name)
	}
	equal(t, "tracks", tracks, []string{"22863 worker"})

	const span = 10 // of about 70 ms
	window := &session.Selection{
		From: &session.Instant{NS: 30 * milli, Relative: true},
		To:   &session.Instant{NS: (30 + span) * milli, Relative: true},
	}
	for _, th := range selected(window).Threads {
		if th.Samples.length() > 0 && th.Samples.at("timeDeltas", 0).(float64) > span {
			t.Errorf("the first sample of %s is %v ms into the profile", th.TID, th.Samples.at("timeDeltas", 0))
		}
		if th.UnregisterTime != nil && *th.UnregisterTime > span {
			t.Errorf("%s ends %v ms into the profile", th.TID, *th.UnregisterTime)
		}
	}
}

func TestManyPlacesKeepTheirNamesOnAnyNumberOfCores(t *testing.T) {
	var bodies []records.Body
	var want []string
	for i := range uint64(3000) {
		// Most addresses are in no function, and each is a place of its own.
		address := userStart + i*7%3000
		name := "[unknown]"
		if address < userStart+0x80 {
			name = []string{"main", `"work"`}[(address-userStart)/0x40]
		}
		bodies = append(bodies, sample(cycles, at(7, 7, 1+i), 1, address))
		want = append(want, fmt.Sprintf("app at %d: %s 1 samples", i, name))
	}

	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, cores := range []int{1, 2, 8} {
		runtime.GOMAXPROCS(cores)
		equal(t, "samples", scenario(t, "", bodies...).samples(), want)
	}
}

func TestAProfileOfManyChunksIsWhole(t *testing.T) {
	const count = 40_000
	var bodies []records.Body
	for i := range uint64(count) {
		bodies = append(bodies, sample(cycles, at(7, 7, 1+i), i+1, inMain))
	}

	got := scenario(t, "", bodies...).samples()
	equal(t, "samples", len(got), count)
	equal(t, "the last", got[count-1], "app at 39999: main 40000 samples")
}

func TestAFailedWriteIsAnError(t *testing.T) {
	path := testenv.Own(t, "6.1-callchain.data")
	r, w := io.Pipe()
	check(t, r.Close())

	if err := firefox.Write(w, open(t, path), nil); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}
