package perfscript_test

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/export/perfscript"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
)

var storeSamples = flag.Bool("store-samples", false, "store what perf 7.3 prints in testdata/samples")

// sampleFlags are the flags that decide the lines of samples.
type sampleFlags struct {
	fields       string
	ns, relative bool
	hideGraph    bool
	shallow      bool // --max-stack 2
	// symfs and kallsyms are empty for no names at all, which keeps this machine's files out of the result.
	symfs, kallsyms string
}

func (f sampleFlags) symbols(t *testing.T) symbolize.Options {
	if f.symfs == "" {
		return symbolize.Options{Symfs: t.TempDir(), Kallsyms: os.DevNull, Hermetic: true}
	}
	return symbolize.Options{Symfs: f.symfs, Kallsyms: f.kallsyms, Hermetic: true}
}

func (f sampleFlags) ours(t *testing.T, path string) (string, error) {
	file, err := perfdata.Open(path, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	s := session.New(file, nil)
	defer func() { _ = s.Close() }()

	opts := &perfscript.Options{
		Fields:        strings.Fields(f.fields),
		Nanoseconds:   f.ns,
		RelativeTime:  f.relative,
		HideCallGraph: f.hideGraph,
		NoInline:      true, // perf finds no inlined calls under --symfs
		Symbols:       f.symbols(t),
	}
	if f.shallow {
		opts.MaxStack = 2
	}

	var text strings.Builder
	err = perfscript.Write(&text, s, opts)
	return text.String(), err
}

func (f sampleFlags) perfs(t *testing.T, path string) (string, error) {
	symbols := f.symbols(t)
	args := []string{"script", "-f", "-i", path, "--no-inline", "--symfs", symbols.Symfs, "--kallsyms", symbols.Kallsyms}
	for _, list := range strings.Fields(f.fields) {
		args = append(args, "-F", list)
	}
	for name, set := range map[string]bool{"--ns": f.ns, "--reltime": f.relative, "-G": f.hideGraph, "--max-stack=2": f.shallow} {
		if set {
			args = append(args, name)
		}
	}

	text, err := testenv.Perf(t, "7.3", args...).Output()
	return string(text), err
}

func (f sampleFlags) demand(t *testing.T, path, want string) {
	t.Helper()
	got, err := f.ours(t, path)
	if err != nil {
		t.Fatal(err)
	}

	gotLines, wantLines := strings.Split(got, "\n"), strings.Split(want, "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			t.Fatalf("%+v: line %d is\n%q, and perf's\n%q", f, i+1, gotLines[i], wantLines[i])
		}
	}
	if len(gotLines) != len(wantLines) {
		t.Fatalf("%+v: %d lines, and perf has %d", f, len(gotLines), len(wantLines))
	}
}

func TestSamplesEqualStoredTextOfPerf(t *testing.T) {
	tests := []struct {
		name, recording string
		flags           sampleFlags
	}{
		{name: "group", recording: "6.1-group"},
		{name: "no-time", recording: "6.1-no-time"},
		{name: "deferred", recording: "7.3-defer-zstd", flags: sampleFlags{fields: "time,ip"}},
		{name: "no-lines", recording: "built-branch-counters", flags: sampleFlags{fields: "+srcline"}},
		{name: "shallow", recording: "7.3-callchain", flags: sampleFlags{fields: "tid,ip", shallow: true}},
		{name: "hidden", recording: "7.3-callchain", flags: sampleFlags{fields: "+pid,+misc,+flags sw:-period", hideGraph: true}},
		{name: "relative", recording: "6.1-small", flags: sampleFlags{fields: "time,ip,dsoff", ns: true, relative: true}},
		{name: "registers", recording: "6.1-regs", flags: sampleFlags{fields: "iregs"}},
		{name: "memory", recording: "7.3-memory", flags: sampleFlags{fields: "addr,data_src,weight,phys_addr,data_page_size"}},
		{name: "branches", recording: "built-branch-counters", flags: sampleFlags{fields: "brstack,brcntr"}},
		{name: "branch-symbols", recording: "built-branch-counters", flags: sampleFlags{fields: "brstacksym,dso"}},
		{name: "branch-offsets", recording: "built-branch-counters", flags: sampleFlags{fields: "brstackoff"}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			path := testenv.Own(t, test.recording+".data")
			stored := filepath.Join("testdata", "samples", test.name+".txt")
			if *storeSamples {
				text, err := test.flags.perfs(t, path)
				if err != nil {
					t.Fatal(err)
				}
				if err := os.WriteFile(stored, []byte(text), 0o644); err != nil {
					t.Fatal(err)
				}
			}

			want, err := os.ReadFile(stored)
			if err != nil {
				t.Fatal(err)
			}
			test.flags.demand(t, path, string(want))
		})
	}
}

