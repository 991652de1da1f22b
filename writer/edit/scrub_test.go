package edit_test

import (
	"bytes"
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

var plain = &edit.Options{Decompress: true}

const teller = `
#include <fcntl.h>
#include <stdio.h>
int main(void) {
	volatile char onStack[64];
	sprintf((char *)onStack, "%s-%s", "SECRET", "stack");
	open("/nowhere/SECRET-opened", O_RDONLY);
	for (volatile long i = 0; i < 30000000; i++) {}
	return onStack[0] == 0;
}`

func TestPlantedSecretsAreGone(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "SECRET-path")
	program, path := filepath.Join(dir, "teller"), filepath.Join(t.TempDir(), "perf.data")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	gcc := exec.Command(testenv.Tool(t, "gcc"), "-x", "c", "-o", program, "-")
	gcc.Stdin = strings.NewReader(teller)
	testenv.Output(t, gcc)
	// The exec tracepoint has the name of the file that the kernel opened, and the other a pointer to one.
	record := testenv.Perf(t, "6.1", "record", "-N", "-z", "-o", path, "--call-graph", "dwarf", "-e", "cpu-clock/period=2000000/",
		"-e", "sched:sched_process_exec", "-e", "raw_syscalls:sys_enter", "-d", "--phys-data", "--", program, "SECRET-argument")
	record.Env = append(record.Env, "TOKEN=SECRET-environment")
	testenv.Output(t, record)

	before := content(t, through(t, path, plain))
	out := through(t, path, plain, edit.Scrub{})
	after := content(t, out)
	meta := open(t, path).Meta()
	for _, secret := range []string{"SECRET-path", "SECRET-argument", "SECRET-stack", meta.Features.OSRelease(), "/usr/lib"} {
		if !bytes.Contains(before, []byte(secret)) {
			t.Errorf("%q was not planted", secret)
		}
	}
	for _, secret := range []string{"SECRET", meta.Features.OSRelease(), "/usr/lib", meta.Features.Hostname() + "\x00\x00\x00\x00"} {
		if at := bytes.Index(after, []byte(secret)); at >= 0 {
			t.Errorf("%q is still at offset %#x", secret, at)
		}
	}
	for _, version := range testenv.PerfVersions {
		const fields = "comm,pid,tid,time,event"
		equal(t, perfSamples(t, version, path, fields), perfSamples(t, version, out, fields))
	}

	found, err := edit.Exposures(open(t, path))
	for _, class := range []edit.Class{edit.ClassHostname, edit.ClassCmdline, edit.ClassPaths, edit.ClassStacks, edit.ClassRegisters, edit.ClassTracepoints, edit.ClassKernelAddress} {
		if err != nil || !slices.ContainsFunc(found, func(e edit.Exposure) bool { return e.Class == class }) {
			t.Errorf("%v is not listed in %v, %v", class, found, err)
		}
	}
	kept := content(t, through(t, path, plain, edit.Scrub{Keep: []edit.Class{edit.ClassCmdline}}))
	if !bytes.Contains(kept, []byte("SECRET-argument")) || bytes.Contains(kept, []byte("SECRET-stack")) {
		t.Error("keeping the command line keeps something else")
	}
}

// A shape is a stack without what a scrub may change.
type shape struct {
	PID, TID     int32
	Time, Period uint64
	Offsets      []uint64
}

func shapes(t *testing.T, path string) (all []shape, kernelStart uint64, names []string) {
	s := session.New(open(t, path), nil)
	defer s.Close()
	for v := s.Sample(); s.Next(); {
		if v.SPE != nil {
			continue
		}
		out := shape{v.PID, v.TID, v.Time, v.Period, nil}
		for _, f := range v.AppendStack(nil) {
			var offset uint64
			switch {
			case f.Map == nil || f.Map.Start == 0 && f.Map.Object.Kind == session.ObjectModule: // kptr_restrict hid its place
			case f.Map.Object.Kind != session.ObjectKernel:
				offset = f.Map.FileOffset(f.Address)
				names = append(names, f.Map.Object.Name, v.Comm)
			case f.Address-f.Map.Object.RefAddress < 64<<20:
				offset = f.Address - f.Map.Object.RefAddress
			}
			out.Offsets = append(out.Offsets, offset)
		}
		all = append(all, out)
	}
	if err := s.Err(); err != nil {
		t.Fatal(err)
	}
	if s.Kernel() != nil {
		kernelStart = s.Kernel().RefAddress
	}
	return all, kernelStart, names
}

func TestScrubKeepsEverySampleAndItsPlaceInEachFile(t *testing.T) {
	eachWhole(t, func(t *testing.T, rec testenv.Recording) {
		out := through(t, rec.Path, plain, edit.Scrub{Names: true, BuildIDs: true})
		want, start, _ := shapes(t, rec.Path)
		got, _, names := shapes(t, out)
		equal(t, want, got)
		for _, name := range names {
			if !strings.ContainsAny(name[:1], "[:") && !slices.ContainsFunc([]string{"/file", "file", "task", "symbol", "swapper", "/tmp/perf-", "//", "/dev/zero"},
				func(p string) bool { return strings.HasPrefix(name, p) }) {
				t.Fatalf("the name %q is still there", name)
			}
		}
		after := content(t, out)
		if start > 1<<32 && uint32(start) != 0 && bytes.Contains(after, binary.LittleEndian.AppendUint64(nil, start)) {
			t.Errorf("the kernel's address %#x is still there", start)
		}
		for _, e := range open(t, rec.Path).Meta().Features.BuildIDs() {
			if len(bytes.Trim(e.BuildID, "\x00")) > 8 && bytes.Contains(after, e.BuildID) {
				t.Errorf("the build id of %s is still there", e.Filename)
			}
		}
	})
}

func TestScrubRemovesSlackAndUnknownBytes(t *testing.T) {
	path := fixture(t, clockEvent(0, 0), &records.Comm{Comm: []byte("aXSECRET")}, &records.Unknown{RecordType: 200, Data: []byte("SECRET..")},
		&records.Sample{Time: 1, Extra: []byte("SECRET..")}, &records.Cgroup{Path: []byte("/SECRET")}, &records.Auxtrace{Data: []byte("SECRET..")})
	f, err := perfdata.FromBytes(append(bytes.Replace(content(t, path), []byte("aX"), []byte("a\x00"), 1), "SECRET"...), nil)
	if err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	r, err := edit.Copy(f, edit.Output{Writer: &out}, nil, edit.Scrub{})
	if err != nil || r.In != 5 || r.Out != 3 || r.Dropped != 2 || bytes.Contains(out.Bytes(), []byte("SECRET")) {
		t.Errorf("%v, %v: %q", r, err, out.Bytes())
	}
}

func TestStepsCompose(t *testing.T) {
	path := testenv.Own(t, "7.3-defer.data")
	last := samples(t, path)[90]
	filter, old := edit.Filter{TIDs: []int32{last.TID}}, edit.Retarget{Version: "6.1"}
	want := keep(samples(t, path), func(s sample) bool { return s.TID == last.TID })
	equal(t, want, samples(t, through(t, path, nil, filter, old)))
	equal(t, want, samples(t, through(t, path, nil, old, filter)))
	if got := perfCount(t, "6.1", through(t, path, nil, filter, edit.Scrub{}, old)); got != uint64(len(want)) {
		t.Errorf("perf finds %d samples, want %d", got, len(want))
	}
}
