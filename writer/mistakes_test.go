package writer_test

import (
	"io"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

func TestMistakesThatWouldLoseDataAreRefused(t *testing.T) {
	f := must(perfdata.Open(testenv.Own(t, "6.1-small.data"), nil))
	defer f.Close()
	meta := f.Meta()
	meta.Events[0].Attr.SampleType |= header.SampleAddr
	w := must(writer.New(io.Discard, meta, nil))
	defer w.Abort()
	for rec := range testenv.Each(t, f.Records(perfdata.FileOrder)) {
		// ADDR changes samples, but not trailers.
		if err := w.Copy(rec); (err != nil) != (rec.Type() == records.TypeSample) {
			t.Errorf("copying a %v: %v", rec.Type(), err)
		}
	}
	if err := w.Write(&records.Sample{Addr: 1}); err != nil {
		t.Error(err)
	}
	if err := w.Write(&records.Sample{Period: 2}); err == nil || !strings.Contains(err.Error(), "PERIOD") {
		t.Errorf("a period without a field: %v", err)
	}
}
