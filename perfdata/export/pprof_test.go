package export_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/pprof/profile"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/records"
)

func parsePprof(t *testing.T, p *export.Profile) *profile.Profile {
	var out bytes.Buffer
	check(t, p.WritePprof(&out))
	parsed, err := profile.Parse(&out)
	check(t, err)
	return parsed
}

func TestPprofUnits(t *testing.T) {
	// record.sh made it with -e cpu-clock -c 1000000 -e page-faults/period=4/.
	p := parsePprof(t, collect(t, testenv.Own(t, "6.1-two-events.data"), export.Options{}))
	var types []string
	for _, v := range append(p.SampleType, p.PeriodType) {
		types = append(types, v.Type+" "+v.Unit)
	}
	equal(t, "types", types, []string{
		"samples count", "cpu-clock nanoseconds", "page-faults/period=4/_samples count", "page-faults/period=4/ count", "cpu-clock nanoseconds",
	})
	equal(t, "period", p.Period, 1000000)
	equal(t, "default", p.DefaultSampleType, "cpu-clock")
}

func TestPprofLabels(t *testing.T) {
	path := fixture{events: []string{"cycles"}, samples: []sample{at(0, 1, "f")}}.write(t)
	s := parsePprof(t, collect(t, path, export.Options{Threads: true})).Sample[0]
	equal(t, "labels", fmt.Sprint(s.Label, s.NumLabel), "map[comm:[app]] map[pid:[7] tid:[8]]")
	s = parsePprof(t, collect(t, path, export.Options{})).Sample[0]
	equal(t, "labels that were not asked for", len(s.Label)+len(s.NumLabel), 0)
}

func TestPprofLabelsTheIdleTask(t *testing.T) {
	idle := 0
	for _, s := range parsePprof(t, collect(t, testenv.Public(t, "quipper/perf.data.callgraph-3.8"), export.Options{Threads: true})).Sample {
		if s.Label["comm"][0] == "swapper" {
			idle++
			equal(t, "pid", s.NumLabel["pid"], []int64{0})
		}
	}
	if idle == 0 {
		t.Error("no samples of the idle task")
	}
}

// Other readers of protocol buffers refuse a whole message for one bad string.
func TestPprofStringsAreUTF8(t *testing.T) {
	path := fixture{comm: "c\xff", events: []string{"e\xff"}, samples: []sample{at(0, 1, "k:f\xff")}}.write(t)
	if text := parsePprof(t, collect(t, path, export.Options{Threads: true})).String(); !utf8.ValidString(text) || !strings.Contains(text, "f\ufffd") {
		t.Errorf("got %q", text)
	}
}

func TestTheMainBinaryMayHaveDotSoInItsPath(t *testing.T) {
	const fields = header.SampleIP | header.SampleTID | header.SamplePeriod
	events := []header.Event{{Name: "cycles", Attr: header.Attr{SampleType: fields}}}

	for _, program := range []string{"/home/j.so/app", "/bin/sat.solver"} {
		var bodies []records.Body
		for i, file := range []string{"/lib/libc.so.6", "/lib/libm.so (deleted)", program} {
			start := uint64(i+1) << 20
			bodies = append(bodies,
				&records.Mmap{Misc: records.ModeUser, PID: 7, TID: 7, Addr: start, Len: 4096, Filename: []byte(file)},
				&records.Sample{Misc: records.ModeUser, PID: 7, TID: 7, IP: start, Period: 1},
			)
		}

		converted := collect(t, writeRecording(t, events, bodies...), export.Options{}).Pprof()
		equal(t, "main binary", converted.Mapping[0].File, program)
	}
}

func TestGoProgramProfile(t *testing.T) {
	t.Parallel()
	const buildID = "00112233445566778899aabbccddeeff01234567"
	testenv.Perf(t, "6.12") // skip before the build
	dir := t.TempDir()
	source, err := os.ReadFile("testdata/hot.go")
	check(t, err)
	check(t, os.WriteFile(filepath.Join(dir, "hot.go"), source, 0o600))
	run(t, dir, "go", "build", "-ldflags=-B=0x"+buildID, "-o", "hot", "hot.go")
	perfdump(t, 0, "export", record(t, "6.12", dir, "-e", "cpu-clock", "-F", "2000", "./hot"), "-o", filepath.Join(dir, "cpu.pprof"))
	check(t, os.Remove(filepath.Join(dir, "hot")))

	data, err := os.ReadFile(filepath.Join(dir, "cpu.pprof"))
	check(t, err)
	p, err := profile.ParseData(data)
	check(t, err)
	equal(t, "main binary", filepath.Base(p.Mapping[0].File)+" "+p.Mapping[0].BuildID, "hot "+buildID)
	equal(t, "period", p.Period, 500000)
	stacks := ""
	for _, s := range p.Sample {
		for _, loc := range s.Location {
			for _, l := range loc.Line {
				stacks += fmt.Sprintf("%s@%d %s:%d;", l.Function.Name, l.Function.StartLine, filepath.Base(l.Function.Filename), l.Line)
			}
		}
		stacks += "\n"
	}
	contains(t, stacks, "main.step@6 hot.go:7;main.mix@11 hot.go:14;main.main@19 hot.go:22;runtime.main@")
	contains(t, run(t, dir, "go", "tool", "pprof", "-top", "-lines", "cpu.pprof"), "Build ID: "+buildID, "Type: cpu-clock", "hot.go:7 (inline)")

	// go build -pgo gives the compiler this flag for every package, and so would compile the runtime again.
	build := func(profile string) string {
		flags := "-gcflags=-m -d=pgodebug=1 -pgoprofile=" + profile
		cmd := exec.CommandContext(t.Context(), "go", "build", flags, "-o", os.DevNull, "hot.go")
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return string(out)
	}
	const inlined = "hot.go:22:10: inlining call to mix"
	if strings.Contains(build(""), inlined) {
		t.Error("mix is inlined even without a profile")
	}
	contains(t, build(filepath.Join(dir, "cpu.pprof")), inlined, "hot-budget check allows inlining for call main.mix")
}

func TestPprofRunsPerfToProfile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if runtime.GOOS == "windows" {
		t.Skip("a link needs a privilege there")
	}
	check(t, os.Symlink(perfdumpPath(t), filepath.Join(dir, "perf_to_profile")))
	compared := 0
	for _, r := range testenv.Recordings(t) {
		if r.Name != "6.1-callchain.data" && r.Name != "6.12-pipe.data" && r.Name != "7.3-zstd.data" {
			continue
		}
		cmd := exec.CommandContext(t.Context(), "go", "tool", "pprof", "-top", "-sample_index=samples", r.Path)
		cmd.Env = append(os.Environ(), "PATH="+dir+string(os.PathListSeparator)+os.Getenv("PATH"), "PPROF_TMPDIR="+dir)
		equal(t, r.Name, regexp.MustCompile(`of \d+ total`).FindString(testenv.Output(t, cmd)), fmt.Sprintf("of %d total", r.Samples))
		compared++
	}
	equal(t, "recordings", compared, 3)

	out := filepath.Join(dir, "kept")
	check(t, os.WriteFile(out, []byte("old"), 0o600))
	for _, args := range [][]string{{"-i", testenv.Own(t, "6.1-small.data")}, {"-f", "-i", filepath.Join(dir, "missing")}} {
		err := exec.CommandContext(t.Context(), filepath.Join(dir, "perf_to_profile"), append(args, "-o", out)...).Run()
		if data, _ := os.ReadFile(out); err == nil || string(data) != "old" {
			t.Errorf("%q: error %v, and OUT holds %q", args, err, data)
		}
	}
}
