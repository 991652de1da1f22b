package symbolize_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/jittest"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/writer"
)

// perfIn runs perf in a folder, which also takes its cache.
func perfIn(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := testenv.Perf(t, "6.12", append([]string{"--buildid-dir", filepath.Join(dir, "cache")}, args...)...)
	cmd.Dir = dir
	return testenv.Output(t, cmd)
}

// generatedSamples returns the location of each sample of a recording that is in code from a jitdump.
func generatedSamples(t *testing.T, path string, lines bool) []symbolize.Location {
	t.Helper()
	f := must(perfdata.Open(path, nil))
	s := session.New(f, nil)
	z := symbolize.New(s, &symbolize.Options{Lines: lines})

	var all []symbolize.Location
	for s.Next() {
		ip := s.Sample().IP()
		base := filepath.Base(ip.ObjectName())
		if !strings.HasPrefix(base, "jit-") && !strings.HasPrefix(base, "jitted-") {
			continue
		}
		if found := z.Lookup(ip); found != nil {
			all = append(all, found[0])
		}
	}

	for _, err := range []error{s.Err(), z.Close(), s.Close(), f.Close()} {
		must(0, err)
	}
	return all
}

var injectedSample = regexp.MustCompile(`(?m)^ *[0-9a-f]+ (.+\+0x[0-9a-f]+) \(.*/jitted-.*\.so\)$`)

// compareWithInject holds our names, from the dump and from what perf inject
// made of it, equal to perf's. It returns them, with their lines.
func compareWithInject(t *testing.T, dir string) []symbolize.Location {
	t.Helper()
	perfIn(t, dir, "inject", "--jit", "-i", "perf.data", "-o", "injected.data")
	script := perfIn(t, dir, "script", "-i", "injected.data", "-F", "ip,sym,symoff,dso")
	want := injectedSample.FindAllStringSubmatch(script, -1)

	direct := generatedSamples(t, filepath.Join(dir, "perf.data"), true)
	injected := generatedSamples(t, filepath.Join(dir, "injected.data"), false)
	if len(want) == 0 || len(direct) != len(want) || len(injected) != len(want) {
		t.Fatalf("%d samples from the dump and %d after inject; perf has %d", len(direct), len(injected), len(want))
	}

	for i, match := range want {
		for _, got := range []symbolize.Location{direct[i], injected[i]} {
			if name := fmt.Sprintf("%s+%#x", got.Function, got.Offset); name != match[1] {
				t.Fatalf("sample %d is in %s; perf says %s", i, name, match[1])
			}
		}
	}
	return direct
}

func recordJIT(t *testing.T, dir string, command ...string) string {
	t.Helper()
	args := []string{"record", "-q", "-N", "--no-bpf-event", "-k", "mono", "-e", "cpu-clock:u", "-F", "5000", "-o", "perf.data", "--"}
	return perfIn(t, dir, append(args, command...)...)
}

func TestNodeAsPerfInjectNamesIt(t *testing.T) {
	node := testenv.Tool(t, "node")
	dir := t.TempDir()
	script := put(t, dir, "a.js", []byte(`
function sum(n) {
  let total = 0;
  for (let i = 0; i < n; i++)
    total += Math.sqrt(i);
  return total;
}
for (let i = 0; i < 10; i++) sum(3e6);
`))
	recordJIT(t, dir, node, "--perf-prof", script)

	// perf is no guide to V8's lines: it shifts them, and cannot read Node 20's. The loop is where the time goes.
	var inSum, inLoop int
	for _, l := range compareWithInject(t, dir) {
		if !strings.Contains(l.Function, "sum ") {
			continue
		}
		inSum++
		if l.File == script && (l.Line == 4 || l.Line == 5) {
			inLoop++
		}
	}
	if inLoop <= inSum/2 {
		t.Errorf("%d of the %d samples of sum are in its loop", inLoop, inSum)
	}
}

func TestPythonAsPerfInjectNamesIt(t *testing.T) {
	// What is on PATH may be a script that depends on the environment.
	where := exec.Command(testenv.Tool(t, "python3.13"), "-c", "import sys; print(sys.executable)")
	python := strings.TrimSpace(testenv.Output(t, where))
	dir := t.TempDir()
	script := put(t, dir, "a.py", []byte(`
import os
def work(): pass
print(os.getpid())
for _ in range(6000000): work()
`))
	pid := strings.TrimSpace(recordJIT(t, dir, python, "-X", "perf_jit", script))

	// CPython has its dump in /tmp, and perf inject puts its files beside it.
	t.Cleanup(func() {
		for _, name := range must(filepath.Glob("/tmp/jitted-" + pid + "-*.so")) {
			must(0, os.Remove(name))
		}
		must(0, os.Remove("/tmp/jit-"+pid+".dump"))
	})

	for _, l := range compareWithInject(t, dir) {
		if l.Function == "py::work:"+script {
			return
		}
	}
	t.Error("no sample is in work")
}

func TestMovesAndLinesAsPerfInjectHasThem(t *testing.T) {
	d := newDump()
	d.Lines(codeAt,
		jittest.Row{Address: codeAt, Line: 4, File: "a.js"},
		jittest.Row{Address: codeAt + 8, Line: 9, File: "\xff"},
		jittest.Row{Address: codeAt + 0x10, Line: 10, File: "a.js"})
	d.Load(10, codeAt, 0x10, "moved").Move(20, codeAt, codeAt+0x100, 0x10, 10).Load(30, codeAt, 0x10, "later")

	r := newJITRun(t)
	r.attr.Type = header.TypeSoftware
	r.exec(5, 7)
	r.announce(6, 7, put(t, r.root, "jit-7.dump", d.Bytes))
	r.sample(11, 7, codeAt+7, "")
	r.sample(21, 7, codeAt+0x108, "")
	r.sample(31, 7, codeAt+1, "")
	meta := perfdata.Meta{Events: []header.Event{{Attr: r.attr}}}
	r.file("perf.data", must(writer.Marshal(meta, nil, r.bodies...)))

	got := compareWithInject(t, r.root)
	lines := perfIn(t, r.root, "script", "-i", "injected.data", "-F", "ip,srcline")
	want := regexp.MustCompile(`a\.js:\d+`).FindAllString(lines, -1)
	if len(want) != 2 {
		t.Fatalf("perf has these lines:\n%s", lines)
	}
	for i := range want {
		if line := fmt.Sprintf("%s:%d", got[i].File, got[i].Line); line != want[i] {
			t.Errorf("sample %d is at %s; perf says %s", i, line, want[i])
		}
	}
}
