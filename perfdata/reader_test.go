package perfdata_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// large returns a plain and a compressed pipe of the samples 1 to n, as two CPUs would write them.
func large(n uint64) (plain, packed []byte) {
	for first := uint64(1); first <= n; first += 1000 {
		var cpus [2][]uint64
		for _, time := range sequence(first, 1000) {
			cpus[time%2] = append(cpus[time%2], time)
		}
		data := samples(slices.Concat(cpus[:]...)...)
		plain = append(append(plain, data...), round...)
		packed = append(append(packed, chunk(either(first == 1, frame, nil), block(data))...), round...)
	}
	return pipeOf(plain), pipeOf(packed)
}

func advance(r *perfdata.Reader, n int) bool {
	for n > 0 && r.Next() {
		n--
	}
	return n == 0
}

func TestReadingAllocatesNothingPerRecord(t *testing.T) {
	const n = 200000
	plain, packed := large(n)
	for _, b := range [][]byte{plain, packed} {
		path := store(t, b)
		for _, order := range []perfdata.Order{perfdata.FileOrder, perfdata.TimeOrder} {
			eachBackend(t, path, order, func(t *testing.T, r *perfdata.Reader) {
				var d records.Decoder
				// The first half, which AllocsPerRun does not count, lets the buffers grow.
				allocs := testing.AllocsPerRun(1, func() {
					for range n / 2 {
						if !r.Next() {
							t.Fatal(r.Err())
						}
						must(d.Decode(r.Record()))
					}
				})
				// Decompression that runs ahead may still be sizing a few of its buffers.
				if allowed := either(&b[0] == &plain[0], 5.0, 90); allocs > allowed {
					t.Errorf("order %d: %v allocations for %d records in %d rounds", order, allocs, n/2, n/2000)
				}
			})
		}
	}
}

func TestParallelVisitsEveryRecordOnce(t *testing.T) {
	const n, workers = 50000, 3
	plain, packed := large(n)
	for _, b := range [][]byte{plain, packed} {
		eachBackend(t, store(t, b), perfdata.FileOrder, func(t *testing.T, r *perfdata.Reader) {
			var seen [workers][]uint64
			err := r.Parallel(workers, func(worker int, rec *records.Record) error {
				if time, ok := rec.Time(); ok {
					seen[worker] = append(seen[worker], time)
				}
				return nil
			})
			if got := slices.Sorted(slices.Values(slices.Concat(seen[:]...))); err != nil || !slices.Equal(got, sequence(1, n)) {
				t.Errorf("%d samples, %v", len(got), err)
			}
		})
	}
}

func TestParallelGivesTheRecordsOfNext(t *testing.T) {
	type seen struct {
		pos        header.Position
		bytes      string
		event      int
		knownEvent bool
	}
	see := func(rec *records.Record) seen {
		event, known := rec.Event()
		return seen{rec.Pos, string(rec.Bytes), event, known}
	}
	for _, recording := range testenv.Recordings(t) {
		if testing.Short() && strings.Contains(recording.Name, "/") {
			continue
		}
		f := open(t, recording.Path)
		for _, order := range []perfdata.Order{perfdata.FileOrder, perfdata.TimeOrder, perfdata.Stored} {
			one, other, differ := f.Records(order), f.Records(order), errors.New("the records differ")
			err := other.Parallel(1, func(_ int, rec *records.Record) error {
				if !one.Next() || see(one.Record()) != see(rec) {
					return differ
				}
				return nil
			})
			if one.Next() || fmt.Sprint(err) != fmt.Sprint(one.Err()) {
				t.Errorf("%s in order %d, at %v: %v, and Next ends with %v", recording.Name, order, one.Record().Pos, err, one.Err())
			}
		}
	}
}

