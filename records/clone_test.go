package records_test

import (
	"testing"

	"github.com/goperfdata/go-perfdata/records"
)

func TestACloneSurvivesItsOriginal(t *testing.T) {
	s := records.Sample{Callchain: records.Callchain{1}, Raw: []byte{1}, RegsIntr: records.Regs{Values: []uint64{1}}}
	c := s.Clone()
	s.Callchain[0], s.Raw[0], s.RegsIntr.Values[0] = 2, 2, 2
	if c.Callchain[0] != 1 || c.Raw[0] != 1 || c.RegsIntr.Values[0] != 1 {
		t.Errorf("the clone changed: %+v", c)
	}
}
