package edit_test

import (
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

// A mergeKind describes recordings that people merge.
type mergeKind struct {
	name               string
	processes, samples int
	overlap            bool // they cover the same time, instead of one following the other
	zstd               int
}

// recording returns the nth recording of the kind. Each process has a name, maps and a build id of its own.
func (k mergeKind) recording(tb testing.TB, n int) []byte {
	const cpus, mapsOfProcess, interval, samplesInRound = 32, 8, 1000, 2000

	meta := clockEvent(header.SampleIdentifier|header.SampleCallchain, 0)
	for cpu := range uint64(cpus) {
		meta.Events[0].IDs = append(meta.Events[0].IDs, cpu+1)
	}

	var ids features.BuildID
	var bodies []records.Body
	for i := range k.processes {
		pid := int32(i + 1)
		path := fmt.Sprintf("/usr/bin/program%d", pid)
		id := fmt.Appendf(nil, "%020d", pid)
		ids.Entries = append(ids.Entries, features.BuildIDEntry{Misc: records.ModeUser, PID: -1, BuildID: id, Filename: path})

		bodies = append(bodies, &records.Comm{PID: pid, TID: pid, Comm: fmt.Appendf(nil, "program%d", pid)})
		for page := range uint64(mapsOfProcess) {
			bodies = append(bodies, &records.Mmap2{
				Misc: records.ModeUser, PID: pid, TID: pid, Addr: page << 12, Len: 1 << 12, Filename: []byte(path),
			})
		}
	}
	if err := meta.Features.Put(&ids); err != nil {
		tb.Fatal(err)
	}

	start := interval + n*k.samples*interval
	if k.overlap {
		start = interval
	}
	for i := range k.samples {
		pid := int32(i%k.processes + 1)
		jitter := (i + 1) * (n + 1) * 7919 % 997 // so that the inputs do not simply take turns
		ip := uint64(jitter)
		bodies = append(bodies, &records.Sample{
			Misc: records.ModeUser, ID: uint64(i%cpus + 1), PID: pid, TID: pid, Time: uint64(start + i*interval + jitter),
			IP: ip, Callchain: records.Callchain{uint64(records.ContextUser), ip, 0x1100, 0x2200, 0x3300},
		})
		if i%samplesInRound == 0 {
			bodies = append(bodies, &records.FinishedRound{})
		}
	}

	data, err := writer.Marshal(meta, &writer.Options{Zstd: k.zstd}, bodies...)
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

// BenchmarkMergeScaling reports how many times as long 200 inputs take as 20.
func BenchmarkMergeScaling(b *testing.B) {
	const few, many = 20, 200

	for _, kind := range []mergeKind{
		{name: "tiny/consecutive", processes: 5, samples: 100},
		{name: "tiny/overlapping", processes: 5, samples: 100, overlap: true},
		{name: "large/consecutive", processes: 200, samples: 5000},
		{name: "large/overlapping", processes: 200, samples: 5000, overlap: true},
		{name: "zstd/consecutive", processes: 200, samples: 5000, zstd: 1},
		{name: "zstd/overlapping", processes: 200, samples: 5000, zstd: 1, overlap: true},
	} {
		b.Run(kind.name, func(b *testing.B) {
			files := kind.openMany(b, many, nil)
			var ofFew, ofMany time.Duration
			for b.Loop() {
				ofFew += timeMerge(b, files[:few])
				ofMany += timeMerge(b, files)
			}
			b.ReportMetric(float64(ofMany)/float64(ofFew), "200/20")
		})
	}
}

func timeMerge(b *testing.B, files []*perfdata.File) time.Duration {
	start := time.Now()
	if _, err := edit.Merge(files, edit.Output{Writer: io.Discard}, &edit.Options{Mode: edit.PipeMode}); err != nil {
		b.Fatal(err)
	}
	return time.Since(start)
}
