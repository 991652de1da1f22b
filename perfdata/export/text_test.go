package export_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

// writeRecording returns the path of a recording with the given events and records.
func writeRecording(t *testing.T, events []header.Event, bodies ...records.Body) string {
	t.Helper()
	data, err := writer.Marshal(perfdata.Meta{Events: events}, nil, bodies...)
	check(t, err)

	path := filepath.Join(t.TempDir(), "perf.data")
	check(t, os.WriteFile(path, data, 0o600))
	return path
}

func textOf(t *testing.T, path string) string {
	t.Helper()
	var out strings.Builder
	s, opts := open(t, path, export.Options{})
	check(t, export.Text(&out, s, opts))
	return out.String()
}

func TestTextLayout(t *testing.T) {
	const basic = header.SampleIP | header.SampleTID | header.SamplePeriod
	const timed = basic | header.SampleTime | header.SampleCPU

	for name, c := range map[string]struct {
		sampleType header.SampleType
		sample     records.Sample // what it has besides the basic fields
		want       string
		likePerf   bool // perf script prints the same words
	}{
		"one line": {
			sampleType: timed,
			sample:     records.Sample{CPU: 3, Time: 12_000_345_678},
			want:       "             app       8 [003]    12.000345:     250000 cycles:           400100 [unknown] (/bin/app)\n",
			likePerf:   true,
		},
		"without time and CPU": {
			sampleType: basic,
			want:       "             app       8     250000 cycles:           400100 [unknown] (/bin/app)\n",
			likePerf:   true,
		},
		"with a callchain": {
			sampleType: timed | header.SampleCallchain,
			sample: records.Sample{
				CPU:       3,
				Time:      12_000_345_678,
				Callchain: records.Callchain{uint64(records.ContextUser), 0x400100, 0x77},
			},
			want: "app       8 [003]    12.000345:     250000 cycles:\n" +
				"\t          400100 [unknown] (/bin/app)\n" +
				"\t              77 [unknown] ([unknown])\n" +
				"\n",
			likePerf: true,
		},
		"with details": {
			sampleType: basic | header.SampleAddr | header.SampleWeight,
			sample:     records.Sample{Addr: 0xbeef, Weight: 31},
			want:       "             app       8     250000 cycles:           400100 [unknown] (/bin/app) addr=0xbeef weight=31\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			sample := c.sample
			sample.Misc = records.ModeUser
			sample.PID = 7
			sample.TID = 8
			sample.IP = 0x400100
			sample.Period = 250000

			// The map's offset equals its address, since perf prints a callchain as offsets in files.
			path := writeRecording(t,
				[]header.Event{{Name: "cycles", Attr: header.Attr{SampleType: c.sampleType, SamplePeriod: 1}}},
				&records.Comm{PID: 7, TID: 8, Comm: []byte("app")},
				&records.Mmap{
					Misc: records.ModeUser, PID: 7, TID: 8,
					Addr: 0x400000, Len: 0x1000, Pgoff: 0x400000, Filename: []byte("/bin/app"),
				},
				&sample,
			)
			equal(t, "text", textOf(t, path), c.want)

			if c.likePerf {
				t.Run("perf", func(t *testing.T) {
					script := testenv.Output(t, testenv.Perf(t, "6.12", "script", "-i", path))
					equal(t, "words", strings.Fields(script), strings.Fields(c.want))
				})
			}
		})
	}
}

func TestTextHasSymbolsWithOffsets(t *testing.T) {
	path := fixture{events: []string{"cycles"}, samples: []sample{at(0, 5, "main", "work")}}.write(t)
	equal(t, "text", textOf(t, path), "app       8     0.000001:          5 cycles:\n"+
		"\t        10000008 work+0x8 (/tmp/perf-7.map)\n"+
		"\t        10000048 main+0x8 (/tmp/perf-7.map)\n"+
		"\n")
}

func TestTextHasTracepointFieldsInPlaceOfTheIP(t *testing.T) {
	contains(t, textOf(t, testenv.Own(t, "6.1-tracepoint.data")), " 1 sched:sched_process_exec: filename=./workload pid=")
}

