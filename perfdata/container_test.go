package perfdata_test

import (
	"bytes"
	"compress/gzip"
	"errors"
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
)

func hostname(name string) []byte { return append(words(uint64(len(name) + 1))[:4], name+"\x00"...) }

// Each of these holds the samples 1 and 2, and copies to the same bytes.
func TestContainerTraps(t *testing.T) {
	one, two, both := samples(1), samples(2), samples(1, 2)
	decoy := samples(99)
	plain := fileOf(0, both)
	for name, b := range map[string][]byte{
		"AUXTRACE has its payload outside its size":     fileOf(0, one, record(records.TypeAuxtrace, words(sampleSize, 0, 0, 0, 0)), decoy, two),
		"TRACING_DATA has its payload outside its size": pipeOf(one, record(records.TypeTracingData, words(sampleSize)), decoy, two),
		"TRACING_DATA of 12 bytes":                      pipeOf(one, record(records.TypeTracingData, words(sampleSize)[:4]), decoy, two),
		"simpleperf's TRACING_DATA has it inside":       fileOf(0, one, record(records.TypeTracingData, words(sampleSize)[:4], decoy, make([]byte, 40)), two),
		"records at odd offsets":                        withFeature(fileOf(0, record(records.TypeFeature, words(3), hostname("ab")), both), 21, words(1, 2)),
		"unknown record types":                          fileOf(0, one, record(23, words(1)), record(200, words(2)), two),
		"an empty unknown feature":                      withFeature(plain, 255, nil),
		"bytes after the last section":                  append(withFeature(plain, 3, hostname("h")), "stale"...),
		"attrs after the data":                          slices.Concat(plain[:8], words(104, 80, 152, 80, 104, 48, 0, 0, 0, 0, 0, 0), both, attr(0), words(152, 0)),
		"an attr shorter than its slot":                 slices.Concat(plain[:8], words(104, 88, 104, 88, 192, 48, 0, 0, 0, 0, 0, 0), attr(0), words(0xdead, 104, 0), both),
		"a header of 72 bytes":                          slices.Concat(plain[:8], words(72, 80, 72, 80, 152, 48, 0, 0), attr(0), words(72, 0), both),
		"the magic PERFFILE":                            append([]byte("PERFFILE"), plain[8:]...),
		"a PERFFILE pipe":                               append([]byte("PERFFILE"), pipeOf(both)[8:]...),
		"an ATTR record that adds an event to a file":   fileOf(0, record(records.TypeAttr, attr(0), words(5)), both),
		"an EVENT_ID record that adds an id to a file":  fileOf(0, record(records.TypeSimpleperfEventID, words(1, 0, 5)), both),
	} {
		t.Run(name, func(t *testing.T) {
			path := store(t, b)
			wantTimes(t, path, perfdata.FileOrder, nil, 1, 2)
			wantSameCopy(t, path)
		})
	}
}

func TestUnfinishedFileHasRecordsWhereItsTableShouldBe(t *testing.T) {
	killed := append(fileOf(0), samples(1, 2)...)
	wantTimes(t, store(t, killed), perfdata.FileOrder, perfdata.ErrTruncated, 1, 2)
	killed[72] = 0xf8
	wantTimes(t, store(t, killed), perfdata.FileOrder, perfdata.ErrTruncated, 1, 2)
	wantTimes(t, store(t, withFeature(fileOf(0), 3, hostname("no records"))), perfdata.FileOrder, nil)
}

func TestDamagedFeatureTableDoesNotCostTheSamples(t *testing.T) {
	b := withFeature(fileOf(0, samples(1, 2)), 3, hostname("h"))
	le.PutUint64(b[dataStart+2*sampleSize:], 1<<60)
	wantTimes(t, store(t, b), perfdata.FileOrder, perfdata.ErrCorrupt, 1, 2)
}

