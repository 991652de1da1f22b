package perfdata_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

const sorted = header.FlagSampleIDAll

func TestRoundsReleaseWhatTheRoundBeforeHadSeen(t *testing.T) {
	data := slices.Concat(samples(30, 10, 30, 0), round, samples(20, 50, 30), round, samples(15, 40), round)
	want := []uint64{0, 10, 20, 30, 30, 30, 15, 40, 50}
	for _, b := range [][]byte{fileOf(sorted, data), pipeOf(data), fileOf(sorted, chunk(frame, block(data)))} {
		wantTimes(t, store(t, b), perfdata.TimeOrder, nil, want...)
	}
}

func TestFileWithoutSampleIDAllIsNotSorted(t *testing.T) {
	wantTimes(t, store(t, fileOf(0, samples(3, 1, 2))), perfdata.TimeOrder, nil, 3, 1, 2)
}

func timeOf(sample string) uint64 { return le.Uint64([]byte(sample[16:])) }

func byTime(a, b string) int { return cmp.Compare(timeOf(a), timeOf(b)) }

// perfOrder is perf's rule, written for clarity instead of speed.
func perfOrder(in []string) (out []string) {
	var queue []string
	var limit, newest uint64
	flush := func(limit uint64) {
		slices.SortStableFunc(queue, byTime)
		for len(queue) > 0 && timeOf(queue[0]) <= limit {
			out, queue = append(out, queue[0]), queue[1:]
		}
	}
	for _, rec := range in {
		switch {
		case rec == string(round):
			if out = append(out, rec); len(queue) > 0 {
				flush(limit)
				limit = newest
			}
		case timeOf(rec) == 0 || timeOf(rec) == math.MaxUint64:
			out = append(out, rec)
		default:
			queue, newest = append(queue, rec), max(newest, timeOf(rec))
		}
	}
	flush(math.MaxUint64)
	return out
}

func TestTimeOrderFollowsPerfsRuleAndTiesKeepFileOrder(t *testing.T) {
	t.Parallel()
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 1))
		var in []string
		var data []byte
		// The first is larger than the buffers that a reader reuses.
		for i := range either[uint64](seed == 0, 120000, 300) {
			rec := record(records.TypeSample, words(i, i/8+random.Uint64N(1+seed%4*4)))
			switch random.IntN(either(seed == 0, 20000, 40)) {
			case 0, 1:
				rec = round
			case 2:
				rec = record(records.TypeSample, words(i, -random.Uint64N(2)))
			}
			in, data = append(in, string(rec)), append(data, rec...)
		}
		want := perfOrder(in)
		eachBackend(t, store(t, pipeOf(data)), perfdata.TimeOrder, func(t *testing.T, r *perfdata.Reader) {
			if got := drain(r)[1:]; !slices.Equal(got, want) || r.Err() != nil {
				t.Errorf("seed %d: the order differs; %v", seed, r.Err())
			}
		})
	}
}

func TestDirectoryIsMergedByTime(t *testing.T) {
	t.Parallel()
	const n = 60000
	var times [3][]uint64
	random := rand.New(rand.NewPCG(1, 1))
	for _, time := range sequence(1, n) {
		i := random.IntN(7) / 3 // the files fill at different rates
		times[i] = append(times[i], time)
	}
	var packed []byte
	for piece := range slices.Chunk(flushed(samples(times[1]...), 50000), 9000) {
		packed = append(packed, chunk(piece)...)
	}
	dir := directoryOf(t, sorted, samples(times[0]...), packed, nil, samples(times[2]...))
	wantTimes(t, dir, perfdata.TimeOrder, nil, sequence(1, n)...)
	wantTimes(t, dir, perfdata.FileOrder, nil, slices.Concat(times[:]...)...)
	wantSameCopy(t, dir)
}

func TestOverwriteBuffersAreNewestFirst(t *testing.T) {
	const n, flags = 20000, sorted | header.FlagWriteBackward
	early, late := sequence(1, n), sequence(n+1, n)
	slices.Reverse(early)
	slices.Reverse(late)
	wantTimes(t, store(t, fileOf(flags, samples(late...), samples(early...), round)), perfdata.TimeOrder, nil, sequence(1, 2*n)...)
	wantTimes(t, directoryOf(t, flags, samples(late...), samples(early...)), perfdata.TimeOrder, nil, sequence(1, 2*n)...)
}
