package perfdata_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

func seedData() [][]byte {
	large := record(records.TypeSimpleperfKernelSymbol, words(4|'a'<<32))
	return [][]byte{
		slices.Concat(samples(3, 1), round, record(records.TypeComm, words(1, 'a', 2)), round, samples(2)),
		slices.Concat(chunk(frame, block(samples(2, 1)[:30])), round, chunk2(block(samples(2, 1)[30:]))),
		slices.Concat(record(records.TypeAuxtrace, words(8, 0, 0, 0, 0)), words(7), record(records.TypeFeature, words(7, 2|2<<32))),
		slices.Concat(record(records.TypeSimpleperfSplit, large), record(records.TypeSimpleperfSplitEnd), record(records.TypeSimpleperfEventID, words(1, 0, 9))),
	}
}

func fileSeeds(t testing.TB) (seeds [][]byte) {
	for _, data := range seedData() {
		seeds = append(seeds, withFeature(fileOf(header.FlagSampleIDAll, data), 21, words(1, 3)))
	}
	return append(seeds, own(t, "built-big-endian-zstd.data"), own(t, "built-branch-counters.data"), own(t, "built-simd.data"), own(t, "6.1-stat.data"))
}

func pipeSeeds(t testing.TB) (seeds [][]byte) {
	for _, data := range seedData() {
		seeds = append(seeds, pipeOf(data))
	}
	return append(seeds, own(t, "built-big-endian-pipe.data"), own(t, "7.3-zstd-pipe.data"))
}

func wantFormatError(t testing.TB, err error) {
	t.Helper()
	if _, ok := errors.AsType[*perfdata.FormatError](err); err != nil && !ok {
		t.Fatalf("not a FormatError: %v", err)
	}
}

// checkLaws holds whatever parses in b to the laws of a round trip.
func checkLaws(t testing.TB, b []byte) {
	f, err := perfdata.FromBytes(b, nil)
	if wantFormatError(t, err); err != nil {
		return
	}
	defer f.Close()
	r := f.Records(perfdata.FileOrder)
	checkRecords(t, r)
	wantFormatError(t, r.Err())
	checkFeatures(t, r.Meta())
	checkOrders(t, f)

	stored, layout := f.Records(perfdata.Stored), must(f.Layout())
	wrapped := b[0] != 'P' && b[0] != '2'
	if drain(stored); stored.Err() != nil || wrapped || !layout.Pipe() && layout.Parts == nil {
		return
	}
	var out bytes.Buffer
	if err := copyStored(f, func(o *writer.Options) (*writer.Writer, error) { return writer.New(&out, f.Meta(), o) }); err != nil {
		t.Fatal(err)
	}
	sameBytes(t, "copy", out.Bytes(), b)
}

func FuzzFile(f *testing.F) {
	for _, seed := range fileSeeds(f) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, b []byte) { checkLaws(t, b) })
}

// FuzzPipe also holds the reader of streams to the reader of stored pipes.
func FuzzPipe(f *testing.F) {
	for _, seed := range pipeSeeds(f) {
		f.Add(seed[0] == '2', seed[16:])
	}
	f.Fuzz(func(t *testing.T, bigEndian bool, data []byte) {
		b := slices.Concat(pipeHeader, data)
		if bigEndian {
			slices.Reverse(b[:8])
			slices.Reverse(b[8:16])
		}
		checkLaws(t, b)
		file := must(perfdata.FromBytes(b, nil))
		defer file.Close()
		live, stored := must(perfdata.NewReader(shortReader{bytes.NewReader(b)}, perfdata.TimeOrder, nil)), file.Records(perfdata.TimeOrder)
		defer live.Close()
		if got, want := drain(live), drain(stored); !slices.Equal(got, want) || (live.Err() == nil) != (stored.Err() == nil) {
			t.Fatalf("the stream has %d records and %v; the stored pipe has %d and %v", len(got), live.Err(), len(want), stored.Err())
		}
	})
}

func TestMutatedRecordingsKeepTheLawsOrFailCleanly(t *testing.T) {
	slow(t)
	t.Parallel()
	seeds := append(fileSeeds(t), pipeSeeds(t)...)
	for _, name := range []string{"6.1-small.data", "6.1-group.data", "6.12-inject.data", "6.12-tracepoint-pipe.data"} {
		seeds = append(seeds, own(t, name))
	}
	var i uint64
	defer func() {
		if i < 10000 {
			t.Logf("at mutation %d", i)
		}
	}()
	for ; i < 10000; i++ {
		random := rand.New(rand.NewPCG(i, 0))
		b := slices.Clone(seeds[random.IntN(len(seeds))])
		for range 1 + random.IntN(3) {
			at := random.IntN(min(len(b)-8, 128<<random.IntN(10)))
			switch random.IntN(4) {
			case 0:
				b[at] ^= 1 << random.IntN(8)
			case 1:
				b[at] = byte(random.Uint32())
			case 2:
				le.PutUint64(b[at&^7:], 1<<random.IntN(65)-uint64(random.IntN(2)))
			default:
				copy(b[at&^3:][:8], b[random.IntN(len(b))&^3:])
			}
		}
		checkLaws(t, b)
	}
}
