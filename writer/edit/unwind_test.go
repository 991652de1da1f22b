package edit_test

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

// stacksDir has recordings of one program on several architectures, beside their binaries.
const stacksDir = "../../testdata/corpus/stacks"

var (
	amd64Stacks  = filepath.Join(stacksDir, "amd64.data")
	withBinaries = symbolize.Options{Symfs: stacksDir, Hermetic: true, Unwind: true}
	unwinding    = edit.Options{Unwind: &withBinaries}
)

// stacksOf returns each sample with its frames, and the depth of the deepest stack.
func stacksOf(t *testing.T, f *perfdata.File, opts symbolize.Options) (all []string, deepest int) {
	t.Helper()
	s := session.New(f, nil)
	defer s.Close()
	defer symbolize.New(s, &opts).Close()

	for s.Next() {
		sample := s.Sample()
		line := fmt.Appendln(nil, sample.Event, sample.Comm, sample.TID, sample.Time, sample.Period)
		stack := sample.AppendStack(nil)
		for _, frame := range stack {
			line = fmt.Appendln(line, frame.Address, frame.Mode, frame.Return, frame.ObjectName())
		}
		all = append(all, string(line))
		deepest = max(deepest, len(stack))
	}
	if err := s.Err(); err != nil {
		t.Fatal(err)
	}
	return all, deepest
}

// expectSameStacks checks that out needs no binary for the stacks that unwinding finds in f.
func expectSameStacks(t *testing.T, f, out *perfdata.File) (deepest int) {
	t.Helper()
	want, deepest := stacksOf(t, f, withBinaries)
	for _, opts := range []symbolize.Options{hermetic, withBinaries} {
		got, _ := stacksOf(t, out, opts)
		equal(t, want, got)
	}
	return deepest
}

// amd64Bodies returns the metadata and the records of the x86-64 recording, and the samples among those.
func amd64Bodies(t *testing.T) (meta perfdata.Meta, bodies []records.Body, samples []*records.Sample) {
	t.Helper()
	f := open(t, amd64Stacks)
	reader := f.Records(perfdata.TimeOrder)
	defer reader.Close()
	for reader.Next() {
		if !reader.Record().Type().Kernel() {
			continue
		}
		body, err := new(records.Decoder).Decode(reader.Record().Clone())
		if err != nil {
			t.Fatal(err)
		}
		bodies = append(bodies, body)
		if sample, ok := body.(*records.Sample); ok {
			samples = append(samples, sample)
		}
	}

	meta = f.Meta()
	meta.Features.Delete(features.IDCompressed)
	return meta, bodies, samples
}

func TestUnwoundStacksNeedNoBinaries(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(stacksDir, "*.data"))
	if len(paths) == 0 {
		t.Fatal("no recordings")
	}

	big := header.BigEndian
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			f := open(t, path)
			pipe, _ := copied(t, f, &edit.Options{Mode: edit.PipeMode})
			for _, in := range []*perfdata.File{f, pipe} {
				for _, opts := range []edit.Options{{}, {Mode: edit.FileMode, Decompress: true, ByteOrder: &big}} {
					opts.Unwind = &withBinaries
					out, report := copied(t, in, &opts)
					if deepest := expectSameStacks(t, f, out); deepest < 5 {
						t.Errorf("the deepest stack has %d frames: %q", deepest, report.Notes)
					}

					attr := out.Meta().Events[0].Attr
					hasCopies := attr.SampleType&(header.SampleStackUser|header.SampleRegsUser) != 0
					hasSettings := attr.SampleStackUser != 0 || attr.SampleRegsUser != 0
					if hasCopies || hasSettings || attr.Flags&header.FlagExcludeCallchainUser != 0 {
						t.Errorf("the attr is %+v", attr)
					}
				}
			}
		})
	}
}

func TestUnwindingKeepsEverySampleOfTheCorpus(t *testing.T) {
	eachWhole(t, func(t *testing.T, rec testenv.Recording) {
		f := open(t, rec.Path)
		copies := func(e header.Event) bool { return e.Attr.SampleType&header.SampleRegsUser != 0 }
		if !slices.ContainsFunc(f.Meta().Events, copies) {
			return
		}

		var buffer bytes.Buffer
		_, err := edit.Copy(f, edit.Output{Writer: &buffer}, &unwinding)
		if err != nil && strings.Contains(err.Error(), "this architecture") {
			t.Skip(err)
		}
		out, _ := copied(t, f, &unwinding)
		expectSameStacks(t, f, out)
	})
}

