package shrink_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
	"github.com/goperfdata/go-perfdata/writer/edit"
	"github.com/goperfdata/go-perfdata/writer/shrink"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func event(name string, id uint64, fields header.SampleType) header.Event {
	attr := header.Attr{
		Type:         header.TypeSoftware,
		SamplePeriod: 1,
		SampleType:   header.SampleIdentifier | header.SampleIP | header.SampleTID | fields,
		Flags:        header.FlagSampleIDAll,
	}
	return header.Event{Name: name, IDs: []uint64{id}, Attr: attr}
}

// build returns a recording whose temporary folder must be empty at the end of the test.
func build(t *testing.T, meta perfdata.Meta, bodies ...records.Body) *perfdata.File {
	dir := t.TempDir()
	t.Cleanup(func() {
		if left := must(os.ReadDir(dir)); len(left) > 0 {
			t.Errorf("temporary files are left: %v", left)
		}
	})
	return must(perfdata.FromBytes(must(writer.Marshal(meta, nil, bodies...)), &perfdata.Options{TempDir: dir}))
}

// numbered returns a recording of samples whose ips count from 0.
func numbered(t *testing.T, count int) *perfdata.File {
	bodies := make([]records.Body, count)
	for i := range bodies {
		bodies[i] = &records.Sample{IP: uint64(i)}
	}
	return build(t, perfdata.Meta{Events: []header.Event{event("a", 1, 0)}}, bodies...)
}

// on makes a Test of a question about the opened candidate.
func on(question func(*perfdata.File) bool) shrink.Test {
	return func(path string) (bool, error) {
		f := must(perfdata.Open(path, nil))
		defer f.Close()
		return question(f), nil
	}
}

func hasIPs(wanted ...uint64) shrink.Test {
	return on(func(f *perfdata.File) bool {
		found := 0
		for r := f.Records(perfdata.FileOrder); r.Next(); {
			if ip, ok := r.Record().IP(); ok && slices.Contains(wanted, ip) {
				found++
			}
		}
		return found == len(wanted)
	})
}

func bodiesOf[T records.Body](f *perfdata.File) []T {
	var found []T
	for r := f.Records(perfdata.FileOrder); r.Next(); {
		if body, ok := must(new(records.Decoder).Decode(r.Record().Clone())).(T); ok {
			found = append(found, body)
		}
	}
	return found
}

func open(t *testing.T, path string) *perfdata.File {
	f := must(perfdata.Open(path, nil))
	t.Cleanup(func() { f.Close() })
	return f
}

func outputIn(t *testing.T) edit.Output { return edit.Output{Path: filepath.Join(t.TempDir(), "out")} }

// reduce returns the result, which must pass.
func reduce(t *testing.T, f *perfdata.File, test shrink.Test) (*perfdata.File, *shrink.Report) {
	t.Helper()
	out := outputIn(t)
	report, err := shrink.Reduce(t.Context(), f, out, test, nil)
	if err != nil {
		t.Fatal(err)
	}
	if !must(test(out.Path)) {
		t.Fatal("the result does not pass")
	}

	result := open(t, out.Path)
	if report.After.Bytes != result.Size() {
		t.Errorf("the report says %d bytes, but there are %d", report.After.Bytes, result.Size())
	}
	return result, report
}

func TestFewSamplesAmongManyTakeAtMost200Runs(t *testing.T) {
	f := numbered(t, 100_000)
	for _, wanted := range [][]uint64{{61_803}, {0, 99_999}, {31_415, 92_653}} {
		runs := 0
		result, report := reduce(t, f, func(path string) (bool, error) {
			runs++
			return hasIPs(wanted...)(path)
		})
		runs-- // that on the result

		t.Logf("%v: %d runs", wanted, runs)
		if runs > 200 || report.Runs != runs {
			t.Errorf("%v: %d runs, and %d reported", wanted, runs, report.Runs)
		}
		if left := len(bodiesOf[records.Body](result)); left != len(wanted) {
			t.Errorf("%v: %d records are left", wanted, left)
		}
	}
}

func TestFeaturesEventsAndStacksShrinkToo(t *testing.T) {
	const stacks = header.SampleCallchain | header.SampleBranchStack | header.SampleStackUser
	meta := perfdata.Meta{Events: []header.Event{event("a", 1, header.SampleCPU), event("b", 2, stacks), event("c", 3, 0)}}
	must(0, meta.Features.Put(&features.Hostname{}))
	must(0, meta.Features.Put(&features.Arch{}))
	user := uint64(records.ContextUser)
	f := build(t, meta,
		&records.Comm{PID: 7, TID: 7, Comm: []byte("demo")},
		&records.Sample{Event: 2},
		&records.Sample{
			Event:       1,
			Callchain:   records.Callchain{user, 10, 20, 30, 40, 50},
			BranchStack: make([]records.Branch, 4),
			StackUser:   records.Stack{Data: make([]byte, 800)},
		},
	)

	result, _ := reduce(t, f, on(func(f *perfdata.File) bool {
		isDeep := func(s *records.Sample) bool { return slices.Contains(s.Callchain, 30) && len(s.StackUser.Data) > 20 }
		hasName := len(bodiesOf[*records.Comm](f)) > 0
		return hasName && f.Meta().Features.Has(features.IDArch) && slices.ContainsFunc(bodiesOf[*records.Sample](f), isDeep)
	}))

	if left := result.Meta(); len(left.Events) != 1 || left.Events[0].Name != "b" || left.Features.Has(features.IDHostname) {
		t.Errorf("left: %+v", left)
	}
	s := bodiesOf[*records.Sample](result)[0]
	if !slices.Equal(s.Callchain, records.Callchain{user, 10, 20, 30}) || len(s.BranchStack) != 0 || len(s.StackUser.Data) != 24 {
		t.Errorf("left: %+v", s)
	}
	if name := bodiesOf[*records.Comm](result)[0]; string(name.Comm) != "demo" || name.SampleID.ID == 1 {
		t.Errorf("the name did not move to the event that is left: %+v", name)
	}
}