func TestEventsOfOneNameStayApart(t *testing.T) {
	path := fixture{events: []string{"cycles", "cycles"}, samples: []sample{at(0, 5, "f"), at(1, 6, "f")}}.write(t)

	var types []string
	for _, sampleType := range collect(t, path, export.Options{}).Pprof().SampleType {
		types = append(types, sampleType.Type)
	}
	equal(t, "pprof", types, []string{"samples", "cycles", "cycles#2_samples", "cycles#2"})

	var table strings.Builder
	s, opts := open(t, path, export.Options{})
	check(t, export.Parquet(&table, s, opts))
	equal(t, "Parquet", parquetTotals(t, []byte(table.String())), map[string]total{
		"cycles":   {Samples: 1, Period: 5},
		"cycles#2": {Samples: 1, Period: 6},
	})
}

func TestEachSampleHasItsOwnThreadAndPeriodAmongMany(t *testing.T) {
	const fields = header.SampleIP | header.SampleTID | header.SampleCPU | header.SamplePeriod
	events := []header.Event{{Name: "cycles", Attr: header.Attr{SampleType: fields}}}

	// Of three samples in a row, the second differs in its period, and the third in its process and CPU.
	var samples []records.Body
	var wantText, wantJSON []string
	for i := range int32(3000) {
		s := &records.Sample{PID: 1 + i%3/2, TID: 10 + i/3, CPU: 256 * (i % 3 / 2), Period: uint64(1 + min(i%3, 1))}
		samples = append(samples, s)
		wantText = append(wantText, fmt.Sprintf(":%d %7[1]d [%03d] %10d cycles:", s.TID, s.CPU, s.Period))
		wantJSON = append(wantJSON, fmt.Sprintf(`"comm":":%d","pid":%d,"tid":%[1]d,"cpu":%[3]d,`, s.TID, s.PID, s.CPU))
	}
	path := writeRecording(t, events, samples...)

	var objects strings.Builder
	s, opts := open(t, path, export.Options{})
	check(t, export.JSON(&objects, s, opts))

	textLines := strings.Split(textOf(t, path), "\n")
	jsonLines := strings.Split(objects.String(), "\n")
	for i := range samples {
		contains(t, textLines[i], wantText[i])
		contains(t, jsonLines[i], wantJSON[i])
	}
}

// offCPUProfile is that of a recording of perf record --off-cpu, with one wait of 9 ns.
func offCPUProfile(t *testing.T) *export.Profile {
	t.Helper()

	const fields = header.SampleIdentifier | header.SampleIP | header.SampleTime | header.SamplePeriod
	events := []header.Event{
		{Name: "cpu-clock", IDs: []uint64{1}, Attr: header.Attr{Type: header.TypeSoftware, SampleType: fields}},
		{Name: "offcpu-time", IDs: []uint64{2}, Attr: header.Attr{Type: header.TypeSoftware, Config: 10, SampleType: fields}},
	}
	path := writeRecording(t, events,
		&records.Sample{Time: 1000, Period: 1},
		&records.Sample{Time: 4000, Period: 1},
		&records.Sample{Event: 1, Time: 0xffffffff00000000, Period: 9},
	)

	return collect(t, path, export.Options{})
}

func TestOffCPUSamplesAddNoDuration(t *testing.T) {
	profile := offCPUProfile(t)
	equal(t, "events", profile.Events(), []string{"cpu-clock", "offcpu-time"})
	equal(t, "duration", profile.Pprof().DurationNanos, 3000)
}

func TestOffCPUTimeCountsNanoseconds(t *testing.T) {
	collected := offCPUProfile(t)

	renaming, err := export.NewBuilder(nil, nil)
	check(t, err)
	for stack := range collected.Stacks() {
		stack.Event += " of the server"
		renaming.AddStack(stack)
	}

	profiles := map[string]*export.Profile{
		"collected": collected,
		"merged":    export.Merge(collected, collected),
		"renamed":   renaming.Profile(),
	}
	for name, profile := range profiles {
		var units []string
		for _, valueType := range profile.Pprof().SampleType {
			units = append(units, valueType.Unit)
		}
		equal(t, name, units, []string{"count", "nanoseconds", "count", "nanoseconds"})
	}

	var page strings.Builder
	check(t, collected.WriteFlameGraph(&page))
	contains(t, page.String(), `"name":"offcpu-time","unit":"nanoseconds"`)
}

func TestTextPrintsTracepointsByTheirFormat(t *testing.T) {
	contains(t, textOf(t, testenv.Own(t, "7.3-tracepoint.data")), " prev_state=S ==> next_comm=")
}