func TestUnwindingGoesWithEveryStep(t *testing.T) {
	f := open(t, amd64Stacks)
	for _, steps := range [][]edit.Step{
		{edit.Filter{}}, {edit.Repair{}}, {edit.Retarget{Version: "6.1"}}, {edit.Filter{}, edit.Repair{}},
	} {
		out, _ := copied(t, f, &unwinding, steps...)
		expectSameStacks(t, f, out)
	}

	merged := filepath.Join(t.TempDir(), "merged.data")
	if _, err := edit.Merge([]*perfdata.File{f}, edit.Output{Path: merged}, &unwinding); err != nil {
		t.Fatal(err)
	}
	expectSameStacks(t, f, open(t, merged))
}

func TestUnwindingMakesARecordingTwentyTimesSmaller(t *testing.T) {
	plain := &edit.Options{Decompress: true}
	before := len(content(t, through(t, amd64Stacks, plain)))
	plain.Unwind = &withBinaries
	if after := len(content(t, through(t, amd64Stacks, plain))); after*20 > before {
		t.Errorf("%d bytes became %d", before, after)
	}
}

func TestPerfShowsUnwoundStacks(t *testing.T) {
	// Without the binary, perf can have the addresses only from the callchains.
	var want []string
	s := session.New(open(t, amd64Stacks), nil)
	defer s.Close()
	defer symbolize.New(s, &withBinaries).Close()
	for s.Next() {
		want = append(want, fmt.Sprint(len(s.Sample().AppendStack(nil))))
	}
	slices.Sort(want)

	for _, version := range []string{"6.1", "6.12", "7.3"} {
		out := through(t, amd64Stacks, &unwinding, edit.Retarget{Version: version})
		var got []string
		for _, line := range perfSamples(t, version, out, "tid,ip", "--max-stack", "1000") {
			got = append(got, fmt.Sprint(len(strings.Fields(line))-1))
		}
		slices.Sort(got)
		equal(t, want, got)
	}
}

func folded(t *testing.T, f *perfdata.File, opts symbolize.Options) []string {
	t.Helper()
	s := session.New(f, nil)
	defer s.Close()
	z := symbolize.New(s, &opts)
	defer z.Close()

	profile, err := export.Collect(s, &export.Options{Symbolizer: z})
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	if err := profile.WriteFolded(&text, export.WeightPeriod); err != nil {
		t.Fatal(err)
	}
	return slices.Collect(strings.Lines(text.String()))
}

func TestScrubKeepsNamedStacksAndNoMemory(t *testing.T) {
	// The environment is at the top of a stack, beyond its outermost frame.
	const secret = "PASSWORD=hunter2"
	meta, bodies, all := amd64Bodies(t)
	for _, sample := range all {
		if data := sample.StackUser.Data; uint64(len(data)) < sample.StackUser.Size && len(data) > len(secret) {
			copy(data[len(data)-len(secret):], secret)
		}
	}
	path := fixture(t, meta, bodies...)
	holds(t, path, true, secret)

	out := through(t, path, &edit.Options{Unwind: &withBinaries, Symbols: &withBinaries}, edit.Scrub{})
	holds(t, out, false, secret[:8], secret[8:])
	got := folded(t, open(t, out), hermetic)
	equal(t, folded(t, open(t, amd64Stacks), withBinaries), got)
	if !strings.Contains(strings.Join(got, ""), ";_start;start;main;") {
		t.Errorf("no stack is whole: %q", got)
	}
}

func TestEditsThatLoseUserFramesSayWhatHelps(t *testing.T) {
	f := open(t, amd64Stacks)
	_, report := copied(t, f, nil, edit.Scrub{})
	expectNote(t, report, "lost their user frames with the copy of their stack; --unwind")
	_, report = copied(t, f, &edit.Options{Symbols: &withBinaries})
	expectNote(t, report, "only the binaries can unwind; --unwind")

	_, report = copied(t, f, &edit.Options{Symbols: &withBinaries, Unwind: &withBinaries}, edit.Scrub{})
	if strings.Contains(strings.Join(report.Notes, "\n"), "--unwind") {
		t.Error(report.Notes)
	}
}

func TestCutStacksAreCounted(t *testing.T) {
	_, _, all := amd64Bodies(t)
	_, report := copied(t, open(t, amd64Stacks), &edit.Options{Unwind: &hermetic})
	expectNote(t, report, fmt.Sprintf("the %d stacks that are cut", len(all)))
	expectNote(t, report, "amd64")
}

