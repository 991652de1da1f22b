package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

// A site is a folder in which a test runs shell commands. It is also their home.
type site struct {
	t   *testing.T
	dir string
	env []string
}

func newSite(t *testing.T) *site {
	dir := t.TempDir()
	return &site{t: t, dir: dir, env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "DEBUGINFOD_URLS="}}
}

// sh runs a script that must succeed, and returns its output and messages.
func (s *site) sh(script string) string {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), "sh", "-ec", script)
	cmd.Dir = s.dir
	cmd.Env = s.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// prints checks that the output of a script matches a pattern.
func (s *site) prints(script, pattern string) {
	s.t.Helper()
	if out := s.sh(script); !regexp.MustCompile(pattern).MatchString(out) {
		s.t.Errorf("%s prints no %q:\n%.3000s", script, pattern, out)
	}
}

// What top prints for the hottest function of the workload, with and without its binary.
const (
	workloadNamed   = `spin  \(workload\)`
	workloadUnnamed = `\[workload\]`
)

// recordWorkload leaves perf.data and workload in a new site, and perf's cache in the folder cache.
func recordWorkload(t *testing.T, version string) *site {
	t.Helper()
	s := newSite(t)
	s.env = append(s.env, "PERF="+testenv.Perf(t, version).Path, "CC="+testenv.Tool(t, "gcc"), "SOURCE="+testenv.Own(t, "workload.c"))
	s.sh(`$CC -g -pthread -o workload "$SOURCE"
		$PERF --buildid-dir "$PWD/cache" record -q --no-bpf-event -g -e cpu-clock -c 1000000 -o perf.data ./workload 10`)
	return s
}

func TestATarballOfPerfArchiveGivesTheNames(t *testing.T) {
	t.Parallel()
	s := recordWorkload(t, "6.12")

	// The script calls the perf on PATH, so it is run directly: perf would put its bare program first there.
	// Packing with bzip2 is slow, so the kernel's symbols are cut down.
	perf := testenv.Perf(t, "6.12").Path
	s.env = append(s.env, "PATH="+filepath.Dir(perf)+":"+os.Getenv("PATH"))
	s.sh(`export PERF_BUILDID_DIR="$PWD/cache"
		script=$(dirname $PERF)/root/usr/lib/perf-core/perf-archive # as .ci/get-perf unpacks it
		[ -e $script ] || script=$($PERF --exec-path)/perf-archive
		find cache -name debug -delete
		find cache -name kallsyms -exec sed -i '20000,$d' {} +
		$script
		$script --all
		rm workload`)

	s.prints("perfdump top perf.data", workloadUnnamed)
	fromFolder := s.sh("perfdump script perf.data --hermetic --buildid-dir cache")
	for _, tarball := range []string{"perf.data.tar.bz2", "perf.all-*.tar.bz2"} {
		got := s.sh("perfdump script perf.data --hermetic --buildid-dir " + tarball)
		if got != fromFolder || !strings.Contains(got, "spin") {
			t.Errorf("%s gives\n%.2000s\nand perf's cache\n%.2000s", tarball, got, fromFolder)
		}
	}
}

// exportID is a line of shell that sets ID to the build id of the workload.
const exportID = "export ID=$(readelf -n workload | sed -n 's/.*Build ID: //p')\n"

func TestFoldersGiveTheNamesInEveryLayout(t *testing.T) {
	t.Parallel()
	s := recordWorkload(t, "6.1")
	s.sh(exportID + `
		mkdir -p empty a,b client/$ID gdb/.build-id/$(echo $ID | cut -c-2)
		objcopy --only-keep-debug workload gdb/.build-id/$(echo $ID | sed 's,..,&/,').debug
		cp workload client/$ID/executable
		mv workload a,b/`)

	s.prints("perfdump top perf.data --search empty", workloadUnnamed)
	for _, flags := range []string{
		"--search empty --search a,b", "--search a,b --symfs empty", "--search gdb",
		"--buildid-dir cache", "--buildid-dir gdb", "--buildid-dir client",
	} {
		s.prints("perfdump top perf.data "+flags, workloadNamed)
	}
}

func TestHermeticTouchesOnlyWhatTheFlagsName(t *testing.T) {
	t.Parallel()
	s := recordWorkload(t, "6.1")
	s.env = append(s.env, "STRACE="+testenv.Tool(t, "strace"))
	s.sh("mkdir root named; cp workload named; mv cache .debug")

	// touched returns the absolute paths and the sockets that a command uses.
	use := regexp.MustCompile(`(?m)^\d+ +(?:\w+\((?:AT_FDCWD, )?"(/[^"]*)"|(socket)\()`)
	touched := func(args string) map[string]bool {
		trace := s.sh("$STRACE -f -o trace -e trace=%file,%network perfdump " + args + " >/dev/null 2>&1; cat trace")
		paths := map[string]bool{}
		for _, match := range use.FindAllStringSubmatch(trace, -1) {
			paths[match[1]+match[2]] = true
		}
		return paths
	}

	byTheRuntime := touched("--version")
	byTheRuntime[s.dir] = true // os.Getwd checks $PWD
	if !touched("top perf.data")[filepath.Join(s.dir, "workload")] {
		t.Error("the trace does not show the binary that is read without --hermetic")
	}
	for _, args := range []string{
		"script perf.data --lines",
		"top perf.data --symfs root",
		"export perf.data --format pprof -o - --search named --buildid-dir root",
	} {
		for path := range touched(args + " --hermetic") {
			named := strings.HasPrefix(path, filepath.Join(s.dir, "named")) || strings.HasPrefix(path, filepath.Join(s.dir, "root"))
			if !byTheRuntime[path] && !named {
				t.Errorf("%s --hermetic touches %s", args, path)
			}
		}
	}
	s.prints("perfdump top perf.data --hermetic", workloadUnnamed)
	s.prints("perfdump top perf.data --hermetic --search named", workloadNamed)
}

