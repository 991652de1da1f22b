package export_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

// binDir outlives each test, so that perfdump is linked once.
var (
	binDir    string
	buildOnce sync.Once
)

func TestMain(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "export-test"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(binDir)
	m.Run()
}

func perfdumpPath(t *testing.T) string {
	path := filepath.Join(binDir, "perfdump")
	buildOnce.Do(func() { check(t, os.Rename(testenv.Build(t, "./cmd/perfdump"), path)) })
	return path
}

// perfdump runs the command, which must exit with the given status.
func perfdump(t *testing.T, status int, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, messages strings.Builder
	cmd := exec.CommandContext(t.Context(), perfdumpPath(t), args...)
	cmd.Stdout, cmd.Stderr = &out, &messages
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || cmd.ProcessState.ExitCode() != status {
		t.Fatalf("perfdump %q: %v, want status %d\n%s", args, err, status, &messages)
	}
	return out.String(), messages.String()
}

func run(t *testing.T, dir, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir = dir
	return testenv.Output(t, cmd)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%.3000s", part, text)
		}
	}
}

// A sample's stack is outermost first. A name that starts with "k:" is in the kernel.
type sample struct {
	event  int
	period uint64
	stack  []string
}

func at(event int, period uint64, stack ...string) sample { return sample{event, period, stack} }

// A fixture is a recording of thread 8 of process 7.
type fixture struct {
	comm    string
	events  []string
	samples []sample
}

// write returns the path of the recording. Its folder serves as the symfs.
func (x fixture) write(t *testing.T) string {
	const user, kernel uint64 = 0x10000000, 0xffffffffc0000000
	var meta perfdata.Meta
	for i, name := range x.events {
		meta.Events = append(meta.Events, header.Event{Name: name, IDs: []uint64{uint64(i + 1)}, Attr: header.Attr{
			Config: uint64(i), SamplePeriod: 1, Flags: header.FlagSampleIDAll,
			SampleType: header.SampleIdentifier | header.SampleIP | header.SampleTID | header.SampleTime | header.SamplePeriod | header.SampleCallchain,
		}})
	}
	bodies := []records.Body{
		&records.Comm{PID: 7, TID: 8, Comm: []byte(cmp.Or(x.comm, "app"))},
		&records.Mmap{Misc: records.ContextUser.Mode(), PID: 7, TID: 8, Addr: user, Len: user, Filename: []byte("//anon")},
	}
	var symbols []byte
	addresses := map[string]uint64{}
	for i, s := range x.samples {
		r := &records.Sample{Event: s.event, PID: 7, TID: 8, Time: uint64(1000 + i), Period: s.period}
		var last records.Context
		for _, name := range slices.Backward(s.stack) {
			plain, inKernel := strings.CutPrefix(name, "k:")
			context, start := records.ContextUser, user+uint64(len(addresses))*64
			if inKernel {
				context, start = records.ContextKernel, start-user+kernel
			}
			if addresses[name] == 0 {
				if addresses[name] = start + 8; inKernel {
					bodies = append(bodies, &records.Ksymbol{Addr: start, Len: 64, KsymType: 1, Name: []byte(plain)})
				} else {
					symbols = fmt.Appendf(symbols, "%x 40 %s\n", start, plain)
				}
			}
			if last == 0 {
				r.Misc, r.IP = context.Mode(), addresses[name]
			}
			if context != last {
				r.Callchain, last = append(r.Callchain, uint64(context)), context
			}
			r.Callchain = append(r.Callchain, addresses[name])
		}
		bodies = append(bodies, r)
	}
	data, err := writer.Marshal(meta, nil, bodies...)
	check(t, err)
	dir := t.TempDir()
	check(t, os.Mkdir(filepath.Join(dir, "tmp"), 0o700))
	check(t, os.WriteFile(filepath.Join(dir, "tmp", "perf-7.map"), symbols, 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "perf.data"), data, 0o600))
	return filepath.Join(dir, "perf.data")
}

// open starts a session whose symbols come from the recording's folder alone.
func open(t *testing.T, path string, opts export.Options) (*session.Session, *export.Options) {
	t.Helper()
	f, err := perfdata.Open(path, nil)
	check(t, err)
	s := session.New(f, nil)
	t.Cleanup(func() { check(t, errors.Join(s.Close(), f.Close())) })
	opts.Symbolizer = symbolize.New(s, &symbolize.Options{Symfs: filepath.Dir(path), BuildIDCache: binDir, Kallsyms: os.DevNull})
	return s, &opts
}

func collect(t *testing.T, path string, opts export.Options) *export.Profile {
	t.Helper()
	p, err := export.Collect(open(t, path, opts))
	check(t, err)
	return p
}

func folded(t *testing.T, p *export.Profile, weight export.Weight) string {
	t.Helper()
	var out bytes.Buffer
	check(t, p.WriteFolded(&out, weight))
	return out.String()
}
