package export_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

// profileOfFunction has one sample in a function of a file. A file that starts with "k:" is in the kernel.
func profileOfFunction(t *testing.T, function, file string) *export.Profile {
	frame := export.NamedFrame(function)
	file, inKernel := strings.CutPrefix(file, "k:")
	frame.Map = &session.Map{End: 4096, Object: &session.Object{Name: file, BuildID: file}}
	if inKernel {
		frame.Mode = records.ModeKernel
	}

	b := builderOfStacks(t, nil)
	b.AddStack(export.Stack{Event: "cycles", Frames: []export.Frame{frame}, Period: 1})
	return b.Profile()
}

func TestEqualFunctionsOfOtherBuildsAreMatched(t *testing.T) {
	// Each has a function and its file, those of another build, and the names of both. Without these they are unlike.
	for _, c := range [][6]string{
		{"f.isra.0", "/a/app", "f.isra.0", "/a/app", "f.isra.0", "/a/app"},
		{"f.isra.0", "/a/app", "f.constprop.1.cold", "/b/app (deleted)", "f", "app"},
		{"f.llvm.123", "/a/app", "f.__uniq.45.llvm.6", "/a/app", "f", "/a/app"},
		{"f(int) [clone .part.0] [clone .cold]", "/app", "f(int)", "/app", "f(int)", "/app"},
		{"a::f::h0123456789abcdef", "/app", "a::f::hfedcba9876543210", "/app", "a::f", "/app"},
		{"_ZN1f17h0123456789abcdefE", "/app", "_ZN1f17hfedcba9876543210E.llvm.1", "/app", "_ZN1fE", "/app"},
		{"f", "/lib/libc-2.31.so", "f", "/usr/lib/libc.so.6", "f", "libc.so"},
		{"f", "/libpython3.11.so.1.0", "f", "/libpython3.13.so.1.0", "f", "libpython.so"},
		{"f", "k:[kernel.kallsyms]", "f", "k:/boot/vmlinux-6.1.0-9", "f", "[kernel.kallsyms]"},
		{"f", "k:[dm_crypt]", "f", "k:/lib/modules/6.1/dm-crypt.ko.xz", "f", "[dm_crypt]"},
		{"bpf_prog_0123456789abcdef_f", "k:bpf_prog_0123456789abcdef_f",
			"bpf_prog_fedcba9876543210_f", "k:bpf_prog_fedcba9876543210_f", "bpf_prog_f", "bpf_prog_f"},
		{"f", "/tmp/perf-1.map", "f", "/tmp/perf-2.map", "f", "[JIT]"},
		{"f", "/liba.so", "f", "/libb.so"},
		{"main.f.func1.1", "/app", "main.f.func1.2", "/app"},
		{"f(int)", "/app", "f(long)", "/app"},
	} {
		what := strings.Join(c[:4], " | ")
		a := profileOfFunction(t, c[0], c[1])
		b := profileOfFunction(t, c[2], c[3])
		merged := export.Merge(a, b)
		rows := merged.Top(export.ByFunction)
		changes := export.Compare(a, b, export.ByFunction)

		if c[4] == "" {
			equal(t, what, [2]int{len(rows), len(changes)}, [2]int{2, 2})
			continue
		}
		equal(t, what, rows, []export.Row{{Name: c[4], DSO: c[5], Samples: 2, Self: 2, Total: 2, SelfShare: 1, TotalShare: 1}})
		equal(t, what, changes, []export.Change{{Event: "cycles", Name: c[4], DSO: c[5], Before: 1, After: 1}})
		samples := throughPprof(t, merged).Sample
		lastFile := samples[len(samples)-1].Location[0].Mapping.File
		equal(t, what+": mapping", lastFile, strings.TrimPrefix(c[3], "k:"))
		equal(t, what+": the original", a.Top(export.ByFunction)[0].Name, c[0])
	}
}

func TestOnlyLikeEventsAreAddedUp(t *testing.T) {
	of := func(events ...string) *export.Profile {
		x := fixture{events: events}
		for i := range events {
			x.samples = append(x.samples, at(i, 1, "main"))
		}
		return collect(t, x.write(t), export.Options{})
	}

	for _, c := range []struct{ a, b, want string }{
		{a: "cycles:ppp", b: "cycles:P", want: "cycles:ppp"},
		{a: "cycles", b: "cpu_core/cycles/P cpu_atom/cycles/P", want: "cycles"},
		{a: "cycles:u", b: "cpu/cpu-cycles,period=9/u", want: "cycles:u"},
		{a: "cycles", b: "cycles/freq=99/", want: "cycles"},
		{a: "cycles instructions", b: "instructions cycles", want: "cycles instructions"},
		{a: "cycles cycles", b: "cycles", want: "cycles cycles#2"},
		{a: "cycles", b: "cycles:u", want: "cycles cycles:u"},
		{a: "cycles", b: "instructions", want: "cycles instructions"},
		{a: "cpu/event=1,umask=1/", b: "cpu/event=1,umask=2/", want: "cpu/event=1,umask=1/ cpu/event=1,umask=2/"},
	} {
		merged := export.Merge(of(strings.Fields(c.a)...), of(strings.Fields(c.b)...))
		equal(t, c.a+" and "+c.b, merged.Events(), strings.Fields(c.want))
	}

	merged := export.Merge(of("cycles"), of("instructions", "cycles"))
	equal(t, "first event", folded(t, merged, export.WeightPeriod), "app;main 2\n")
}

func TestExportAddsUpSeveralRecordings(t *testing.T) {
	a := fixture{events: []string{"cycles"}, samples: []sample{at(0, 3, "k:main", "k:f.isra.0")}}.write(t)
	b := fixture{events: []string{"cycles:P"}, samples: []sample{at(0, 1, "k:main"), at(0, 4, "k:main", "k:f")}}.write(t)

	out, _ := perfdump(t, 0, "export", a, b, "--format", "folded", "-o", "-")
	equal(t, "sum", out, "app;main 1\napp;main;f 7\n")
	for _, format := range []string{"pprof", "flamegraph"} {
		perfdump(t, 0, "export", a, b, "--format", format, "-o", filepath.Join(t.TempDir(), "out"))
	}

	_, messages := perfdump(t, 2, "export", a, b, "--format", "parquet", "-o", "-")
	contains(t, messages, "one recording", "one table")
	_, messages = perfdump(t, 2, "export", a, b, "--event", "cycles:P", "--format", "folded", "-o", "-")
	contains(t, messages, a+": no event")

	// Damage costs only what cannot be read, and a missing file leaves no output.
	out, messages = perfdump(t, 1, "export", testenv.Own(t, "6.12-killed.data"), a, "--format", "pprof", "-o", "-")
	contains(t, messages, "6.12-killed.data: ")
	equal(t, "has output", out != "", true)

	path := filepath.Join(t.TempDir(), "out.folded")
	perfdump(t, 1, "export", a, "missing.data", "-o", path)
	if _, err := os.Stat(path); err == nil {
		t.Error("there is a sum without one of its parts")
	}
}