func TestFramingErrorsStopAfterTheLastGoodRecord(t *testing.T) {
	for name, b := range map[string][]byte{
		"text after a pipe":      pipeOf(samples(1), []byte("[ perf record: Woken up 1 times to write data ]\n")),
		"a size of 0":            fileOf(0, samples(1), words(9), samples(2)),
		"a size past the data":   append(fileOf(0, samples(1, 2)[:40]), make([]byte, 64)...),
		"two pipes, end to end":  slices.Concat(pipeOf(samples(1)), pipeOf(samples(2))),
		"split pieces of a rest": fileOf(0, samples(1), record(records.TypeSimpleperfSplit, words(1)), record(records.TypeSimpleperfSplitEnd)),
	} {
		t.Run(name, func(t *testing.T) { wantTimes(t, store(t, b), perfdata.FileOrder, perfdata.ErrCorrupt, 1) })
	}
}

func TestPipeFeaturesComeBeforeOrAfterAttrsWithAnyEndMarker(t *testing.T) {
	host, event := record(records.TypeFeature, words(3), hostname("h")), record(records.TypeAttr, attr(0))
	marker := func(n uint64) []byte { return record(records.TypeFeature, words(n)) }
	for _, start := range [][][]byte{{host, event}, {event, host, marker(32)}, {event, host, marker(35)}} {
		eachBackend(t, store(t, slices.Concat(pipeHeader, slices.Concat(start...), samples(1))), perfdata.FileOrder, func(t *testing.T, r *perfdata.Reader) {
			if m := r.Meta(); len(m.Events) != 1 || m.Features.Hostname() != "h" || len(m.Features.Sections()) != 1 {
				t.Errorf("got %+v", m)
			}
		})
	}
}

func TestEventDeclaredInMidStreamChangesOnlyItsReader(t *testing.T) {
	f := must(perfdata.FromBytes(pipeOf(samples(1), record(records.TypeAttr, attr(sorted), words(7)), samples(2)), nil))
	r := f.Records(perfdata.FileOrder)
	drain(r)
	if file, reader := len(f.Meta().Events), len(r.Meta().Events); file != 1 || reader != 2 {
		t.Errorf("the file has %d events and the reader %d, want 1 and 2", file, reader)
	}
}

