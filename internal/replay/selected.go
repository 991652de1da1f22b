package replay

import (
	"fmt"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
)

// CheckSelected refuses a sample with a value in a field that its event does not record, which would be lost.
func CheckSelected(s *records.Sample, selected header.SampleType) error {
	if field := unselectedField(s, selected); field != 0 {
		return fmt.Errorf("SAMPLE has a value for %v, which is not in the sample_type of event %d", field, s.Event)
	}
	return nil
}

// unselectedField returns the first field of s that has a value but is not selected, or 0.
// The id is exempt, as it only repeats which event the sample has.
func unselectedField(s *records.Sample, selected header.SampleType) header.SampleType {
	var first header.SampleType
	check := func(field header.SampleType, hasValue bool) {
		if hasValue && selected&field == 0 && first == 0 {
			first = field
		}
	}

	check(header.SampleIP, s.IP != 0)
	check(header.SampleTID, s.PID != 0 || s.TID != 0)
	check(header.SampleTime, s.Time != 0)
	check(header.SampleAddr, s.Addr != 0)
	check(header.SampleStreamID, s.StreamID != 0)
	check(header.SampleCPU, s.CPU != 0)
	check(header.SamplePeriod, s.Period != 0)
	check(header.SampleRead, len(s.Read.Values) > 0)
	check(header.SampleCallchain, len(s.Callchain) > 0)
	check(header.SampleRaw, len(s.Raw) > 0)
	check(header.SampleBranchStack, len(s.BranchStack) > 0)
	check(header.SampleRegsUser, s.RegsUser.ABI != 0)
	check(header.SampleStackUser, len(s.StackUser.Data) > 0)
	check(header.SampleWeight|header.SampleWeightStruct, s.Weight != 0)
	check(header.SampleDataSrc, s.DataSrc != 0)
	check(header.SampleTransaction, s.Transaction != 0)
	check(header.SampleRegsIntr, s.RegsIntr.ABI != 0)
	check(header.SamplePhysAddr, s.PhysAddr != 0)
	check(header.SampleCgroup, s.Cgroup != 0)
	check(header.SampleDataPageSize, s.DataPageSize != 0)
	check(header.SampleCodePageSize, s.CodePageSize != 0)
	check(header.SampleAux, len(s.Aux) > 0)
	return first
}