func TestHermeticTakesNoLinkOutOfARecording(t *testing.T) {
	recording := t.TempDir()
	outside := filepath.Join(t.TempDir(), "kallsyms")
	if err := os.WriteFile(outside, []byte("1 T f\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(filepath.Dir(outside), filepath.Join(recording, "kcore_dir")); err != nil {
		t.Skip(err)
	}

	if storedKallsyms(recording, false) == "" || storedKallsyms(recording, true) != "" {
		t.Error("the link must be followed unless hermetic")
	}
}

func TestNothingIsDownloadedWithoutTheFlag(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	defer server.Close()

	s := newSite(t)
	s.env = append(s.env, "DEBUGINFOD_URLS="+server.URL, "FILE="+testenv.Own(t, "7.3-callchain.data"))
	s.sh(`perfdump top "$FILE"`)
	if requests.Load() > 0 {
		t.Error("the server was asked")
	}
	s.prints(`perfdump top "$FILE" --debuginfod`, "cannot download .*503")
}

// withDebuginfod is a script that serves the folder served, and runs the script in $1. Debian 12's
// debuginfod listens on every interface, so this must run in a network namespace that has only loopback.
const withDebuginfod = `
ip link set lo up
debuginfod -F -p 8002 -d :memory: -c 1 served >server.log 2>&1 &
server=$!
trap 'kill $server' EXIT

export DEBUGINFOD_URLS=http://127.0.0.1:8002
tries=0
until DEBUGINFOD_CACHE_PATH=$PWD/poll$tries debuginfod-find debuginfo $ID >/dev/null 2>&1 &&
	DEBUGINFOD_CACHE_PATH=$PWD/poll$tries debuginfod-find executable $ID >/dev/null 2>&1; do
	tries=$((tries + 1))
	[ $tries -lt 300 ] || { cat server.log; exit 1; }
	sleep 0.1
done
eval "$1"
`

func TestTheRealDebuginfodGivesTheNamesAndSharesItsCache(t *testing.T) {
	t.Parallel()
	for _, tool := range []string{"debuginfod", "debuginfod-find", "unshare", "ip"} {
		testenv.Tool(t, tool)
	}
	s := recordWorkload(t, "6.1")
	s.env = append(s.env, "SERVE="+withDebuginfod)

	// Once the files are gone from the server, debuginfod-find can only have them from our cache.
	s.sh(exportID + `
		mkdir served
		objcopy --only-keep-debug workload served/workload.debug
		strip -o served/workload workload
		rm workload
		unshare -rn sh -ec "$SERVE" - '
			perfdump top perf.data --hermetic --debuginfod >ours 2>&1
			DEBUGINFOD_CACHE_PATH=$PWD/poll$tries DEBUGINFOD_URLS=http://127.0.0.1:8002/nothing \
				perfdump top perf.data --hermetic --debuginfod >theirs 2>&1
			mv served/workload.debug .
			cmp workload.debug "$(debuginfod-find debuginfo $ID)"'`)

	s.prints("cat ours", `(?s)downloaded the debug file of workload.*`+workloadNamed)
	s.prints("cat theirs", workloadNamed)
}

func TestOnlyOutputForPeopleHasShortNames(t *testing.T) {
	t.Parallel()
	const start = 0x10000
	meta := perfdata.Meta{Events: []header.Event{{
		Name: "cycles",
		Attr: header.Attr{SamplePeriod: 1, SampleType: header.SampleIP | header.SampleTID},
	}}}
	user := records.ContextUser.Mode()
	recording, err := writer.Marshal(meta, nil,
		&records.Mmap{Misc: user, PID: 7, TID: 7, Addr: start, Len: start, Filename: []byte("//anon")},
		&records.Sample{Misc: user, PID: 7, TID: 7, IP: start},
		&records.Sample{Misc: user, PID: 7, TID: 7, IP: start + 0x10},
	)
	if err != nil {
		t.Fatal(err)
	}

	s := newSite(t)
	if err := os.WriteFile(filepath.Join(s.dir, "perf.data"), recording, 0o600); err != nil {
		t.Fatal(err)
	}
	s.sh(`mkdir tmp; printf '10000 10 _ZN2ns3addEi\n10010 10 _ZN2ns3addEd\n' >tmp/perf-7.map`)

	const full = `ns::add\(int\)`
	for args, pattern := range map[string]string{
		"top":                             `100.00% +2  ns::add  \(`, // the overloads are one row
		"top --demangle full":             `50.00% +1  ` + full,
		"top --demangle none":             `_ZN2ns3addEi`,
		"top --no-demangle":               `_ZN2ns3addEi`,
		"top --json":                      full,
		"top --json --demangle short":     `"ns::add"`,
		"script":                          full,
		"script --json":                   full,
		"export -o - --format folded":     full,
		"export -o - --format flamegraph": `"ns::add"`,
	} {
		s.prints("perfdump "+args+" --symfs . perf.data", pattern)
	}
	s.prints("perfdump export -o - --format pprof --symfs . perf.data | gzip -d", full)
}
