package branch_test

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/perfdata/export/branch"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

var user = records.ContextUser.Mode()

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

func openBinary(t testing.TB, path string) *objfile.File {
	t.Helper()
	file, err := objfile.OpenFile(path)
	check(t, err)
	t.Cleanup(func() { check(t, file.Close()) })
	return file
}

// metaOf describes a recording with an event for each branch filter. A filter of 0 has no branch stacks.
func metaOf(filters ...header.BranchSampleType) perfdata.Meta {
	var meta perfdata.Meta
	for i, filter := range filters {
		attr := header.Attr{
			Config:           uint64(i),
			SamplePeriod:     1,
			Flags:            header.FlagSampleIDAll,
			SampleType:       header.SampleIdentifier | header.SampleIP | header.SampleTID | header.SampleTime,
			BranchSampleType: filter,
		}
		if filter != 0 {
			attr.SampleType |= header.SampleBranchStack
		}
		meta.Events = append(meta.Events, header.Event{Name: attr.DefaultName(), IDs: []uint64{uint64(i + 1)}, Attr: attr})
	}
	return meta
}

func encode(t testing.TB, meta perfdata.Meta, bodies []records.Body) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "perf.data")
	w, err := writer.Create(path, meta, nil)
	check(t, err)
	for _, body := range bodies {
		check(t, w.Write(body))
	}
	check(t, w.Close())
	return read(t, path)
}

func collect(t testing.TB, recording []byte, binary *objfile.File, opts *export.Options) (*branch.Profile, error) {
	t.Helper()
	f, err := perfdata.NewFile(bytes.NewReader(recording), int64(len(recording)), nil)
	check(t, err)
	defer f.Close()

	s := session.New(f, nil)
	defer s.Close()
	profile, err := branch.Collect(s, binary, opts)
	check(t, s.Err())
	return profile, err
}

func written(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var out strings.Builder
	check(t, write(&out))
	return out.String()
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func sortedLines(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimSpace(line))
	}
	slices.Sort(lines)
	return lines
}