func TestFieldsAreRefusedByName(t *testing.T) {
	for fields, want := range map[string]string{
		"+insn":       "insn is not supported",
		"comm,colour": "unknown field \"colour\"",
		"comm,+pid":   "cannot be mixed",
		"gpu:comm":    "unknown type of event",
		"sw:trace":    "no field trace",
		"hw:":         "no such event",
		"ip,symoff":   "symoff needs the field sym",
		"srcline":     "srcline needs the field ip",
		"+uregs":      "uregs cannot be printed",
		"+tod":        "clock data",
		"+brcntr":     "branch counters",
	} {
		text, err := sampleFlags{fields: fields}.ours(t, testenv.Own(t, "6.1-small.data"))
		if text != "" || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("-F %s: %d bytes and the error %v, want %q", fields, len(text), err, want)
		}
	}
}

// readersFields has the values of -F that converters use.
var readersFields = []string{
	"+pid", "pid,brstack", "pid,event,ip", "pid,event,addr,ip", "ip,brstack", "comm,pid",
	"comm,pid,tid,cpu,time,event,ip,sym,dso,trace", "comm,pid,tid,cpu,time,period,event,ip,sym,dso,trace",
}

var allFields = flag.Bool("all-fields", false, "try every converter's fields on every recording")

// unlikePerf has the parts of the names of recordings that docs/samples.md lists as different.
var unlikePerf = []string{
	"simpleperf", "hiperf", "dwarf", "fibo", "big-endian-pipe", "built-spe", "intel_pt",
	"throttled-3.4", "hw_and_sw-3.4",
}

// Each recording is printed with the default fields and with those of one converter, in turn.
func TestSamplesEqualPerf(t *testing.T) {
	testenv.Perf(t, "7.3")
	for i, r := range testenv.Recordings(t) {
		isListed := slices.ContainsFunc(unlikePerf, func(part string) bool { return strings.Contains(r.Name, part) })
		if isListed || !r.Whole || r.Samples == 0 {
			continue
		}

		t.Run(r.Name, func(t *testing.T) {
			t.Parallel()
			want, err := sampleFlags{}.perfs(t, r.Path)
			if err != nil {
				t.Skip("perf does not read it")
			}
			sampleFlags{}.demand(t, r.Path, want)

			for j, fields := range readersFields {
				if !*allFields && j != i%len(readersFields) {
					continue
				}
				flags := sampleFlags{fields: fields}
				if want, err := flags.perfs(t, r.Path); err == nil {
					flags.demand(t, r.Path, want)
				} else if _, err := flags.ours(t, r.Path); err == nil {
					t.Errorf("perf refuses -F %s", fields)
				}
			}
		})
	}
}

func TestNamedSamplesOfOtherArchitecturesEqualPerf(t *testing.T) {
	for _, arch := range []string{"ppc64el", "riscv64", "s390x"} {
		flags := sampleFlags{symfs: testenv.Foreign(t, arch+"/root"), kallsyms: testenv.Foreign(t, arch+"/kallsyms")}
		for _, name := range []string{"fp.data", "group.data", "sched.data"} {
			path := testenv.Foreign(t, arch+"/"+name)
			want, err := flags.perfs(t, path)
			if err != nil {
				t.Fatal(err)
			}
			flags.demand(t, path, want)
		}
	}
}