func TestParallelWorkersMayAskForNewEvents(t *testing.T) {
	plain, _ := large(20000)
	r := must(perfdata.FromBytes(slices.Concat(plain, record(records.TypeAttr, attr(sorted), words(7)), samples(sequence(1, 20000)...)), nil)).Records(perfdata.FileOrder)
	err := r.Parallel(3, func(_ int, rec *records.Record) error {
		if rec.Type() == records.TypeFinishedRound && len(r.Meta().Events) == 0 || rec.Type() == records.TypeAttr && rec.Pos.Offset >= int64(len(plain)) && len(r.Meta().Events) != 2 {
			return fmt.Errorf("%d events at %v", len(r.Meta().Events), rec.Pos)
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

func TestParallelReportsDamage(t *testing.T) {
	r := must(perfdata.FromBytes(pipeOf(samples(1)[:20]), nil)).Records(perfdata.FileOrder)
	if err := r.Parallel(0, func(int, *records.Record) error { return nil }); !errors.Is(err, perfdata.ErrTruncated) {
		t.Error(err)
	}
}

// synctest.Test fails if a goroutine that was started inside it never ends.
func TestEarlyExitLeavesNoGoroutine(t *testing.T) {
	_, packed := large(700000) // more than decompression runs ahead
	path, stop := store(t, packed), errors.New("stop")
	for name, exit := range map[string]func(*perfdata.File, *perfdata.Reader) bool{
		"abandoned":    func(*perfdata.File, *perfdata.Reader) bool { return true },
		"Reader.Close": func(_ *perfdata.File, r *perfdata.Reader) bool { return r.Close() == nil && !r.Next() },
		"File.Close": func(f *perfdata.File, _ *perfdata.Reader) bool {
			return f.Close() == nil && errors.Is(endOf(f.Records(perfdata.FileOrder)), fs.ErrClosed)
		},
		"Parallel": func(_ *perfdata.File, r *perfdata.Reader) bool {
			return errors.Is(r.Parallel(4, func(int, *records.Record) error { return stop }), stop) && !r.Next()
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			f := open(t, path)
			r := f.Records(perfdata.FileOrder)
			if !advance(r, 2) || !exit(f, r) {
				t.Errorf("%s: %v", name, r.Err())
			}
			synctest.Wait()
		})
	}
}

func TestReadersShareAFile(t *testing.T) {
	_, packed := large(20000)
	f := open(t, store(t, append(packed, record(records.TypeAttr, attr(sorted), words(7))...)))
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			r := f.Records(perfdata.TimeOrder)
			if count, _ := checksum(t, r); count != 20000 || len(r.Meta().Events) != 2 {
				t.Errorf("%d samples, %v", count, r.Err())
			}
		})
	}
	wg.Wait()
}

// A reader that waited for more than it needs would deadlock, which synctest reports.
func TestLiveStreamIsDeliveredAsItArrives(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, out := io.Pipe()
		defer in.Close()
		go out.Write(pipeOf(samples(1), chunk(frame, block(samples(2))))) //nolint:errcheck // the reader notices
		r := must(perfdata.NewReader(in, perfdata.FileOrder, nil))
		defer r.Close()
		if !advance(r, 3) || !bytes.Equal(r.Record().Bytes, samples(2)) {
			t.Errorf("got %x, %v", r.Record().Bytes, r.Err())
		}
	})
}

func TestReadErrorIsNotTakenForDamage(t *testing.T) {
	broken := errors.New("connection lost")
	for _, b := range [][]byte{pipeOf(samples(1)), fileOf(0, samples(1, 2))[:dataStart+30]} {
		r, err := perfdata.NewReader(io.MultiReader(bytes.NewReader(b), iotest.ErrReader(broken)), perfdata.FileOrder, nil)
		if err == nil {
			err = errors.Join(endOf(r), r.Close())
		}
		if !errors.Is(err, broken) || errors.Is(err, perfdata.ErrCorrupt) {
			t.Errorf("got %v", err)
		}
	}
}

func TestAppendCannotWriteIntoTheInput(t *testing.T) {
	eachBackend(t, store(t, pipeOf(samples(1, 2), round, samples(3))), perfdata.TimeOrder, func(t *testing.T, r *perfdata.Reader) {
		for rec := range testenv.Each(t, r) {
			if cap(rec.Bytes) != len(rec.Bytes) {
				t.Error("there is room after the record")
			}
		}
	})
}

// The rest of the page that a mapped file was cut in reads as zeros, without a fault,
// and that can happen between the two times that a reader looks at a record's header.
func TestRecordsThatVanishAfterFramingAreAnError(t *testing.T) {
	type visitor = func(int, *records.Record) error
	parallel := func(r *perfdata.Reader, visit visitor) error { return r.Parallel(1, visit) }
	serial := func(r *perfdata.Reader, visit visitor) (err error) {
		for err == nil && r.Next() {
			err = visit(0, r.Record())
		}
		return errors.Join(err, r.Err())
	}
	for name, c := range map[string]struct {
		times []uint64
		gone  int // the sample that turns into zeros
		order perfdata.Order
		read  func(*perfdata.Reader, visitor) error
	}{
		"in a parcel":           {[]uint64{1, 2, 3, 4}, 3, perfdata.FileOrder, parallel},
		"inside a whole run":    {[]uint64{1, 2, 3, 4}, 3, perfdata.TimeOrder, serial},
		"at the start of a run": {[]uint64{9, 1, 7}, 0, perfdata.TimeOrder, serial},
		"in merged runs":        {slices.Concat(sequence(1, 400), sequence(1, 400)), 790, perfdata.TimeOrder, serial},
	} {
		t.Run(name, func(t *testing.T) {
			b, size, seen := pipeOf(samples(c.times...)), len(samples(1)), 0
			gone := b[len(b)-(len(c.times)-c.gone)*size:][:size]
			err := c.read(must(perfdata.FromBytes(b, nil)).Records(c.order), func(_ int, rec *records.Record) error {
				if len(rec.Bytes) < records.HeaderSize {
					return errors.New("an empty record")
				}
				if rec.Type() == records.TypeSample {
					clear(gone)
					seen++
				}
				return nil
			})
			if !errors.Is(err, perfdata.ErrTruncated) || seen >= len(c.times) {
				t.Errorf("%d of %d samples, %v", seen, len(c.times), err)
			}
		})
	}
}
