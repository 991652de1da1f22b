package replay

import (
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
	"github.com/goperfdata/go-perfdata/records"
)

// IsOffCPU reports whether an event is the one that perf record --off-cpu adds.
func IsOffCPU(e *header.Event) bool {
	// BPF programs write through the software event with this config.
	const bpfOutput = 10
	return e.Attr.Type == header.TypeSoftware && e.Attr.Config == bpfOutput && e.Name == "offcpu-time"
}

// OffCPU is the raw data of an off-CPU sample. The sample is taken when a task
// runs again, and these fields, not its own, describe the time that the task was away.
type OffCPU struct {
	PID, TID  int32
	Period    uint64 // in nanoseconds
	Callchain records.Callchain
	Cgroup    uint64
}

func (o *OffCPU) layout(c *wire.Codec) {
	c.I32("pid", &o.PID)
	c.I32("tid", &o.TID)
	c.U64("period", &o.Period)
	depth := c.Count("nr", 8, len(o.Callchain))
	c.Hexes("callchain", (*[]uint64)(&o.Callchain), depth)
	c.U64("cgroup", &o.Cgroup)
}

// Decode reads the raw data of an off-CPU sample, and reports whether it holds these fields.
// Older versions of perf write no raw data, and put the fields in the sample itself.
func (o *OffCPU) Decode(raw []byte, order header.ByteOrder) bool {
	if len(raw) == 0 {
		return false
	}
	c := wire.Decoder(raw, 0, order == header.BigEndian, nil)
	o.layout(&c)
	return c.Err() == nil
}

// ApplyTo puts the fields in the place of the sample's own. The ip becomes the innermost frame.
func (o *OffCPU) ApplyTo(s *records.Sample) {
	s.PID = o.PID
	s.TID = o.TID
	s.Period = o.Period
	s.Cgroup = o.Cgroup
	s.Callchain = append(s.Callchain[:0], o.Callchain...)

	for context, pc := range s.Callchain.Frames() {
		s.IP = pc
		s.Misc = s.Misc&^records.ModeMask | context.Mode()
		break
	}
}
