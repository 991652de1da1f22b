package perfdata_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// flushed compresses b as perf does: one frame that never ends, flushed after every step bytes.
func flushed(b []byte, step int) []byte {
	var out bytes.Buffer
	enc := must(zstd.NewWriter(&out, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(512<<10)))
	for piece := range slices.Chunk(b, step) {
		must(enc.Write(piece))
		must(0, enc.Flush())
	}
	return out.Bytes()
}

func wholeFrame(b []byte) []byte {
	return must(zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest))).EncodeAll(b, nil)
}

func TestChunksAreNeitherFramesNorBlocksNorRecords(t *testing.T) {
	times := sequence(1, 300)
	stream := flushed(samples(times...), 1000)
	for _, wrap := range []func(...[]byte) []byte{chunk, chunk2} {
		for _, size := range []int{1, 7, 100, len(stream)} {
			var data []byte
			for piece := range slices.Chunk(stream, size) {
				data = slices.Concat(data, wrap(piece), round)
			}
			wantTimes(t, store(t, fileOf(0, data)), perfdata.FileOrder, nil, times...)
			wantTimes(t, store(t, pipeOf(data)), perfdata.TimeOrder, nil, times...)
		}
	}
}

func TestZstdStreams(t *testing.T) {
	two, skippable := samples(1, 2), []byte{0x50, 0x2a, 0x4d, 0x18, 2, 0, 0, 0, 'h', 'i'}
	many := sequence(1, 20000)
	for _, c := range []struct {
		name  string
		data  [][]byte
		cause error
		times []uint64
	}{
		{"a frame for each chunk", [][]byte{chunk(wholeFrame(two)), chunk2(wholeFrame(samples(3))), chunk(wholeFrame(samples(4)))}, nil, []uint64{1, 2, 3, 4}},
		{"a record across frames", [][]byte{chunk(wholeFrame(two[:30]), skippable, wholeFrame(two[30:]))}, nil, []uint64{1, 2}},
		{"a frame end in a chunk of its own", [][]byte{chunk(frame, block(two)), chunk([]byte{1, 0, 0}), chunk(frame, block(samples(3)))}, nil, []uint64{1, 2, 3}},
		{"empty chunks and blocks", [][]byte{chunk(), chunk(frame, block(nil), block(two), block(nil)), chunk2()}, nil, []uint64{1, 2}},
		{"blocks of the largest size", [][]byte{chunk(wholeFrame(samples(many...)))}, nil, many},
		{"a plain record inside a straddling one", [][]byte{chunk(frame, block(two[:30])), samples(9), chunk(block(two[30:]))}, nil, []uint64{1, 9, 2}},
		{"stops in a block", [][]byte{chunk(frame, block(two), block(samples(3, 4))[:40])}, perfdata.ErrTruncated, []uint64{1, 2}},
		{"stops in a record", [][]byte{chunk(frame, block(two[:30]))}, perfdata.ErrTruncated, []uint64{1}},
		{"a reserved block type", [][]byte{chunk(frame, block(two), []byte{6, 0, 0})}, perfdata.ErrCorrupt, []uint64{1, 2}},
		{"no magic", [][]byte{samples(1), chunk(block(two))}, perfdata.ErrCorrupt, []uint64{1}},
		{"a chunk in a chunk", [][]byte{chunk(frame, block(slices.Concat(two, chunk(frame))))}, perfdata.ErrCorrupt, []uint64{1, 2}},
	} {
		t.Run(c.name, func(t *testing.T) {
			// Neither has the COMPRESSED feature, which a killed recording lacks too.
			wantTimes(t, store(t, fileOf(0, c.data...)), perfdata.FileOrder, c.cause, c.times...)
			wantTimes(t, store(t, pipeOf(c.data...)), perfdata.FileOrder, c.cause, c.times...)
		})
	}
}

func TestCompressedFeatureDoesNotImplyCompression(t *testing.T) {
	wantTimes(t, store(t, withFeature(fileOf(0, samples(1, 2)), 27, make([]byte, 20))), perfdata.FileOrder, nil, 1, 2)
}

func TestCompressedRecordsKnowTheirPlaceInTheStream(t *testing.T) {
	two := samples(1, 2)
	first := chunk(frame, block(two[:30]))
	want := []header.Position{{Offset: dataStart, Compressed: true}, {Offset: dataStart + int64(len(first)), Compressed: true, StreamOffset: sampleSize}}
	eachBackend(t, store(t, fileOf(0, first, chunk(block(two[30:])))), perfdata.FileOrder, func(t *testing.T, r *perfdata.Reader) {
		var got []header.Position
		for r.Next() {
			pos := r.Record().Pos
			pos.File = ""
			got = append(got, pos)
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestStoredOrderLeavesChunksPacked(t *testing.T) {
	want := []string{string(chunk(frame, block(samples(1)))), string(record(records.TypeFinishedRound))}
	eachBackend(t, store(t, fileOf(0, []byte(want[0]+want[1]))), perfdata.Stored, func(t *testing.T, r *perfdata.Reader) {
		if got := drain(r); !slices.Equal(got, want) || r.Err() != nil {
			t.Errorf("got %q, %v", got, r.Err())
		}
	})
}
