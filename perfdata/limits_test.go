package perfdata_test

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// zeros is an endless input.
type zeros struct{}

func (zeros) Read(p []byte) (int, error) { clear(p); return len(p), nil }

// A sparse file is zeros after its head.
type sparse []byte

func (s sparse) ReadAt(p []byte, off int64) (int, error) {
	clear(p)
	copy(p, s[min(off, int64(len(s))):])
	return len(p), nil
}

func wantLimit(t *testing.T, err error, about string) {
	t.Helper()
	if !errors.Is(err, perfdata.ErrLimit) || !strings.Contains(err.Error(), about) {
		t.Errorf("got %v, want ErrLimit about %q", err, about)
	}
}

func endOf(r *perfdata.Reader) error {
	for r.Next() {
	}
	return r.Err()
}

// run is a zstd block of n zeros.
func run(n uint64) []byte { return words(n<<3 | 2)[:4] }

func TestLimits(t *testing.T) {
	slow(t)
	t.Parallel()
	auxtrace := func(size uint64) []byte { return record(records.TypeAuxtrace, words(size, 0, 0, 0, 0)) }
	// Each of these takes 88 bytes and unpacks to a megabyte.
	bomb := slices.Concat(block(auxtrace(1<<20)), bytes.Repeat(run(128<<10), 8))
	for about, data := range map[string][]byte{
		"window of 256 MiB":  chunk(frame[:5], []byte{18 << 3}, block(samples(1))),
		"4096 bytes":         chunk(frame, bytes.Repeat(bomb, 700)),
		"is above 64 MiB":    chunk(frame, block(auxtrace(1<<27))),
		"pieces add up":      chunk(frame, bytes.Repeat(append(block(words(uint64(records.TypeSimpleperfSplit)|65535<<48)), run(65527)...), 1100)),
		"change too often":   bytes.Repeat(slices.Concat(samples(1), record(records.TypeAttr, attr(sorted), make([]byte, 8000))), 100),
		"payload is above 1": auxtrace(1 << 31),
	} {
		r := must(perfdata.NewReader(bytes.NewReader(pipeOf(data)), perfdata.FileOrder, nil))
		wantLimit(t, endOf(r), about)
		r.Close()
	}
}

func TestQueueLimitStillDeliversWhatWasQueued(t *testing.T) {
	times := sequence(1, 1000)
	slices.Reverse(times)
	r := must(perfdata.FromBytes(fileOf(sorted, samples(times...)), &perfdata.Options{MaxQueue: 10000})).Records(perfdata.TimeOrder)
	if got := drain(r); len(got) == 0 || !slices.IsSortedFunc(got, byTime) {
		t.Errorf("%d records, sorted or not", len(got))
	}
	wantLimit(t, r.Err(), "queue")
}

func TestSectionLimit(t *testing.T) {
	b := withFeature(fileOf(0, samples(1)), 3, nil)
	le.PutUint64(b[len(b)-8:], 1<<31)
	wantLimit(t, errors.Join(must(perfdata.NewFile(sparse(b), 1<<32, nil)).Faults()...), "above 1 GiB")
}

func TestWrapperLimits(t *testing.T) {
	slow(t)
	t.Parallel()
	_, err := perfdata.FromBytes(slices.Concat(frame, block(pipeOf()), bytes.Repeat(run(128<<10), 3000)), nil)
	wantLimit(t, err, "times its size")
	_, err = perfdata.FromBytes(slices.Concat(frame[:5], []byte{18 << 3}, block(pipeOf())), nil)
	wantLimit(t, err, "exceed")
}

func TestEndlessInputThatIsNoRecordingIsRefused(t *testing.T) {
	if _, err := perfdata.NewReader(zeros{}, perfdata.FileOrder, nil); !errors.Is(err, perfdata.ErrNotPerfData) {
		t.Error(err)
	}
}

func TestRecordLimitsAreLiftedForTrustedInput(t *testing.T) {
	slow(t)
	for about, c := range map[string]struct {
		typ records.Type
		n   int
	}{"32 samples": {records.TypeSample, 18 << 20}, "not samples": {records.TypeFinishedRound, 2 << 20}} {
		var data []byte
		for piece := range slices.Chunk(must(zstd.NewWriter(nil)).EncodeAll(bytes.Repeat(record(c.typ), c.n), nil), 60000) {
			data = append(data, chunk(piece)...)
		}
		wantLimit(t, endOf(must(perfdata.FromBytes(pipeOf(data), nil)).Records(perfdata.FileOrder)), about)
		if err := endOf(must(perfdata.FromBytes(pipeOf(data), &perfdata.Options{Trusted: true})).Records(perfdata.FileOrder)); err != nil {
			t.Error(err)
		}
	}
}

// slow marks a test that takes too long under emulation or the race detector.
func slow(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
}
