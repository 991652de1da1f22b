package textform_test

import (
	"bytes"
	"testing"

	w "github.com/goperfdata/go-perfdata/internal/testkit/wiretest"
)

func TestBlobWithoutPaddingKeepsItsSizeInADisassemblyOfRelease1(t *testing.T) {
	const (
		start  = `{"perfdata":1,"mode":"pipe"}` + "\n" + `{"event":"cpu-clock"}` + "\n"
		layout = `{"layout":{"header_size":16}}` + "\n"
	)
	for _, test := range []struct {
		line                 string
		recordType           w.U32
		release1, simpleperf int // the room for the blob
	}{
		{line: `{"type":"SIMPLEPERF_KERNEL_SYMBOL","kallsyms":"6162"}`, recordType: 32769, release1: 4, simpleperf: 8},
		{line: `{"type":"SIMPLEPERF_TRACING_DATA","data":"6162"}`, recordType: 32777, release1: 4, simpleperf: 64},
		{line: `{"type":"TRACING_DATA","inline":true,"data":"6162"}`, recordType: 66, release1: 12},
	} {
		rooms := map[string]int{start + layout + test.line: test.release1}
		// Without a layout, the writer takes TRACING_DATA for a feature.
		if test.simpleperf != 0 {
			rooms[start+test.line] = test.simpleperf
		}
		for text, room := range rooms {
			want := w.Record(0, test.recordType, 0, w.U32(2), w.Chars("ab", room))
			if got, err := assemble(text); err != nil || !bytes.Contains(got, want) {
				t.Errorf("%s gives %x, %v; want it to hold %x", text, got, err, want)
			}
		}
	}
}
