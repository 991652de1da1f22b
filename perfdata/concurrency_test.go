package perfdata_test

import (
	"slices"
	"testing"
	"testing/synctest"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// Time order comes back to a stored record while decompression, far ahead of
// it, gives up the pages that it has passed. The race detector judges this test.
func TestTimeOrderSharesNothingWithDecompression(t *testing.T) {
	const n = 450000 // enough for the first pages to be given up, after 8 MiB
	_, packed := large(n)
	compressed := packed[len(pipeOf()):]
	path := store(t, fileOf(sorted, samples(1), round, compressed))

	synctest.Test(t, func(t *testing.T) {
		r := open(t, path).Records(perfdata.TimeOrder)
		var got []uint64
		for r.Next() {
			time, ok := r.Record().Time()
			if !ok {
				continue
			}
			got = append(got, time)
			if len(got) == 1 {
				synctest.Wait() // until decompression is as far ahead as it may be
			}
		}
		want := append([]uint64{1}, sequence(1, n)...)
		if !slices.Equal(got, want) || r.Err() != nil {
			t.Errorf("%d samples, %v", len(got), r.Err())
		}
	})
}

func TestCloseWithARecordInHandIsNoError(t *testing.T) {
	data := slices.Concat(samples(1, 3, 2, 4), round, samples(5, 6), round, samples(7), round)
	const count = 10
	inputs := map[string][]byte{
		"file":       fileOf(sorted, data),
		"pipe":       pipeOf(data),
		"compressed": fileOf(sorted, chunk(frame, block(data[:30])), chunk(block(data[30:]))),
	}
	for name, b := range inputs {
		path := store(t, b)
		for _, order := range []perfdata.Order{perfdata.FileOrder, perfdata.TimeOrder, perfdata.Stored} {
			for _, backend := range backends {
				for read := range count + 2 {
					r := must(reader(t, backend, path, order))
					advance(r, read)
					closeErr := r.Close()

					more := r.Next()
					parallelErr := r.Parallel(1, func(int, *records.Record) error {
						more = true
						return nil
					})
					if closeErr != nil || more || parallelErr != nil || r.Close() != nil || r.Err() != nil {
						t.Errorf("%s, %s, order %d, after %d records: Close %v, more records %v, Parallel %v, Err %v",
							name, backend, order, read, closeErr, more, parallelErr, r.Err())
					}
				}
			}
		}
	}
}
