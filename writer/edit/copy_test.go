package edit_test

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

const allFields = "comm,pid,tid,time,event,period,ip,sym,dso"

func TestCopyWithoutOptionsGivesTheSameBytes(t *testing.T) {
	eachWhole(t, func(t *testing.T, rec testenv.Recording) {
		if !bytes.Equal(content(t, rec.Path), content(t, through(t, rec.Path, nil))) {
			t.Error("the bytes differ")
		}
	})
}

func TestAnEmptyOutputIsRefused(t *testing.T) {
	_, err := edit.Copy(open(t, testenv.Own(t, "6.1-small.data")), edit.Output{}, nil)
	if err == nil || !strings.Contains(err.Error(), "neither a Path nor a Writer") {
		t.Errorf("error %v", err)
	}
}

func TestEveryContainerMeansTheSame(t *testing.T) {
	eachWhole(t, func(t *testing.T, rec testenv.Recording) {
		original := open(t, rec.Path)
		for name, opts := range map[string]*edit.Options{
			"reencode": {Reencode: true}, "zstd": {Zstd: 1}, "decompress": {Decompress: true}, "pipe": {Mode: edit.PipeMode},
			"file": {Mode: edit.FileMode}, "swap": {ByteOrder: new(1 - original.Meta().ByteOrder)},
		} {
			found, err := edit.Diff(original, open(t, through(t, rec.Path, opts)), 5)
			found = slices.DeleteFunc(found, func(d edit.Difference) bool {
				id, _ := features.ParseID(strings.TrimPrefix(d.Where, "feature "))
				sec, _ := original.Meta().Features.Section(id)
				return name == "pipe" && d.B == "" && len(sec.Data) > 65519 // no record holds it
			})
			if err != nil || len(found) > 0 {
				t.Errorf("%s: %v, %v", name, found, err)
			}
		}
	})
}

func TestPerfReadsEveryContainer(t *testing.T) {
	for _, name := range []string{"6.1-callchain.data", "6.1-tracepoint.data", "6.1-group.data", "6.1-pipe.data", "6.1-zstd.data", "6.1-zstd-pipe.data"} {
		for _, version := range testenv.PerfVersions {
			t.Run(name+"/"+version, func(t *testing.T) {
				t.Parallel()
				path, fields := testenv.Own(t, name), allFields
				if strings.Contains(name, "tracepoint") {
					fields = "comm,tid,time,event,trace"
				}
				want := perfSamples(t, version, path, fields)
				for _, opts := range []*edit.Options{
					{Reencode: true}, {Zstd: 3}, {Decompress: true}, {Mode: edit.PipeMode}, {Mode: edit.FileMode},
					{Mode: edit.FileMode, ByteOrder: new(header.BigEndian)},
				} {
					t.Logf("%+v", opts)
					equal(t, want, perfSamples(t, version, through(t, path, opts), fields))
				}
			})
		}
	}
}

func TestEveryPerfReadsWhatWasRetargetedForIt(t *testing.T) {
	eachWhole(t, func(t *testing.T, rec testenv.Recording) {
		for _, version := range testenv.PerfVersions {
			out := through(t, rec.Path, &edit.Options{Mode: edit.FileMode}, edit.Retarget{Version: version})
			if got := perfCount(t, version, out); got != rec.Samples {
				t.Errorf("perf %s finds %d samples, want %d", version, got, rec.Samples)
			}
		}
	})
}

func TestOldPerfShowsDeferredStacksWhole(t *testing.T) {
	path := testenv.Own(t, "7.3-defer-zstd.data")
	out := through(t, path, nil, edit.Retarget{Version: "6.1"})
	equal(t, samples(t, path), samples(t, out))
	want := perfSamples(t, "7.3", path, "comm,tid,time,period,ip,dso")
	if !slices.ContainsFunc(want, func(s string) bool { return strings.Count(s, "/workload") > 3 }) {
		t.Fatal("the recording has no user stacks")
	}
	// Versions differ in whether they print a frame's address or its offset.
	depths := func(all []string) (n []int) {
		for _, s := range all {
			n = append(n, strings.Count(s, "/workload"))
		}
		return n
	}
	equal(t, depths(want), depths(perfSamples(t, "6.1", out, "comm,tid,time,period,ip,dso")))
}

func TestDamageWritesNothingUnlessRepairIsAskedFor(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out.data")
	if _, err := edit.Copy(open(t, testenv.Own(t, "6.12-killed.data")), edit.Output{Path: out}, nil); !errors.Is(err, perfdata.ErrTruncated) {
		t.Errorf("got %v", err)
	}
	if _, err := os.Stat(out); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the output is there: %v", err)
	}
}

