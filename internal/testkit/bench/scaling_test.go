package bench

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

const samples = 1 << 20

func check(tb testing.TB, err error) {
	if err != nil {
		tb.Helper()
		tb.Fatal(err)
	}
}

func meta(events int) (m perfdata.Meta) {
	for i := range events {
		m.Events = append(m.Events, header.Event{Name: fmt.Sprint("e", i), Attr: header.Attr{
			Type: header.TypeRaw, Config: uint64(i), SamplePeriod: 1, Flags: header.FlagSampleIDAll,
			SampleType: header.SampleIdentifier | header.SampleIP | header.SampleTID | header.SampleTime,
		}})
	}
	return m
}

// build writes a recording and opens it.
func build(b *testing.B, events int, write func(put func(records.Body))) *perfdata.File {
	path := filepath.Join(b.TempDir(), "built.data")
	w, err := writer.Create(path, meta(events), nil)
	check(b, err)
	write(func(body records.Body) { check(b, w.Write(body)) })
	check(b, w.Close())
	f, err := perfdata.Open(path, nil)
	check(b, err)
	b.Cleanup(func() { f.Close() })
	return f
}

// scale times a session over the recording of each size, which must have at least one sample in a map.
func scale(b *testing.B, sizes []int, recording func(b *testing.B, n int) *perfdata.File) {
	for _, n := range sizes {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			f, seen := recording(b, n), 0
			for b.Loop() {
				s := session.New(f, &session.Options{Record: func(*records.Record) { seen++ }})
				for s.Next() {
					if s.Sample().IP().Map == nil {
						b.Fatal("a sample has no map")
					}
				}
				check(b, s.Err())
			}
			b.ReportMetric(float64(b.Elapsed())/float64(seen), "ns/record")
		})
	}
}

func mapping(pid int32, page int, time uint64) records.Body {
	return &records.Mmap{Misc: records.ModeUser, PID: pid, TID: pid, Addr: uint64(page) << 12, Len: 1 << 12, Filename: []byte("/lib"), SampleID: records.SampleID{Time: time}}
}

func sample(event int, pid int32, page int, time uint64) records.Body {
	return &records.Sample{Misc: records.ModeUser, Event: event, PID: pid, TID: pid, IP: uint64(page) << 12, Time: time}
}

// buffers dumps the ring buffers of some CPUs in turn, with times that interleave record by record.
func buffers(b *testing.B, cpus, events, total int, rounds bool) *perfdata.File {
	const each = 512
	return build(b, events, func(put func(records.Body)) {
		put(mapping(1, 0, 0))
		for start := 0; start < total; start += cpus * each {
			for i := range cpus * each {
				put(sample(i*7%events, 1, 0, uint64(1+start+i%each*cpus+i/each)))
			}
			if rounds {
				put(&records.FinishedRound{})
			}
		}
	})
}

func BenchmarkCPUs(b *testing.B) {
	scale(b, []int{2, 256}, func(b *testing.B, n int) *perfdata.File { return buffers(b, n, 1, samples, true) })
}

func BenchmarkEvents(b *testing.B) {
	scale(b, []int{2, 10000}, func(b *testing.B, n int) *perfdata.File { return buffers(b, 2, n, samples, true) })
}

func BenchmarkSamplesWithoutRounds(b *testing.B) {
	scale(b, []int{samples / 8, samples * 8}, func(b *testing.B, n int) *perfdata.File { return buffers(b, 2, 1, n, false) })
}

// Each process inherits 1,000 maps, adds one, is sampled and exits.
func BenchmarkProcesses(b *testing.B) {
	scale(b, []int{10000, 100000}, func(b *testing.B, n int) *perfdata.File {
		return build(b, 1, func(put func(records.Body)) {
			for page := range 1000 {
				put(mapping(1, page, 0))
			}
			for i := range n {
				pid, at := int32(i+2), records.SampleID{Time: uint64(i + 1)}
				put(&records.Fork{PID: pid, TID: pid, PPID: 1, PTID: 1, SampleID: at})
				put(mapping(pid, 2000, at.Time))
				put(sample(0, pid, i%1000, at.Time))
				put(&records.Exit{PID: pid, TID: pid, SampleID: at})
			}
		})
	})
}

func BenchmarkMaps(b *testing.B) {
	scale(b, []int{1000, 100000}, func(b *testing.B, n int) *perfdata.File {
		return build(b, 1, func(put func(records.Body)) {
			for i := range n {
				page := i * 7919 % n
				put(mapping(1, page, uint64(i+1)))
				put(sample(0, 1, page, uint64(i+1)))
			}
		})
	})
}

// sparse opens a pipe whose samples come after some GiB of trace data, which are a hole in the file.
func sparse(tb testing.TB, gib, count int) *perfdata.File {
	const piece = 1 << 29
	m := meta(1)
	schema := records.NewSchema(m.ByteOrder, m.Events)
	b, err := writer.Marshal(m, &writer.Options{Pipe: true}, mapping(1, 0, 0))
	check(tb, err)
	file, err := os.Create(filepath.Join(tb.TempDir(), "sparse.data"))
	check(tb, err)
	defer file.Close()
	var at int64
	for range 2 * gib {
		b, err = schema.Append(b, &records.Auxtrace{})
		check(tb, err)
		b[len(b)-40+3] = piece >> 24 // the size of the payload
		_, err = file.WriteAt(b, at)
		check(tb, err)
		at, b = at+int64(len(b))+piece, nil
	}
	for i := range count {
		b, err = schema.Append(b, sample(0, 1, 0, uint64(i+1)))
		check(tb, err)
	}
	_, err = file.WriteAt(b, at)
	check(tb, err)
	f, err := perfdata.Open(file.Name(), nil)
	check(tb, err)
	tb.Cleanup(func() { f.Close() })
	return f
}

func BenchmarkGiBBeforeTheSamples(b *testing.B) {
	scale(b, []int{0, 5}, func(b *testing.B, n int) *perfdata.File { return sparse(b, n, samples) })
}

func TestOffsetsPast4GiB(t *testing.T) {
	if strconv.IntSize == 32 || os.PathSeparator != '/' {
		t.Skip("this system would read or write the whole hole")
	}
	f := sparse(t, 5, 3)
	for _, order := range []perfdata.Order{perfdata.FileOrder, perfdata.TimeOrder} {
		var last records.Record
		for rec := range testenv.Each(t, f.Records(order)) {
			if rec.Type() == records.TypeSample {
				last = *rec.Clone()
			}
		}
		if time, _ := last.Time(); time != 3 || last.Pos.Offset != f.Size()-40 || f.Size() < 5<<30 {
			t.Errorf("the last record has time %d and is at %#x of %#x", time, last.Pos.Offset, f.Size())
		}
	}
}

// BenchmarkParallel gives each sample a few microseconds of work.
func BenchmarkParallel(b *testing.B) {
	f := buffers(b, 2, 1, samples/8, true)
	for _, workers := range []int{1, 2} {
		b.Run(fmt.Sprint(workers, "-workers"), func(b *testing.B) {
			for b.Loop() {
				check(b, f.Records(perfdata.FileOrder).Parallel(workers, func(_ int, rec *records.Record) error {
					sum := sha256.Sum256(rec.Bytes)
					for range 32 {
						sum = sha256.Sum256(sum[:])
					}
					return nil
				}))
			}
		})
	}
}