func TestEventNames(t *testing.T) {
	for name, want := range map[string]string{
		"6.1-group.data":                            "cpu-clock page-faults",
		"6.12-inject.data":                          "cpu-clock",
		"6.12-tracepoint-pipe.data":                 "sched:sched_switch sched:sched_process_exec",
		"quipper/perf.data.hw_and_sw-3.4":           "cycles branch-misses cpu-clock",
		"simpleperf/perf_with_meta_info.data":       "cpu-cycles",
		"simpleperf/perf_with_trace_offcpu_v2.data": "cpu-clock sched:sched_switch",
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, e := range open(t, either(strings.Contains(name, "/"), testenv.Public, testenv.Own)(t, name)).Meta().Events {
				got = append(got, e.Name)
			}
			if strings.Join(got, " ") != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestSimpleperfNamesEventsInItsMetaInfo(t *testing.T) {
	f := must(perfdata.FromBytes(withFeature(fileOf(0, samples(1)), 129, []byte("event_type_info\x00other,0,0\nmy,clock,1,0\x00")), nil))
	if got := f.Meta().Events[0].Name; got != "my,clock" {
		t.Errorf("got %q", got)
	}
}

func TestSimpleperfSplitRecordsAreJoined(t *testing.T) {
	const size = 100012
	large := slices.Concat(words(uint64(records.TypeSimpleperfKernelSymbol)|size>>16<<32|size&0xffff<<48), words(size - 12)[:4], bytes.Repeat([]byte("k"), size-12))
	pieces := slices.Concat(record(records.TypeSimpleperfSplit, large[:65527]), record(records.TypeSimpleperfSplit, large[65527:]))
	path := store(t, fileOf(sorted, pieces, record(records.TypeSimpleperfSplitEnd), samples(1)))
	eachBackend(t, path, perfdata.TimeOrder, func(t *testing.T, r *perfdata.Reader) {
		if got := drain(r); !slices.Equal(got, []string{string(large), string(samples(1))}) || r.Err() != nil {
			t.Errorf("got %d records, %v", len(got), r.Err())
		}
	})
	wantSameCopy(t, path)
	wantTimes(t, store(t, pipeOf(samples(1), pieces)), perfdata.FileOrder, perfdata.ErrTruncated, 1)
}

func TestVendorPipeSendsFeaturesUnderTodaysRecordNumbers(t *testing.T) {
	// Its 71 is the version of perf, with none of AUXTRACE's payload.
	b := slices.Concat(pipeHeader, record(69, hostname("vendor")), record(71, words(64)[:4], []byte("3.3"), make([]byte, 61)), pipeOf(samples(1))[16:])
	path := store(t, b)
	wantTimes(t, path, perfdata.FileOrder, nil, 1)
	wantSameCopy(t, path)
	if set := open(t, path).Meta().Features; set.Hostname() != "vendor" || !set.Has(features.IDVersion) {
		t.Errorf("got %+v", set)
	}
	if m := open(t, testenv.Public(t, "chromiumos/perf.data.piped.powerpc")).Meta(); m.ByteOrder != header.BigEndian || m.Features.Arch() != "ppc64" {
		t.Errorf("got %v-endian %q", m.ByteOrder, m.Features.Arch())
	}
}

func TestKcoreDirectoryIsReadFromItsMainFileAlone(t *testing.T) {
	dir := t.TempDir()
	must(0, os.Mkdir(filepath.Join(dir, "kcore_dir"), 0o700))
	put(t, filepath.Join(dir, "kcore_dir", "kallsyms"), []byte("ffffffff81000000 T _text\n"))
	put(t, filepath.Join(dir, "data"), fileOf(sorted, samples(2, 1), round))
	wantSameCopy(t, dir)
	put(t, filepath.Join(dir, "data.0"), samples(3))
	wantTimes(t, dir, perfdata.TimeOrder, nil, 1, 2)
}

func TestDirectoryWithAStrayOrMissingFile(t *testing.T) {
	dir := directoryOf(t, sorted, samples(1), samples(2), samples(3))
	put(t, filepath.Join(dir, "data.bak"), []byte("stray"))
	wantTimes(t, dir, perfdata.TimeOrder, nil, 1, 2, 3)
	must(0, os.Remove(filepath.Join(dir, "data.1")))
	wantTimes(t, dir, perfdata.TimeOrder, perfdata.ErrTruncated, 1, 3)
	wantTimes(t, filepath.Join(dir, "data"), perfdata.TimeOrder, perfdata.ErrTruncated)
}

func gzipped(b []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	must(w.Write(b))
	must(0, w.Close())
	return out.Bytes()
}

func TestPackedRecordingsAreUnpacked(t *testing.T) {
	for _, b := range [][]byte{fileOf(0, samples(1, 2)), pipeOf(samples(1, 2))} {
		for _, packed := range [][]byte{gzipped(b), wholeFrame(b)} {
			wantTimes(t, store(t, packed), perfdata.FileOrder, nil, 1, 2)
		}
		// Only the trailer of the gzip stream is lost, and that is still no clean end.
		packed := gzipped(b)
		wantTimes(t, store(t, packed[:len(packed)-4]), perfdata.FileOrder, perfdata.ErrTruncated, 1, 2)
	}
}

func TestOtherFilesAreNamed(t *testing.T) {
	for want, content := range map[string]string{
		"empty":               "",
		"tar archive":         string(make([]byte, 257)) + "ustar\x00",
		"Git LFS pointer":     "version https://git-lfs.github.com/spec/v1\noid sha256:00\n",
		"perf script":         "workload 22702  3601.730559:    1000000 cpu-clock: \n",
		"it is text":          "hello, world\n",
		"pprof profile":       string(gzipped([]byte("\x0a\x04\x08\x01\x10\x02\x0a\x04\x08\x03\x10\x04"))),
		"ELF binary":          "\x7fELF\x02\x01\x01\x00",
		"packed twice":        string(gzipped(gzipped(pipeOf()))),
		"after 6 other bytes": "hello\n" + string(pipeOf()),
	} {
		for _, backend := range backends {
			if _, err := reader(t, backend, store(t, []byte(content)), perfdata.FileOrder); !errors.Is(err, perfdata.ErrNotPerfData) || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", backend, err, want)
			}
		}
	}
	if _, err := perfdata.Open(t.TempDir(), nil); !errors.Is(err, perfdata.ErrNotPerfData) {
		t.Errorf("an empty directory: %v", err)
	}
}
