package session

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/ibs"
)

// An Access is what a sample tells of a use of memory. What it does not tell is zero.
type Access struct {
	Addr, PhysAddr uint64
	Weight         records.Weight
	DataSrc        records.DataSrc
}

// Access returns those fields of Record. IBS supplies each that the kernel left empty. Its weight
// is the latency of a load that missed the cache, or of a fetch, whose addresses are those of the code.
func (s *Sample) Access() Access {
	r := s.Record
	a := Access{Addr: r.Addr, PhysAddr: r.PhysAddr, Weight: r.Weight, DataSrc: r.DataSrc}

	if fetch := s.IBSFetch; fetch != nil {
		a.Addr = cmp.Or(a.Addr, fetch.Addr)
		a.PhysAddr = cmp.Or(a.PhysAddr, fetch.PhysAddr)
		a.Weight = cmp.Or(a.Weight, records.Weight(fetch.Latency))
	}
	if op := s.IBSOp; op != nil && (op.Load || op.Store) {
		a.Addr = cmp.Or(a.Addr, op.Addr)
		a.PhysAddr = cmp.Or(a.PhysAddr, op.PhysAddr)
		if op.Load && op.CacheMiss {
			a.Weight = cmp.Or(a.Weight, records.Weight(op.MissLatency))
		}

		// Before Linux 6.1, the kernel says "not available" for every IBS sample.
		const notAvailable = 1
		if a.DataSrc.Value(records.MemOp) <= notAvailable {
			a.DataSrc = op.DataSrc()
		}
	}
	return a
}

// An ibsDecoder decodes the raw data of the events that belong to an IBS PMU.
type ibsDecoder struct {
	pmus []string // the name of each event's PMU; filled at the first sample with raw data
	cpu  ibs.CPU

	// The current sample points to one of these.
	op    ibs.Op
	fetch ibs.Fetch

	undecoded int
	firstErr  error
}

const (
	ibsOpPMU    = "ibs_op"
	ibsFetchPMU = "ibs_fetch"
)

// decodeIBS gives the current sample, which has raw data, its IBS values if those are what it has.
func (s *Session) decodeIBS() {
	d, record := &s.ibs, s.sample.Record
	if record.Event >= len(d.pmus) {
		d.load(s.reader.Meta().Features, s.replay.Events())
	}

	switch d.pmus[record.Event] {
	case ibsOpPMU:
		if d.succeeded(d.op.Decode(record.Raw, d.cpu), record) {
			s.sample.IBSOp = &d.op
		}
	case ibsFetchPMU:
		if d.succeeded(d.fetch.Decode(record.Raw, d.cpu), record) {
			s.sample.IBSFetch = &d.fetch
		}
	}
}

// succeeded counts an error for [Session.Warnings].
func (d *ibsDecoder) succeeded(err error, record *records.Sample) bool {
	if err == nil {
		return true
	}
	if wire.Zero(record.Raw) {
		return false // scrub and filter blank the raw data on purpose
	}

	if d.firstErr == nil {
		d.firstErr = fmt.Errorf("time %d: %w", record.Time, err)
	}
	d.undecoded++
	return false
}

// load finds the PMUs of the events that are new. Without the feature that names them, no event is IBS.
func (d *ibsDecoder) load(set features.Set, events []header.Event) {
	known := len(d.pmus)
	d.pmus = append(d.pmus, make([]string, len(events)-known)...)

	var mappings features.PMUMappings
	if set.Get(&mappings) != nil {
		return
	}
	for _, pmu := range mappings.PMUs {
		if pmu.Name != ibsOpPMU && pmu.Name != ibsFetchPMU {
			continue
		}
		for i := known; i < len(events); i++ {
			if uint32(events[i].Attr.Type) == pmu.Type {
				d.pmus[i] = pmu.Name
			}
		}
	}
	d.cpu = ibsCPU(set)
}

// ibsCPU describes the processor, as far as the features do.
func ibsCPU(set features.Set) ibs.CPU {
	var cpu ibs.CPU
	var id features.CPUID
	if set.Get(&id) == nil {
		// Another vendor's stays zero, which is without errata.
		_, _ = fmt.Sscanf(id.CPUID, "AuthenticAMD,%d,%d", &cpu.Family, &cpu.Model)
	}

	var caps features.PMUCaps
	if set.Get(&caps) != nil {
		return cpu
	}
	isZen4 := func(c features.Capability) bool { return c.Name == "zen4_ibs_extensions" }
	for _, pmu := range caps.PMUs {
		if slices.ContainsFunc(pmu.Caps, isZen4) {
			cpu.Zen4 = true
		}
	}
	return cpu
}
