package pipeline_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/internal/pipeline"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

const (
	sampleCount = 3000
	codeStart   = 0x400000
)

type formatFunc func([]byte, *pipeline.Sample) []byte

func (f formatFunc) AppendSample(b []byte, s *pipeline.Sample) []byte { return f(b, s) }

func formatOf(f formatFunc) pipeline.Format {
	return pipeline.Format{Parts: pipeline.Raw, NewFormatter: func(*pipeline.Names) pipeline.Formatter { return f }}
}

var periods = formatOf(func(b []byte, s *pipeline.Sample) []byte { return fmt.Appendln(b, s.Period) })

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mapping(pid int32, path string) *records.Mmap {
	return &records.Mmap{Misc: records.ModeUser, PID: pid, TID: pid, Addr: codeStart, Len: 0x1000, Filename: []byte(path)}
}

// recording returns a stream of samples whose periods count from 0, with other records before some of them.
func recording(t *testing.T, before map[int]records.Body) []byte {
	const fields = header.SampleIP | header.SampleTID | header.SamplePeriod | header.SampleCallchain | header.SampleRaw
	meta := perfdata.Meta{Events: []header.Event{{Name: "cycles", Attr: header.Attr{SampleType: fields}}}}

	bodies := []records.Body{mapping(7, "/bin/app")}
	for i := range sampleCount {
		if body := before[i]; body != nil {
			bodies = append(bodies, body)
		}
		bodies = append(bodies, &records.Sample{
			Misc: records.ModeUser, PID: 7, TID: 7, IP: codeStart, Period: uint64(i),
			Callchain: records.Callchain{uint64(i)}, Raw: fmt.Appendf(nil, "%04d", i),
		})
	}

	data, err := writer.Marshal(meta, &writer.Options{Pipe: true}, bodies...)
	check(t, err)
	return data
}

func open(t *testing.T, data []byte, opts *session.Options) *session.Session {
	f, err := perfdata.NewFile(bytes.NewReader(data), int64(len(data)), nil)
	check(t, err)
	t.Cleanup(func() { check(t, f.Close()) })
	return session.New(f, opts)
}

func printAll(w io.Writer, s *session.Session, format pipeline.Format) error {
	return pipeline.Print(w, s, format, func(p *pipeline.Printer) {
		for p.Err() == nil && s.Next() {
			p.Sample(s.Sample())
		}
	})
}

func TestEachWriteIsOneSampleOrOneTextInItsPlace(t *testing.T) {
	data := recording(t, nil)
	format := formatOf(func(b []byte, s *pipeline.Sample) []byte {
		return fmt.Appendf(b, "%d %d %s", s.Period, s.Callchain[0], s.Record.Raw)
	})

	onCores(t, func(t *testing.T) {
		var got, want strings.Builder
		w := writerFunc(func(p []byte) (int, error) { return fmt.Fprintf(&got, "<%s>", p) })

		s := open(t, data, nil)
		check(t, pipeline.Print(w, s, format, func(p *pipeline.Printer) {
			for i := 0; s.Next(); i++ {
				p.Sample(s.Sample())
				fmt.Fprintf(&want, "<%d %d %04d>", i, i, i)
				if i%3 == 2 {
					p.Text([]byte("text"))
					want.WriteString("<text>")
				}
			}
		}))
		if got.String() != want.String() || strings.Count(got.String(), "text") != sampleCount/3 {
			t.Errorf("got %.300s", got.String())
		}
	})
}

func TestASampleSeesItsObjectAsItWasThen(t *testing.T) {
	const idComes, twinComes = 1000, 2000
	data := recording(t, map[int]records.Body{
		idComes:   &records.BuildID{Misc: records.ModeUser, PID: -1, BuildID: bytes.Repeat([]byte{1}, 20), Filename: []byte("/bin/app")},
		twinComes: mapping(8, "/opt/app"),
	})
	format := formatOf(func(b []byte, s *pipeline.Sample) []byte {
		time.Sleep(time.Second) // so that the session gets as far ahead as it may
		object := s.IP().Map.Object
		return fmt.Appendln(b, object.BuildID, object.SharedName)
	})

	var want []byte
	for s := open(t, data, nil); s.Next(); {
		object := s.Sample().IP().Map.Object
		want = fmt.Appendln(want, object.BuildID, object.SharedName)
	}
	if shared := bytes.Count(want, []byte("01 true")); shared != sampleCount-twinComes {
		t.Fatalf("%d samples come after both changes", shared)
	}

	onCores(t, func(t *testing.T) {
		var got bytes.Buffer
		check(t, printAll(&got, open(t, data, nil), format))
		if !bytes.Equal(got.Bytes(), want) {
			t.Error("a sample saw a later record")
		}
	})
}

