package writer

import (
	"fmt"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
)

// checkSelected refuses a sample with a value in a field that its event does not record, which would be lost.
// The id is exempt, as it only repeats which event the sample has.
func (w *Writer) checkSelected(body records.Body) error {
	s, ok := body.(*records.Sample)
	if !ok || s.Event < 0 || s.Event >= len(w.meta.Events) {
		return nil
	}
	e := &w.meta.Events[s.Event]
	for _, field := range [...]struct {
		bits header.SampleType
		set  bool
	}{
		{header.SampleIP, s.IP != 0}, {header.SampleTID, s.PID|s.TID != 0}, {header.SampleTime, s.Time != 0},
		{header.SampleAddr, s.Addr != 0}, {header.SampleStreamID, s.StreamID != 0}, {header.SampleCPU, s.CPU != 0},
		{header.SamplePeriod, s.Period != 0}, {header.SampleRead, len(s.Read.Values) > 0}, {header.SampleCallchain, len(s.Callchain) > 0},
		{header.SampleRaw, len(s.Raw) > 0}, {header.SampleBranchStack, len(s.BranchStack) > 0}, {header.SampleRegsUser, s.RegsUser.ABI != 0},
		{header.SampleStackUser, len(s.StackUser.Data) > 0}, {header.SampleWeight | header.SampleWeightStruct, s.Weight != 0},
		{header.SampleDataSrc, s.DataSrc != 0}, {header.SampleTransaction, s.Transaction != 0}, {header.SampleRegsIntr, s.RegsIntr.ABI != 0},
		{header.SamplePhysAddr, s.PhysAddr != 0}, {header.SampleCgroup, s.Cgroup != 0}, {header.SampleDataPageSize, s.DataPageSize != 0},
		{header.SampleCodePageSize, s.CodePageSize != 0}, {header.SampleAux, len(s.Aux) > 0},
	} {
		if field.set && e.Attr.SampleType&field.bits == 0 {
			return fmt.Errorf("SAMPLE has a value for %v, which is not in the sample_type of event %d", field.bits, s.Event)
		}
	}
	return nil
}
