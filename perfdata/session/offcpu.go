package session

import (
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
	"github.com/goperfdata/go-perfdata/records"
)

// bpfOutput is the config of the software event that BPF programs write through.
const bpfOutput = 10

// offCPU unwraps a sample of perf record --off-cpu. It is taken when the task
// runs again, and its raw data describes the time that the task was away.
func offCPU(s *records.Sample, order header.ByteOrder) {
	var away records.Sample
	c := wire.Decoder(s.Raw, 0, order == header.BigEndian, nil)
	c.I32("pid", &away.PID)
	c.I32("tid", &away.TID)
	c.U64("period", &away.Period)
	c.Hexes("callchain", (*[]uint64)(&away.Callchain), c.Count("nr", 8, 0))
	c.U64("cgroup", &away.Cgroup)
	if c.Err() != nil {
		return
	}
	s.PID, s.TID, s.Period, s.Cgroup = away.PID, away.TID, away.Period, away.Cgroup
	s.Callchain = append(s.Callchain[:0], away.Callchain...)
	for context, pc := range s.Callchain.Frames() {
		s.IP, s.Misc = pc, s.Misc&^records.ModeMask|context.Mode()
		break
	}
}
