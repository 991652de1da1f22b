package perfdata_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/fault"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// These tests are of compressed files above 4 MiB, which are decoded in stages if they are mapped.

// onTwoCores makes sure that there are cores for the stages, until the test ends.
func onTwoCores(t *testing.T) {
	before := runtime.GOMAXPROCS(2)
	t.Cleanup(func() { runtime.GOMAXPROCS(before) })
}

// halfRandomSamples returns n samples of 1 KiB, which compress to half of that.
func halfRandomSamples(n uint64) []byte {
	random := rand.NewChaCha8([32]byte{})
	var all []byte
	for _, time := range sequence(1, n) {
		slack := make([]byte, 1000)
		must(random.Read(slack[:500]))
		all = append(all, record(records.TypeSample, words(0x1000, time), slack)...)
	}
	return all
}

// zstdFrame returns a frame whose last block is empty.
func zstdFrame(content []byte, checksum bool) []byte {
	var packed bytes.Buffer
	encoder := must(zstd.NewWriter(&packed,
		zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(checksum), zstd.WithEncoderConcurrency(1)))
	must(encoder.Write(content))
	must(0, errors.Join(encoder.Flush(), encoder.Close()))
	return packed.Bytes()
}

// inChunks returns a pipe that has a zstd stream in records of both types, with rounds between them.
func inChunks(stream []byte) []byte {
	var data []byte
	for piece := range slices.Chunk(stream, 50001) {
		half := len(piece) / 2
		data = append(data, slices.Concat(chunk(piece[:half]), round, chunk2(piece[half:]))...)
	}
	return pipeOf(data)
}

// readPlaced returns the samples of a file end to end, the positions of all records, and the error.
func readPlaced(path string, copying bool) (samples []byte, positions []header.Position, err error) {
	f := must(perfdata.Open(path, &perfdata.Options{Copy: copying}))
	defer f.Close()

	r := f.Records(perfdata.FileOrder)
	for r.Next() {
		positions = append(positions, r.Record().Pos)
		if r.Record().Type() == records.TypeSample {
			samples = append(samples, r.Record().Bytes...)
		}
	}
	return samples, positions, r.Err()
}

func TestLargeCompressedFileReadsTheSameMappedAndCopied(t *testing.T) {
	onTwoCores(t)
	content := halfRandomSamples(10000)
	const split = 9_000_001 // inside a record
	first := zstdFrame(content[:split], false)
	second := zstdFrame(content[split:], false)
	checked := zstdFrame(content[split:], true)
	skippable := []byte{0x50, 0x2a, 0x4d, 0x18, 2, 0, 0, 0, 1, 2}
	badBlock := append(words(4<<3 | 2<<1)[:3], 0xff, 0xff, 0xff, 0xff)
	wrongChecksum := slices.Clone(checked)
	wrongChecksum[len(checked)-1]++
	whole := inChunks(slices.Concat(first, skippable, second))

	for name, test := range map[string]struct {
		file    []byte
		atLeast int // bytes of samples
		err     error
	}{
		"two frames":     {file: whole, atLeast: len(content)},
		"checksum":       {file: inChunks(slices.Concat(first, checked)), atLeast: len(content)},
		"wrong checksum": {file: inChunks(slices.Concat(first, wrongChecksum)), atLeast: split, err: perfdata.ErrCorrupt},
		"bad block":      {file: inChunks(slices.Concat(first, frame, badBlock)), atLeast: split - 1024, err: perfdata.ErrCorrupt},
		"cut":            {file: whole[:len(whole)-100000], atLeast: split, err: perfdata.ErrTruncated},
	} {
		path := store(t, test.file)
		got, positions, err := readPlaced(path, false)
		if len(got) < test.atLeast || !bytes.HasPrefix(content, got) || !errors.Is(err, test.err) {
			t.Errorf("%s: %d bytes of samples, %v", name, len(got), err)
		}

		_, copiedPositions, copiedErr := readPlaced(path, true)
		sameError := err == nil || copiedErr == nil || err.Error() == copiedErr.Error()
		if !slices.Equal(positions, copiedPositions) || !sameError {
			t.Errorf("%s: %d records and %v, but copied %d and %v", name, len(positions), err, len(copiedPositions), copiedErr)
		}
	}
}

func TestLargeCompressedFileThatShrinksGivesAnError(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("other systems refuse to shrink a mapped file, or keep its pages")
	}
	onTwoCores(t)
	_, packed := large(700000)
	path := store(t, packed)

	synctest.Test(t, func(t *testing.T) {
		r := open(t, path).Records(perfdata.FileOrder)
		advance(r, 2)
		synctest.Wait() // until decompression is as far ahead as it may be
		must(0, os.Truncate(path, 12<<20))

		err := fault.Guard(func() error { return endOf(r) })
		if !errors.Is(err, perfdata.ErrTruncated) {
			t.Error(err)
		}
	})
}

// stageGoroutines returns how many goroutines are in the zstd package.
func stageGoroutines() int {
	stacks := make([]byte, 1<<20)
	stacks = stacks[:runtime.Stack(stacks, true)]
	return bytes.Count(stacks, []byte("created by github.com/klauspost/compress/zstd."))
}

func TestStagesEndWithAReaderThatIsClosedOrAbandoned(t *testing.T) {
	onTwoCores(t)
	_, packed := large(700000)
	f := open(t, store(t, packed))

	for name, exit := range map[string]func(*perfdata.Reader){
		"abandoned": func(*perfdata.Reader) {},
		"closed on a locked thread": func(r *perfdata.Reader) {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			must(0, r.Close())
		},
	} {
		r := f.Records(perfdata.FileOrder)
		if !advance(r, 2) || stageGoroutines() == 0 {
			t.Fatalf("%s: no stage has started: %v", name, r.Err())
		}
		exit(r)

		deadline := time.Now().Add(time.Minute)
		for stageGoroutines() > 0 {
			if time.Now().After(deadline) {
				t.Fatalf("%s: the stages go on", name)
			}
			runtime.GC()
		}
	}
}
