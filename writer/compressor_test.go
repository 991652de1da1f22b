package writer_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

// longSamples is enough samples of about 4 kB for several zstd frames.
const longSamples = 2500

// longRecording returns samples that compress, with a round after every hundred.
func longRecording() []records.Body {
	random := rand.New(rand.NewPCG(1, 2))
	var bodies []records.Body
	for i := 1; i <= longSamples; i++ {
		s := sample(1, uint64(i))
		s.Raw = make([]byte, 4004)
		for range 20 {
			s.Raw[random.IntN(len(s.Raw))] = byte(i)
		}
		bodies = append(bodies, s)

		if i%100 == 0 {
			bodies = append(bodies, &records.FinishedRound{})
		}
	}
	return bodies
}

// writeFlushing writes a file, with a Flush after each of the bodies whose index is given.
func writeFlushing(t *testing.T, opts writer.Options, bodies []records.Body, flushes ...int) string {
	path := filepath.Join(t.TempDir(), "out.data")
	w := must(writer.Create(path, twoEvents(), &opts))
	for i, body := range bodies {
		must(0, w.Write(body))
		if slices.Contains(flushes, i) {
			must(0, w.Flush())
		}
	}
	must(0, w.Close())
	return path
}

// recordBytes returns the samples, rounds and AUXTRACE records of a file, in file order.
func recordBytes(t *testing.T, path string) []byte {
	var all []byte
	for rec := range testenv.Each(t, open(t, path).Records(perfdata.FileOrder)) {
		switch rec.Type() {
		case records.TypeSample, records.TypeFinishedRound, records.TypeAuxtrace:
			all = append(all, rec.Bytes...)
		}
	}
	return all
}

func TestBytesDoNotDependOnTheNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))

	bodies := longRecording()
	for _, opts := range []writer.Options{{}, {Zstd: 1}, {Zstd: 3, Pipe: true}, {Zstd: 7}} {
		var want []byte
		for _, cores := range []int{1, 2, 8} {
			runtime.GOMAXPROCS(cores)
			got := must(os.ReadFile(writeFlushing(t, opts, bodies, 3, 700)))
			if cores == 1 {
				want = got
			}
			if !bytes.Equal(got, want) {
				t.Errorf("%+v: %d cores write other bytes than one", opts, cores)
			}
		}
	}
}

func TestRecordsKeepTheirPlaceAcrossFrames(t *testing.T) {
	trace := &records.Auxtrace{Data: make([]byte, 64)}
	bodies := slices.Insert(longRecording(), 1200, records.Body(trace))

	// These are more uncompressed bytes in a row than may wait between chunks.
	manyRounds := slices.Repeat([]records.Body{&records.FinishedRound{}}, 70000)
	bodies = slices.Insert(bodies, 1800, manyRounds...)
	want := recordBytes(t, writeFlushing(t, writer.Options{}, bodies))

	for _, level := range []int{1, 10} {
		path := writeFlushing(t, writer.Options{Zstd: level}, bodies, 700)
		if got := recordBytes(t, path); !bytes.Equal(got, want) {
			t.Errorf("level %d: %d bytes of records, want %d", level, len(got), len(want))
		}
	}
}

func TestFlushPassesOnAllCompressedRecords(t *testing.T) {
	var pipe bytes.Buffer
	w := must(writer.New(&pipe, twoEvents(), &writer.Options{Pipe: true, Zstd: 1}))
	defer w.Abort()

	written := 0
	for i, body := range longRecording() {
		must(0, w.Write(body))
		if _, ok := body.(*records.Sample); ok {
			written++
		}
		if i != 0 && i != 1500 && i != 1501 {
			continue
		}

		must(0, w.Flush())
		read := 0
		r := must(perfdata.NewReader(bytes.NewReader(pipe.Bytes()), perfdata.FileOrder, nil))
		for rec := range testenv.Each(t, r) {
			if rec.Type() == records.TypeSample {
				read++
			}
		}
		if read != written {
			t.Errorf("%d of %d samples have arrived", read, written)
		}
	}
}

// A frame for each Flush would have to repeat the bytes that these samples share.
func TestFlushKeepsTheHistoryOfTheCompression(t *testing.T) {
	raw := noise()[1].(*records.Sample).Raw
	var pipe bytes.Buffer
	w := must(writer.New(&pipe, twoEvents(), &writer.Options{Pipe: true, Zstd: 3}))
	for time := range uint64(20) {
		s := sample(1, time)
		s.Raw = raw
		must(0, errors.Join(w.Write(s), w.Flush()))
	}
	must(0, w.Close())

	if pipe.Len() > 2*len(raw) {
		t.Errorf("20 copies of %d bytes take %d", len(raw), pipe.Len())
	}
}

// synctest.Test fails if a goroutine that was started inside it never ends.
func TestWriterLeavesNoGoroutine(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))

	bodies := longRecording()
	for _, level := range []int{0, 1} {
		synctest.Test(t, func(t *testing.T) {
			path, intact := oldFile(t)
			aborted := must(writer.Create(path, twoEvents(), &writer.Options{Zstd: level}))
			failing := must(writer.New(full{}, twoEvents(), &writer.Options{Zstd: level, Pipe: true}))
			for _, body := range bodies {
				must(0, aborted.Write(body))
				_ = failing.Write(body) // Close reports it too
			}

			aborted.Abort()
			intact()
			if err := failing.Close(); !errors.Is(err, errFull) {
				t.Errorf("level %d: %v", level, err)
			}

			tooLarge := &records.Sample{Event: 1, Raw: make([]byte, 1<<16)}
			_, err := writer.Marshal(twoEvents(), &writer.Options{Zstd: level}, append(bodies, tooLarge)...)
			if err == nil {
				t.Error("a sample of 64 KiB was accepted")
			}
		})
	}
}

func TestPerfReadsSeveralFrames(t *testing.T) {
	var want []string
	for time := 1; time <= longSamples; time++ {
		want = append(want, fmt.Sprintf("0.%09d: %d", time, 10*time))
	}
	for _, opts := range []writer.Options{{Zstd: 3}, {Zstd: 1, Pipe: true}} {
		wantScript(t, writeFlushing(t, opts, longRecording(), 700), "time,period", want)
	}
}
