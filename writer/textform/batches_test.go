package textform_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer/edit"
	"github.com/goperfdata/go-perfdata/writer/textform"
)

// onCores runs a test at several numbers of cores. Its bubble fails if a goroutine is left.
func onCores(t *testing.T, test func(*testing.T)) {
	for _, cores := range []int{1, 2, 8} {
		t.Run(fmt.Sprint(cores, " cores"), func(t *testing.T) {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
			synctest.Test(t, test)
		})
	}
}

// manySamples is enough to fill several batches.
const manySamples = 4000

// sampleLines returns samples of an event, whose times count up from first.
func sampleLines(event string, first int) string {
	var text strings.Builder
	for i := range manySamples {
		fmt.Fprintf(&text, `{"type":"SAMPLE","event":%s,"time":%d}`+"\n", event, first+i)
	}
	return text.String()
}

const pipeStart = `{"perfdata":1,"mode":"pipe"}
{"event":"first","attr":{"type":1,"sample_type":"IDENTIFIER|TIME"},"ids":[1]}
`

// longText declares an event in mid-stream, and has a payload that is too large for a batch.
func longText() string {
	const attr = `{"type":"ATTR","attr":{"type":1,"sample_type":"IDENTIFIER|IP|TIME"},"id":[2]}` + "\n"
	trace := `{"type":"AUXTRACE","data":"` + strings.Repeat("ab", 160_000) + "\"}\n"
	return pipeStart + sampleLines("0", 0) + attr + sampleLines("1", manySamples) +
		trace + sampleLines(`"first"`, 2*manySamples)
}

func TestALongTextKeepsItsOrderAndItsDeclarations(t *testing.T) {
	// A reader that gives a line at a time has them taken one after another.
	var lines []io.Reader
	for line := range strings.Lines(longText()) {
		lines = append(lines, strings.NewReader(line))
	}
	var want bytes.Buffer
	must(textform.Assemble(io.MultiReader(lines...), edit.Output{Writer: &want}))

	onCores(t, func(t *testing.T) {
		got := must(assemble(longText()))
		if !bytes.Equal(got, want.Bytes()) {
			t.Error("the recording differs")
		}

		r := must(perfdata.NewReader(bytes.NewReader(got), perfdata.FileOrder, nil))
		defer r.Close()
		count := 0
		for r.Next() {
			var s records.Sample
			if s.Decode(r.Record()) != nil {
				continue
			}
			if s.Time != uint64(count) || s.Event != count/manySamples%2 {
				t.Fatalf("sample %d has time %d and event %d", count, s.Time, s.Event)
			}
			count++
		}
		if count != 3*manySamples {
			t.Errorf("got %d samples and %v", count, r.Err())
		}
	})
}

func TestALongDisassemblyGivesTheRecordingBack(t *testing.T) {
	recording := must(assemble(longText()))
	onCores(t, func(t *testing.T) {
		f := must(perfdata.NewFile(bytes.NewReader(recording), int64(len(recording)), nil))
		defer f.Close()
		if !bytes.Equal(must(assemble(must(disassemble(f)))), recording) {
			t.Error("the recording differs")
		}
	})
}

func TestTheFirstBadLineOfALongTextIsReported(t *testing.T) {
	text := pipeStart + sampleLines("0", 0) + "# a comment\n" + sampleLines("5", 0) + "not JSON\n"
	onCores(t, func(t *testing.T) {
		failing := io.MultiReader(strings.NewReader(text), iotest.ErrReader(io.ErrNoProgress))
		_, err := textform.Assemble(failing, edit.Output{Writer: io.Discard})
		if bad, ok := errors.AsType[*textform.SyntaxError](err); !ok || bad.Line != 2+manySamples+2 {
			t.Errorf("got %v", err)
		}
	})
}

func TestABadLineIsReportedWhileTheStreamIsOpen(t *testing.T) {
	// The bubble fails if Assemble waits for more.
	onCores(t, func(t *testing.T) {
		r, w := io.Pipe()
		defer r.Close()
		go func() { _, _ = io.WriteString(w, byHand+"not JSON\n") }()

		_, err := textform.Assemble(r, edit.Output{Writer: io.Discard})
		if _, ok := errors.AsType[*textform.SyntaxError](err); !ok {
			t.Errorf("got %v", err)
		}
	})
}