func TestPerfReadsWhatRepairSaved(t *testing.T) {
	check := func(t *testing.T, path string, want uint64) {
		out := through(t, path, &edit.Options{Mode: edit.FileMode}, edit.Repair{})
		if got := uint64(len(samples(t, out))); got != want || want == 0 {
			t.Errorf("got %d samples, want %d", got, want)
		}
		for _, version := range testenv.PerfVersions {
			if got := uint64(len(perfSamples(t, version, out, "tid,time,event"))); got != want {
				t.Errorf("perf %s shows %d samples, want %d", version, got, want)
			}
		}
	}
	for _, rec := range testenv.Recordings(t) {
		if !rec.Whole {
			t.Run(rec.Name, func(t *testing.T) { check(t, rec.Path, rec.Samples) })
		}
		if rec.Name != "6.12-tracepoint.data" && rec.Name != "7.3-zstd.data" {
			continue
		}
		t.Run("without features/"+rec.Name, func(t *testing.T) {
			var h header.File
			b, cut := content(t, rec.Path), filepath.Join(t.TempDir(), "cut.data")
			if err := errors.Join(h.Decode(b), os.WriteFile(cut, b[:h.Data.Offset+h.Data.Size+3], 0o600)); err != nil {
				t.Fatal(err)
			}
			check(t, cut, rec.Samples)
		})
	}
}

func TestARecordThatDoesNotDecodeIsDroppedOnlyByRepair(t *testing.T) {
	path := fixture(t, clockEvent(0, 0), &records.Sample{Time: 1}, &records.Sample{Time: 0x7e57}, &records.Sample{Time: 3})

	// Cut the second sample's time off, and make a FINISHED_ROUND of it.
	data := content(t, path)
	time := bytes.Index(data, []byte("\x57\x7e\x00\x00"))
	data[time-24+6] = 24
	copy(data[time:], []byte{byte(records.TypeFinishedRound), 0, 0, 0, 0, 0, 8, 0})
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}

	for _, step := range []edit.Step{edit.Retarget{Version: "7.3"}, edit.Filter{}} {
		_, err := edit.Copy(open(t, path), edit.Output{Writer: io.Discard}, nil, step)
		if _, ok := errors.AsType[*perfdata.FormatError](err); !ok {
			t.Errorf("%T: got %v", step, err)
		}
		equal(t, []uint64{1, 3}, timesOfType(t, through(t, path, nil, step, edit.Repair{}), records.TypeSample))
	}
	if !bytes.Equal(data, content(t, through(t, path, nil))) {
		t.Error("a plain copy has other bytes")
	}
}

func TestAJoinedStackKeepsItsNamesAcrossAnExec(t *testing.T) {
	path := testenv.Own(t, "7.3-defer.data")
	out := through(t, path, nil, edit.Retarget{Version: "6.1"})
	equal(t, samples(t, path), samples(t, out))

	const fields = "comm,tid,time,ip,dso"
	unknown := func(lines []string) int { return strings.Count(strings.Join(lines, " "), "[unknown]") }
	want := unknown(perfSamples(t, "7.3", path, fields))
	if got := unknown(perfSamples(t, "6.1", out, fields)); got != want {
		t.Errorf("perf 6.1 has no file for %d frames, perf 7.3 for %d of the input", got, want)
	}
}

func TestAnExecThatCannotMoveIsReported(t *testing.T) {
	at := func(time uint64) records.SampleID { return records.SampleID{PID: 1, TID: 1, Time: time} }
	f := open(t, fixture(t, clockEvent(header.SampleCallchain, header.FlagDeferCallchain),
		&records.Sample{PID: 1, TID: 1, Time: 1, Callchain: records.Callchain{uint64(records.ContextUserDeferred), 9}},
		&records.Sample{PID: 1, TID: 1, Time: 2},
		&records.Comm{PID: 1, TID: 1, Comm: []byte("new"), SampleID: at(3)},
		&records.CallchainDeferred{Cookie: 9, IPs: records.Callchain{0x1000}, SampleID: at(4)}))

	out, report := copied(t, f, nil, edit.Retarget{Version: "6.1"})
	if name := resolve(t, out)[1].Comm; name != ":1" {
		t.Errorf("the sample before the exec is named %q", name)
	}
	if notes := strings.Join(report.Notes, "\n"); !strings.Contains(notes, "from before an exec or rename: 1") {
		t.Errorf("the notes are %q", notes)
	}
}

func TestOnlyAPipesMetadataIsFolded(t *testing.T) {
	f := open(t, testenv.Own(t, "6.12-pipe.data"))
	var want int64
	for r := f.Records(perfdata.FileOrder); r.Next(); {
		if kind := r.Record().Type(); kind == records.TypeAttr || kind == records.TypeFeature {
			want++
		}
	}
	if _, report := copied(t, f, &edit.Options{Mode: edit.FileMode}); report.Folded != want || want == 0 {
		t.Errorf("got %v, want %d folded", report, want)
	}
}

func TestAChainKeepsTheCompressionAndLeavesNoTemporaryFile(t *testing.T) {
	f := open(t, testenv.Own(t, "7.3-zstd.data"))
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)

	out, _ := copied(t, f, nil, edit.Repair{}, edit.Filter{Every: 2})
	if !out.Meta().Features.Has(features.IDCompressed) {
		t.Error("the output is not compressed")
	}
	if _, err := edit.Copy(f, edit.Output{Writer: io.Discard}, nil, edit.Repair{}, edit.Filter{Every: -1}, edit.Repair{}); err == nil {
		t.Error("a bad step in a chain is accepted")
	}
	if left, err := os.ReadDir(temporary); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}
