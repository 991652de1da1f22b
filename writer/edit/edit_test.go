package edit_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

func open(t *testing.T, path string) *perfdata.File {
	t.Helper()
	f, err := perfdata.Open(path, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.Close() })
	return f
}

// through returns the path of an edited copy.
func through(t *testing.T, path string, opts *edit.Options, steps ...edit.Step) string {
	t.Helper()
	out := filepath.Join(t.TempDir(), "out.data")
	r, err := edit.Copy(open(t, path), edit.Output{Path: out}, opts, steps...)
	if err != nil {
		t.Fatal(err)
	}
	if r.Folded < 0 || r.In == 0 {
		t.Errorf("the report does not add up: %v", r)
	}
	return out
}

func content(t *testing.T, path string) []byte {
	t.Helper()
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, "data")
	}
	b, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// fixture writes a recording and returns its path.
func fixture(t *testing.T, meta perfdata.Meta, bodies ...records.Body) string {
	t.Helper()
	b, err := writer.Marshal(meta, nil, bodies...)
	path := filepath.Join(t.TempDir(), "built.data")
	if err == nil {
		err = os.WriteFile(path, b, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func clockEvent(extra header.SampleType, flags header.Flags) perfdata.Meta {
	return perfdata.Meta{Events: []header.Event{{Attr: header.Attr{
		Type: header.TypeSoftware, SamplePeriod: 1, Flags: header.FlagSampleIDAll | flags,
		SampleType: header.SampleIP | header.SampleTID | header.SampleTime | extra,
	}}}}
}

// A sample is what must survive an edit.
type sample struct {
	Event, Comm   string
	PID, TID, CPU int32
	Time, Period  uint64
	Stack         []string // the file and offset of each frame
}

func samples(t *testing.T, path string) (all []sample) {
	t.Helper()
	s := session.New(open(t, path), nil)
	defer s.Close()
	for v := s.Sample(); s.Next(); {
		out := sample{s.Events()[v.Event].Name, v.Comm, v.PID, v.TID, v.CPU, v.Time, v.Period, nil}
		for _, f := range v.AppendStack(nil) {
			if f.Map == nil {
				out.Stack = append(out.Stack, fmt.Sprintf("%#x", f.Address))
			} else {
				out.Stack = append(out.Stack, fmt.Sprintf("%s+%#x", f.Map.Object.Path, f.Map.FileOffset(f.Address)))
			}
		}
		all = append(all, out)
	}
	if err := s.Err(); err != nil {
		t.Fatal(err)
	}
	return all
}

func equal[T any](t *testing.T, want, got []T) {
	t.Helper()
	if len(want) != len(got) {
		t.Fatalf("got %d, want %d", len(got), len(want))
	}
	for i := range want {
		if fmt.Sprint(want[i]) != fmt.Sprint(got[i]) {
			t.Fatalf("at %d (-want +got):\n%.800s", i, cmp.Diff(want[i], got[i]))
		}
	}
}

func eachWhole(t *testing.T, test func(*testing.T, testenv.Recording)) {
	for _, rec := range testenv.Recordings(t) {
		if rec.Whole {
			t.Run(rec.Name, func(t *testing.T) {
				t.Parallel()
				test(t, rec)
			})
		}
	}
}

// perfCount returns the number of SAMPLE records that perf finds in a file.
func perfCount(t *testing.T, version, path string) uint64 {
	t.Helper()
	out := testenv.Output(t, testenv.Perf(t, version, "report", "--stats", "-i", path))
	m := regexp.MustCompile(`\sSAMPLE events:\s+(\d+)`).FindStringSubmatch(out + " SAMPLE events: 0")
	n, _ := strconv.ParseUint(m[1], 10, 64)
	return n
}

// perfSamples returns what perf script prints for each sample, with single spaces, sorted.
func perfSamples(t *testing.T, version, path, fields string, args ...string) (all []string) {
	t.Helper()
	out := testenv.Output(t, testenv.Perf(t, version, append([]string{"script", "--ns", "-i", path, "-F", fields}, args...)...))
	for line := range strings.Lines(out) {
		if text := strings.Join(strings.Fields(line), " "); line[0] == '\t' {
			all[len(all)-1] += " " + text
		} else if text != "" {
			all = append(all, text)
		}
	}
	slices.Sort(all)
	return all
}
