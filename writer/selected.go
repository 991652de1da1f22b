package writer

import (
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/records"
)

// checkSelected refuses a sample with a value in a field that its event does not record, which would be lost.
func (w *Writer) checkSelected(body records.Body) error {
	s, ok := body.(*records.Sample)
	if !ok || s.Event < 0 || s.Event >= len(w.meta.Events) {
		return nil
	}
	return replay.CheckSelected(s, w.meta.Events[s.Event].Attr.SampleType)
}