func TestAGroupLosesAMemberWithItsValues(t *testing.T) {
	result, _ := reduce(t, open(t, testenv.Own(t, "6.1-group.data")), on(func(f *perfdata.File) bool {
		return len(bodiesOf[*records.Sample](f)) > 0
	}))

	events := result.Meta().Events
	values := bodiesOf[*records.Sample](result)[0].Read.Values
	if len(events) != 1 || len(values) != 1 || !slices.Contains(events[0].IDs, values[0].ID) {
		t.Errorf("events %+v, values %+v", events, values)
	}
}

func TestASampleKeepsItsDeferredChain(t *testing.T) {
	isDeferred := func(s *records.Sample) bool {
		_, deferred := s.Callchain.Cookie()
		return deferred
	}
	result, _ := reduce(t, open(t, testenv.Own(t, "7.3-defer.data")), on(func(f *perfdata.File) bool {
		return slices.ContainsFunc(bodiesOf[*records.Sample](f), isDeferred)
	}))

	samples := bodiesOf[*records.Sample](result)
	chains := bodiesOf[*records.CallchainDeferred](result)
	cookie, _ := samples[0].Callchain.Cookie()
	if len(samples) != 1 || len(chains) != 1 || chains[0].Cookie != cookie {
		t.Errorf("%d samples, chains %+v", len(samples), chains)
	}
}

func stores(wanted records.Type) func(*perfdata.File) bool {
	return func(f *perfdata.File) bool {
		for r := f.Records(perfdata.Stored); r.Next(); {
			if r.Record().Type() == wanted {
				return true
			}
		}
		return false
	}
}

func TestTheContainerStaysOnlyIfItIsTheCause(t *testing.T) {
	for name, isCause := range map[string]func(*perfdata.File) bool{
		"6.1-zstd-pipe.data":    func(f *perfdata.File) bool { return must(f.Layout()).Pipe() },
		"6.12-zstd-pipe.data":   stores(records.TypeCompressed),
		"7.3-zstd.data":         stores(records.TypeCompressed2),
		"7.3-threads-zstd.data": func(f *perfdata.File) bool { return must(f.Layout()).Dir != "" },
	} {
		t.Run(name, func(t *testing.T) {
			result, report := reduce(t, open(t, testenv.Own(t, name)), on(func(f *perfdata.File) bool {
				return isCause(f) && len(bodiesOf[*records.Sample](f)) > 0
			}))
			if samples := len(bodiesOf[*records.Sample](result)); samples != 1 || len(report.Notes) != 1 {
				t.Errorf("%d samples, notes %q", samples, report.Notes)
			}
		})
	}
}

func TestARefusalWritesNothing(t *testing.T) {
	compressed := open(t, testenv.Own(t, "7.3-zstd.data"))
	for _, c := range []struct {
		input *perfdata.File
		test  shrink.Test
		want  error
	}{
		{input: numbered(t, 10), test: hasIPs(10), want: shrink.ErrOriginalFails},
		{input: open(t, testenv.Own(t, "6.12-killed.data")), test: hasIPs(), want: perfdata.ErrTruncated},
		{
			input: compressed,
			test:  on(func(f *perfdata.File) bool { return f.Size() == compressed.Size() }),
			want:  shrink.ErrRewriteFails,
		},
	} {
		out := outputIn(t)
		report, err := shrink.Reduce(t.Context(), c.input, out, c.test, nil)
		if _, missing := os.Stat(out.Path); !errors.Is(err, c.want) || report != nil || missing == nil {
			t.Errorf("got %v and %v, want %v and no file", report, err, c.want)
		}
	}
}

func TestAnOutputThatCannotBeWrittenFailsBeforeTheSearch(t *testing.T) {
	runs := 0
	out := edit.Output{Path: filepath.Join(t.TempDir(), "missing", "out")}
	_, err := shrink.Reduce(t.Context(), numbered(t, 10), out, func(string) (bool, error) {
		runs++
		return true, nil
	}, nil)
	if !errors.Is(err, os.ErrNotExist) || runs > 2 {
		t.Errorf("%v after %d runs", err, runs)
	}
}

func TestCancellingKeepsTheBestSoFar(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stopEarly := func(r shrink.Report) {
		if r.After.Records <= 250 {
			cancel()
		}
	}
	spoils := func(path string) (bool, error) {
		defer os.Remove(path)
		return hasIPs(600)(path)
	}

	out := outputIn(t)
	report, err := shrink.Reduce(ctx, numbered(t, 1000), out, spoils, &shrink.Options{Progress: stopEarly})
	if !errors.Is(err, context.Canceled) || report == nil {
		t.Fatalf("got %v and %v", report, err)
	}
	if left := len(bodiesOf[*records.Sample](open(t, out.Path))); left != 250 || !must(hasIPs(600)(out.Path)) {
		t.Errorf("%d samples are left", left)
	}
}