func TestStacksOfAnUnknownArchitectureAreNotGivenUp(t *testing.T) {
	meta, bodies, _ := amd64Bodies(t)
	meta.Features.Delete(features.IDEMachine)
	if err := meta.Features.Put(&features.Arch{Name: "mips64"}); err != nil {
		t.Fatal(err)
	}
	_, err := edit.Copy(open(t, fixture(t, meta, bodies...)), edit.Output{Writer: new(bytes.Buffer)}, &unwinding)
	if err == nil || !strings.Contains(err.Error(), "architecture cannot be unwound") {
		t.Errorf("got %v", err)
	}
}

func TestEachSampleGetsItsOwnStackAmongGroupsAndDeferredChains(t *testing.T) {
	const copying, member, deferring = 0, 1, 2
	meta, bodies, _ := amd64Bodies(t)

	leader := meta.Events[0].Attr
	leader.SampleType |= header.SampleIdentifier | header.SampleRead
	leader.ReadFormat = header.ReadID | header.ReadGroup
	plain := leader
	plain.SampleType &^= header.SampleRead | header.SampleStackUser | header.SampleRegsUser
	plain.Flags = header.FlagSampleIDAll | header.FlagDeferCallchain | header.FlagDeferOutput
	meta.Events = []header.Event{
		copying:   {Name: "leader", Attr: leader, IDs: []uint64{1}},
		member:    {Name: "member", Attr: leader, IDs: []uint64{2}},
		deferring: {Name: "deferring", Attr: plain, IDs: []uint64{3}},
	}

	var mixed []records.Body
	var count uint64
	for _, body := range bodies {
		sample, isSample := body.(*records.Sample)
		if !isSample {
			mixed = append(mixed, body)
			continue
		}

		// No counter moves in every third record, and every other was taken in the kernel.
		count++
		value := count - count/3
		sample.ID = 1
		sample.Read.Values = []records.Count{{ID: 1, Value: value}, {ID: 2, Value: value / 2}}
		if count%2 == 0 {
			sample.Misc = records.ModeKernel
			sample.IP = kernelText
			sample.Callchain = records.Callchain{uint64(records.ContextKernel), kernelText, kernelText + 8}
		}

		waiting := sampleAt(sample.PID, sample.Time, kernelText)
		waiting.Event = deferring
		waiting.Callchain = records.Callchain{
			uint64(records.ContextKernel), kernelText, uint64(records.ContextUserDeferred), count,
		}
		chain := &records.CallchainDeferred{
			Cookie: count, IPs: records.Callchain{count},
			SampleID: records.SampleID{Event: deferring, PID: sample.PID, TID: sample.PID, Time: sample.Time},
		}
		mixed = append(mixed, waiting, sample, chain)
	}

	f := open(t, fixture(t, meta, mixed...))
	out, report := copied(t, f, &unwinding)
	if deepest := expectSameStacks(t, f, out); deepest < 5 {
		t.Errorf("the deepest stack has %d frames", deepest)
	}
	expectNote(t, report, fmt.Sprint("no reader shows them: ", count/3))

	// If an event that is unwound defers too, all deferred chains are joined.
	meta.Events[copying].Attr.Flags |= header.FlagDeferCallchain
	f = open(t, fixture(t, meta, mixed...))
	out, report = copied(t, f, &unwinding)
	expectSameStacks(t, f, out)
	expectNote(t, report, "joined deferred")
}

func TestAnUnwoundStackIsCutToFitItsRecord(t *testing.T) {
	meta, _, all := amd64Bodies(t)
	if err := meta.Features.Put(&features.Cmdline{Args: []string{"perf", "record", "--user-regs"}}); err != nil {
		t.Fatal(err)
	}
	attr := &meta.Events[0].Attr
	attr.SampleType = attr.SampleType&^header.SampleCallchain | header.SampleRaw

	// The copy takes three words, and a callchain with a kernel frame and a user frame five.
	sample := all[0]
	sample.Misc = records.ModeKernel
	sample.Callchain = nil
	sample.StackUser = records.Stack{Size: 8, Data: make([]byte, 8)}
	sample.Raw = make([]byte, 4)
	small, err := records.NewSchema(meta.ByteOrder, meta.Events).Append(nil, sample)
	if err != nil {
		t.Fatal(err)
	}
	sample.Raw = make([]byte, 4+(records.MaxSize-len(small))&^7)

	out, report := copied(t, open(t, fixture(t, meta, sample)), &unwinding)
	expectNote(t, report, "to fit in a record: 1")

	s := session.New(out, nil)
	defer s.Close()
	if !s.Next() {
		t.Fatal(s.Err())
	}
	equal(t, records.Callchain{uint64(records.ContextKernel), sample.IP}, s.Sample().Callchain)
	equal(t, sample.RegsUser.Values, s.Sample().Record.RegsUser.Values)
}
