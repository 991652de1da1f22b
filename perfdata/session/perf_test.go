package session_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

func TestFreshRecordingsEqualPerfScript(t *testing.T) {
	testenv.Perf(t, "7.3")
	gcc, dir := testenv.Tool(t, "gcc"), t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	for _, args := range [][]string{
		{gcc, "-shared", "-fPIC", "-o", in("libwork.so"), "testdata/lib.c"},
		{gcc, "-pie", "-fPIE", "-pthread", "-o", in("pie"), "testdata/main.c", in("libwork.so")},
		{testenv.Tool(t, "g++"), "-no-pie", "-o", in("names"), "testdata/names.cc"},
		{"go", "build", "-buildvcs=false", "-o", in("gowork"), "./testdata/gowork"},
		{"go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", in("stripped"), "./testdata/gowork"},
	} {
		testenv.Output(t, exec.Command(args[0], args[1:]...))
	}
	for _, c := range []struct {
		name, options string
		command       []string
		symbol        string // some frame must have it
		differences   []difference
	}{
		{"pipeline", "-e cpu-clock -g", []string{"sh", "-c", "for i in 1 2 3; do seq 60000 | sort -r | gzip | wc -c; done"}, "do_syscall_64", nil},
		{"pie", "-e cpu-clock -g", []string{in("pie")}, "hidden", nil},
		{"build ids in the header", "-e cpu-clock --no-buildid-mmap", []string{in("pie")}, "hidden", []difference{namedWherePerfIsNot("[vdso]")}},
		{"c++", "-e cpu-clock -g", []string{in("names")}, "shapes::(anonymous namespace)::spin()", nil},
		{"go", "-e cpu-clock -g", []string{in("gowork")}, "main.(*list).add", nil},
		{"stripped go", "-e cpu-clock -g", []string{in("stripped")}, "main.(*list).add", []difference{namedWherePerfIsNot(in("stripped"))}},
		{"inherited group", "-e {cpu-clock,page-faults}:S -g", []string{in("pie")}, "hidden", nil},
		{"deferred", "-e cpu-clock --call-graph fp,defer", []string{in("pie")}, "hidden", nil},
		{"tracepoints", "-e sched:sched_switch -e sched:sched_process_exit -c 1 -g", []string{in("pie")}, "__schedule", nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(t.TempDir(), "perf.data")
			testenv.Output(t, testenv.Perf(t, "7.3", slices.Concat([]string{"record", "-N", "-o", path}, strings.Fields(c.options), c.command)...))
			f := open(t, path)
			perf, err := perfRows(t, "7.3", path, f.Meta().Events)
			if err != nil {
				t.Fatal(err)
			}
			own := ownRows(t, f, true)
			if !slices.ContainsFunc(own, func(r row) bool {
				return r.at.symbol == c.symbol || slices.ContainsFunc(r.stack, func(p place) bool { return p.symbol == c.symbol })
			}) {
				t.Errorf("no frame of %d samples is in %s", len(own), c.symbol)
			}
			compare(t, own, perf, append(c.differences, cookiesAreNotFrames(f), strayMarkersCostNoFrames)...)
		})
	}
}

// perf prints the cookie as a frame when a sample comes after its deferred chain, or has none.
func cookiesAreNotFrames(f *perfdata.File) difference {
	cookies := map[string]bool{}
	for r := f.Records(perfdata.FileOrder); r.Next(); { // the session reports damage
		var s records.Sample
		if rec := r.Record(); rec.Type() == records.TypeSample && s.Decode(rec) == nil {
			if cookie, ok := s.Callchain.Cookie(); ok {
				cookies[fmt.Sprintf("%x", cookie)] = true
			}
		}
	}
	return func(own, perf *row) {
		if n := len(perf.stack) - 1; cookies[perf.outermost] {
			own.stack, perf.stack = own.stack[:min(n, len(own.stack))], perf.stack[:n]
		}
	}
}

// perf discards a whole callchain that has a marker it does not know.
func strayMarkersCostNoFrames(own, perf *row) {
	if own.strayMarker && len(perf.stack) == 0 {
		own.stack = nil
	}
}

// perf does not read Go's pclntab, and finds a vdso that the header lists only in its cache.
func namedWherePerfIsNot(dso string) difference {
	return eachPlace(func(own, perf *place) {
		if *perf == (place{unknown, dso}) {
			own.symbol = unknown
		}
	})
}

// misreadByPerf says why perf script is no reference for a recording.
var misreadByPerf = map[string]string{
	"built-big-endian-pipe.data":            "it exchanges pid and tid",
	"built-simd.data":                       "it does not know the SIMD registers",
	"quipper/perf.data.piped.intel_pt-4.14": "it fails on a stored pipe with hardware trace",
}

// perf script forgets a thread at its EXIT. perf report, which a session follows here, does not.
func exitedThreadsKeepNameAndMaps(own, perf *row) {
	if !own.afterExit || !strings.HasPrefix(perf.comm, ":") {
		return
	}
	own.comm = perf.comm
	eachPlace(func(own, perf *place) {
		if perf.dso == unknown {
			*own = *perf
		}
	})(own, perf)
}

func TestStoredRecordingsEqualPerfScript(t *testing.T) {
	testenv.Perf(t, "7.3")
	for _, r := range testenv.Recordings(t) {
		if !r.Whole || r.Samples == 0 || strings.Contains(r.Name, "/") && !strings.HasPrefix(r.Name, "quipper/") {
			continue
		}
		if _, ok := misreadByPerf[r.Name]; ok {
			continue
		}
		t.Run(r.Name, func(t *testing.T) {
			t.Parallel()
			f := open(t, r.Path)
			perf, err := perfRows(t, "7.3", r.Path, f.Meta().Events)
			if err != nil {
				perf, err = perfRows(t, "6.12", r.Path, f.Meta().Events)
			}
			if err != nil {
				t.Fatalf("no perf reads it: %v", err)
			}
			differences := []difference{withoutSymbols, exitedThreadsKeepNameAndMaps}
			if strings.Contains(r.Name, "piped") {
				differences = append(differences, recordedEventNames)
			}
			if strings.Contains(r.Name, "dwarf") {
				differences = append(differences, userStacksAreNotUnwound)
			}
			compare(t, ownRows(t, f, false), perf, differences...)
		})
	}
}

// perf ignores the event names that a pipe from perf 3.x or 4.x holds, and makes some up from the attrs.
func recordedEventNames(own, perf *row) {
	if strings.TrimSuffix(strings.TrimSuffix(perf.event, "H"), ":") == own.event || strings.HasPrefix(perf.event, "raw 0x") {
		perf.event = own.event
	}
}

func userStacksAreNotUnwound(own, perf *row) {
	perf.stack = perf.stack[:min(len(own.stack), len(perf.stack))]
}
