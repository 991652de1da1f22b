package perfdata_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

func TestMain(m *testing.M) {
	// Thousands of short-lived zstd windows on a tiny heap would spend most of the time in the collector.
	debug.SetGCPercent(800)
	debug.SetMemoryLimit(384 << 20)
	m.Run()
}

var le = binary.LittleEndian

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func own(t testing.TB, name string) []byte { return must(os.ReadFile(testenv.Own(t, name))) }

func store(t testing.TB, b []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "perf.data")
	put(t, path, b)
	return path
}

func put(t testing.TB, path string, b []byte) {
	t.Helper()
	if err := os.WriteFile(path, b, 0o600); err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, path string) *perfdata.File {
	t.Helper()
	f, err := perfdata.Open(path, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.Close() })
	return f
}

// A shortReader returns a few bytes at a time, never a multiple of 8.
type shortReader struct{ io.Reader }

func (r shortReader) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(len(p), 1021)]) }

var backends = []string{"Open", "Copy", "FromBytes", "NewFile", "NewReader"}

// reader opens path in one of the ways that there are.
func reader(t testing.TB, backend, path string, order perfdata.Order) (r *perfdata.Reader, err error) {
	var f *perfdata.File
	switch backend {
	case "Open", "Copy":
		f, err = perfdata.Open(path, &perfdata.Options{Copy: backend == "Copy"})
	case "FromBytes":
		f, err = perfdata.FromBytes(must(os.ReadFile(path)), nil)
	case "NewFile":
		b := must(os.ReadFile(path))
		f, err = perfdata.NewFile(bytes.NewReader(b), int64(len(b)), nil)
	default:
		b := must(os.ReadFile(path))
		var in io.Reader = shortReader{bytes.NewReader(b)}
		if len(b) < 16<<10 {
			in = iotest.OneByteReader(in)
		}
		if r, err = perfdata.NewReader(iotest.DataErrReader(in), order, nil); err == nil {
			t.Cleanup(func() { r.Close() })
		}
		return r, err
	}
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { f.Close() })
	return f.Records(order), nil
}

// eachBackend runs test with a reader of every kind that can open path.
func eachBackend(t *testing.T, path string, order perfdata.Order, test func(*testing.T, *perfdata.Reader)) {
	t.Helper()
	usable := backends
	if must(os.Stat(path)).IsDir() {
		usable = backends[:2]
	}
	for _, backend := range usable {
		t.Run(backend, func(t *testing.T) {
			r, err := reader(t, backend, path, order)
			if err != nil {
				t.Fatal(err)
			}
			test(t, r)
		})
	}
}

// drain returns the bytes of every record.
func drain(r *perfdata.Reader) (all []string) {
	for r.Next() {
		all = append(all, string(r.Record().Bytes))
	}
	return all
}

// wantTimes checks the times of the samples and the cause of the end, on every back end.
func wantTimes(t *testing.T, path string, order perfdata.Order, cause error, want ...uint64) {
	t.Helper()
	eachBackend(t, path, order, func(t *testing.T, r *perfdata.Reader) {
		var got []uint64
		for r.Next() {
			if rec := r.Record(); rec.Type() == records.TypeSample {
				time, _ := rec.Time()
				got = append(got, time)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%d times %v, want %d: %v", len(got), got[:min(len(got), 20)], len(want), want[:min(len(want), 20)])
		}
		if !errors.Is(r.Err(), cause) {
			t.Errorf("ended with %v, want %v", r.Err(), cause)
		}
	})
}

// The rest of this file builds little-endian recordings without the library.

func words(values ...uint64) (b []byte) {
	for _, v := range values {
		b = le.AppendUint64(b, v)
	}
	return b
}

func record(t records.Type, body ...[]byte) []byte {
	b := slices.Concat(body...)
	return append(words(uint64(t)|uint64(8+len(b))<<48), b...)
}

var round = record(records.TypeFinishedRound)

// attr is a cpu-clock event of 64 bytes whose samples have an ip and a time.
func attr(flags header.Flags) []byte {
	return words(1|64<<32, 0, 1000, uint64(header.SampleIP|header.SampleTime), 0, uint64(flags), 0, 0)
}

const sampleSize = 24

func samples(times ...uint64) (b []byte) {
	for _, time := range times {
		b = append(b, record(records.TypeSample, words(0x1000+uint64(len(b)/sampleSize), time))...)
	}
	return b
}

func sequence(first, n uint64) (times []uint64) {
	for i := range n {
		times = append(times, first+i)
	}
	return times
}

var pipeHeader = append([]byte("PERFILE2"), words(16)...)

func pipeOf(data ...[]byte) []byte {
	return slices.Concat(pipeHeader, record(records.TypeAttr, attr(header.FlagSampleIDAll)), slices.Concat(data...))
}

const dataStart = 104 + 80

// fileOf returns a file with one event, no ids and no features.
func fileOf(flags header.Flags, data ...[]byte) []byte {
	b := slices.Concat(data...)
	return slices.Concat([]byte("PERFILE2"), words(104, 80, 104, 80, dataStart, uint64(len(b)), 0, 0, 0, 0, 0, 0), attr(flags), words(104, 0), b)
}

// withFeature adds the only feature to the result of fileOf.
func withFeature(file []byte, bit int, data []byte) []byte {
	b := slices.Concat(file, words(uint64(len(file)+16), uint64(len(data))), data)
	b[72+bit/8] |= 1 << (bit % 8)
	return b
}

func directoryOf(t testing.TB, flags header.Flags, members ...[]byte) string {
	dir := t.TempDir()
	put(t, filepath.Join(dir, "data"), withFeature(fileOf(flags, record(records.TypeFinishedInit)), 24, words(1)))
	for i, b := range members {
		put(t, filepath.Join(dir, "data."+string(rune('0'+i))), b)
	}
	return dir
}

// frame starts a zstd frame with a window of 512 KiB, as perf does.
var frame = []byte{0x28, 0xb5, 0x2f, 0xfd, 0, 9 << 3}

// block is a zstd block that stores b as it is.
func block(b []byte) []byte { return append(words(uint64(len(b)) << 3)[:3], b...) }

func chunk(b ...[]byte) []byte { return record(records.TypeCompressed, b...) }

func chunk2(parts ...[]byte) []byte {
	b := slices.Concat(parts...)
	return record(records.TypeCompressed2, words(uint64(len(b))), b, make([]byte, -len(b)&7))
}
