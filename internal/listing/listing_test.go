package listing_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/listing"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer/edit"
	"github.com/goperfdata/go-perfdata/writer/textform"
)

const sampleCount = 20000

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// recording returns a pipe whose samples have the times from 0 up.
func recording() []byte {
	text := bytes.NewBufferString(`{"perfdata":1,"mode":"pipe"}` + "\n" + `{"event":"cycles"}` + "\n")
	for i := range sampleCount {
		fmt.Fprintf(text, `{"type":"SAMPLE","time":%d}`+"\n", i)
	}
	var out bytes.Buffer
	must(textform.Assemble(text, edit.Output{Writer: &out}))
	return out.Bytes()
}

// times prints the time of each sample, and calls those from 700 on damaged.
var times = listing.Format{
	Selects: func(rec *records.Record) bool { return rec.Type() == records.TypeSample },
	NewFormatter: func() listing.Formatter {
		return func(b []byte, rec *records.Record) ([]byte, error) {
			ns, _ := rec.Time()
			b = fmt.Appendln(b, ns)
			if ns >= 700 {
				return b, fmt.Errorf("%d: %w", ns, header.ErrCorrupt)
			}
			return b, nil
		}
	},
}

// onCores runs a test at several numbers of cores. Its bubble fails if a goroutine is left.
func onCores(t *testing.T, test func(*testing.T, *perfdata.Reader)) {
	data := recording()
	for _, cores := range []int{1, 2, 8} {
		t.Run(fmt.Sprint(cores, " cores"), func(t *testing.T) {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
			synctest.Test(t, func(t *testing.T) {
				f := must(perfdata.NewFile(bytes.NewReader(data), int64(len(data)), nil))
				defer f.Close()
				test(t, f.Records(perfdata.FileOrder))
			})
		})
	}
}

func TestRecordsArePrintedInOrderWithTheFirstDamage(t *testing.T) {
	var want []byte
	for i := range sampleCount {
		want = fmt.Appendln(want, i)
	}

	onCores(t, func(t *testing.T, r *perfdata.Reader) {
		var got bytes.Buffer
		result := must(listing.Print(&got, r, times))
		if !bytes.Equal(got.Bytes(), want) {
			t.Error("the text differs")
		}
		if result.Records != sampleCount || !strings.HasPrefix(fmt.Sprint(result.FirstDamage), "700: ") {
			t.Errorf("got %+v", result)
		}
	})
}

func TestAFailedWriteEndsTheListing(t *testing.T) {
	onCores(t, func(t *testing.T, r *perfdata.Reader) {
		_, closed := io.Pipe()
		_ = closed.Close()
		if _, err := listing.Print(closed, r, times); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAStreamIsPrintedAsItArrives(t *testing.T) {
	data := recording()
	synctest.Test(t, func(t *testing.T) {
		stream, producer := io.Pipe()
		defer producer.Close()

		var got bytes.Buffer
		go func() {
			r := must(perfdata.NewReader(stream, perfdata.FileOrder, nil))
			defer r.Close()
			must(listing.Print(&got, r, times))
		}()

		must(producer.Write(data))
		synctest.Wait()
		if lines := strings.Count(got.String(), "\n"); lines != sampleCount {
			t.Errorf("%d lines are printed while the stream is open", lines)
		}
	})
}