func TestALiveStreamIsPrintedBeforeItEnds(t *testing.T) {
	data := recording(t, nil)

	onCores(t, func(t *testing.T) {
		in, feed := io.Pipe()
		var out bytes.Buffer
		result := make(chan error)
		go func() {
			r, err := perfdata.NewReader(in, perfdata.TimeOrder, nil)
			if err == nil {
				err = printAll(&out, session.FromReader(r, nil), periods)
			}
			result <- err
		}()

		_, err := feed.Write(data)
		check(t, err)
		synctest.Wait()
		if lines := strings.Count(out.String(), "\n"); lines != sampleCount {
			t.Errorf("%d samples are printed while the stream rests", lines)
		}
		check(t, feed.Close())
		check(t, <-result)
	})
}

func TestWhatARecordCallbackPrintsKeepsItsPlace(t *testing.T) {
	data := recording(t, nil)

	onCores(t, func(t *testing.T) {
		var out bytes.Buffer
		s := open(t, data, &session.Options{Record: func(*records.Record) { out.WriteString("record ") }})
		check(t, printAll(&out, s, periods))
		if !strings.Contains(out.String(), "\nrecord 1500\nrecord 1501\n") {
			t.Errorf("got %.300s", out.String())
		}
	})
}

func TestAWriteErrorEndsTheReading(t *testing.T) {
	data := recording(t, nil)

	onCores(t, func(t *testing.T) {
		writes := 0
		w := writerFunc(func([]byte) (int, error) {
			writes++
			return 0, io.ErrClosedPipe
		})
		if err := printAll(w, open(t, data, nil), periods); !errors.Is(err, io.ErrClosedPipe) || writes != 1 {
			t.Errorf("%v after %d writes", err, writes)
		}
	})
}

func TestAFileHasEverySampleInOrderOnReturn(t *testing.T) {
	// Text between the samples makes more batches than are ever in flight.
	filler := bytes.Repeat([]byte("."), 2000)
	data := recording(t, nil)

	onCores(t, func(t *testing.T) {
		file, err := os.Create(filepath.Join(t.TempDir(), "out"))
		check(t, err)

		var want []byte
		s := open(t, data, nil)
		check(t, pipeline.Print(file, s, periods, func(p *pipeline.Printer) {
			for i := 0; s.Next(); i++ {
				p.Sample(s.Sample())
				p.Text(filler)
				want = fmt.Appendf(want, "%d\n%s", i, filler)
			}
		}))
		check(t, file.Close())

		got, err := os.ReadFile(file.Name())
		check(t, err)
		if len(want) == 0 || !bytes.Equal(got, want) {
			t.Errorf("the file has %d bytes, and differs from the %d that were printed", len(got), len(want))
		}
	})
}

func TestAFilesErrorIsReturnedEvenForTheLastBatch(t *testing.T) {
	data := recording(t, nil)

	onCores(t, func(t *testing.T) {
		file, err := os.Create(filepath.Join(t.TempDir(), "out"))
		check(t, err)
		check(t, file.Close())

		if err := printAll(file, open(t, data, nil), periods); !errors.Is(err, os.ErrClosed) {
			t.Errorf("with many batches: %v", err)
		}
		printLine := func(p *pipeline.Printer) { p.Text([]byte("one line")) }
		if err := pipeline.Print(file, open(t, data, nil), periods, printLine); !errors.Is(err, os.ErrClosed) {
			t.Errorf("with one batch: %v", err)
		}
	})
}

func TestSamplesBeforeAFaultInTheRecordingAreWritten(t *testing.T) {
	data := recording(t, nil)

	onCores(t, func(t *testing.T) {
		const readable = 2345
		var out bytes.Buffer
		defer func() {
			p := recover()
			if lines := strings.Count(out.String(), "\n"); p != (busError{}) || lines != readable {
				t.Errorf("%d samples, then %v", lines, p)
			}
		}()

		s := open(t, data, nil)
		_ = pipeline.Print(&out, s, periods, func(p *pipeline.Printer) {
			for range readable {
				s.Next()
				p.Sample(s.Sample())
			}
			panic(busError{})
		})
	})
}

// onCores runs a test at several numbers of cores. Its bubble fails if a goroutine is left.
func onCores(t *testing.T, test func(*testing.T)) {
	for _, cores := range []int{1, 2, 8} {
		t.Run(fmt.Sprint(cores, " cores"), func(t *testing.T) {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
			synctest.Test(t, test)
		})
	}
}

// A busError is what the runtime panics with when a mapped file has shrunk.
type busError struct{}

func (busError) Addr() uintptr { return 1 << 20 }
