package spesource

import (
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/spe"
)

// Where the parts of a [records.DataSrc] start.
const (
	levelShift    = 5
	snoopShift    = 19
	tlbShift      = 26
	levelNumShift = 33
	remoteShift   = 37
	snoopXShift   = 38
)

// The values of those parts. A level is stated twice: as a bit (PERF_MEM_LVL_*) and as a number (PERF_MEM_LVLNUM_*).
const (
	opUnknown records.DataSrc = 0x01
	opLoad    records.DataSrc = 0x02
	opStore   records.DataSrc = 0x04

	hit  records.DataSrc = 0x02 << levelShift
	miss records.DataSrc = 0x04 << levelShift

	levelUnknown      records.DataSrc = 0x0001<<levelShift | 15<<levelNumShift
	levelL1           records.DataSrc = 0x0008<<levelShift | 1<<levelNumShift
	levelFillBuffer   records.DataSrc = 0x0010<<levelShift | 12<<levelNumShift
	levelL2           records.DataSrc = 0x0020<<levelShift | 2<<levelNumShift
	levelL3           records.DataSrc = 0x0040<<levelShift | 3<<levelNumShift
	levelLocalRAM     records.DataSrc = 0x0080<<levelShift | 13<<levelNumShift
	levelRemoteRAM    records.DataSrc = 0x0100<<levelShift | 13<<levelNumShift
	levelOtherCluster records.DataSrc = 0x0400<<levelShift | 3<<levelNumShift
	levelOtherSocket  records.DataSrc = 0x0800<<levelShift | 11<<levelNumShift
	levelIO           records.DataSrc = 0x1000<<levelShift | 10<<levelNumShift

	snoopUnknown  records.DataSrc = 0x01 << snoopShift
	snoopNone     records.DataSrc = 0x02 << snoopShift
	snoopHit      records.DataSrc = 0x04 << snoopShift
	snoopModified records.DataSrc = 0x10 << snoopShift
	snoopPeer     records.DataSrc = 0x02 << snoopXShift

	tlbHit    records.DataSrc = 0x02 << tlbShift
	tlbMiss   records.DataSrc = 0x04 << tlbShift
	tlbWalker records.DataSrc = 0x20 << tlbShift

	remote records.DataSrc = 1 << remoteShift
)

// The events that package spe has no constant for.
const (
	l2Access        spe.Events = 1 << 19
	l2Miss          spe.Events = 1 << 20
	modified        spe.Events = 1 << 21
	recentlyFetched spe.Events = 1 << 22
	snooped         spe.Events = 1 << 23
)

// A cache is one level, with the events that a record has for it.
type cache struct {
	level        records.DataSrc
	access, miss spe.Events
}

var (
	firstCache  = cache{level: levelL1, access: spe.L1DAccess, miss: spe.L1DRefill}
	secondCache = cache{level: levelL2, access: l2Access, miss: l2Miss}
	lastCache   = cache{level: levelL3, access: spe.LLCAccess, miss: spe.LLCMiss}

	farthestFirst = [...]cache{lastCache, secondCache, firstCache}
)

func (c cache) wasMissed(events spe.Events) bool { return events&c.miss != 0 }

func (c cache) wasHit(events spe.Events) bool { return events&c.access != 0 && !c.wasMissed(events) }

// DataSrc describes the memory access of a record as perf 7.3 does. It is 0 for an operation without one.
//
// The data source packet is the most exact, so it comes first. The events fill in what it leaves open.
func (c Core) DataSrc(r *spe.Record) records.DataSrc {
	op := memoryOp(r.Op)
	if op == 0 {
		return 0
	}

	d := op | c.fromSource(op, r.Source)
	if d.Value(records.MemLevel) == 0 {
		d |= levelFromEvents(op, r.Events)
	}
	if d.Value(records.MemSnoop) == 0 {
		d |= c.snoopFromEvents(r.Events)
	}
	if r.Events&spe.RemoteAccess != 0 {
		d |= remote
	}

	switch {
	case r.Events&spe.TLBWalk != 0:
		d |= tlbWalker | tlbMiss
	case r.Events&spe.TLBAccess != 0:
		d |= tlbWalker | tlbHit
	}
	return d
}

// memoryOp returns the kind of access, or 0. perf counts vector arithmetic as an access of an unknown kind.
func memoryOp(op spe.Op) records.DataSrc {
	const (
		storeBit = 0x01

		scalableMask = 0x09 // SVE and SME
		scalable     = 0x08
		simdMask     = 0xfc
		simd         = 0x04
	)

	switch op.Class {
	case spe.ClassLoadStore:
		if op.Subclass&storeBit != 0 {
			return opStore
		}
		return opLoad
	case spe.ClassOther:
		if op.Subclass&scalableMask == scalable || op.Subclass&simdMask == simd {
			return opUnknown
		}
	}
	return 0
}

// fromSource returns what the core means by a payload, or 0. As in perf, a missing packet counts as payload 0.
func (c Core) fromSource(op records.DataSrc, payload uint64) records.DataSrc {
	encoding := c.encoding()
	if encoding == nil {
		return 0
	}

	source, known := encoding.lookup(payload)
	if op != opStore {
		return source.bits
	}

	// These cores do not tell where a store went.
	if encoding.storeNeedsKnownSource && !known {
		return 0
	}
	return levelUnknown | snoopUnknown
}

func levelFromEvents(op records.DataSrc, events spe.Events) records.DataSrc {
	switch op {
	case opLoad:
		return loadLevel(events)
	case opStore:
		return storeLevel(events)
	}
	return levelUnknown
}

// loadLevel returns the nearest cache that was hit, or else the farthest that was missed.
func loadLevel(events spe.Events) records.DataSrc {
	switch {
	case firstCache.wasHit(events):
		return levelL1 | hit
	case events&recentlyFetched != 0:
		return levelFillBuffer | hit
	case secondCache.wasHit(events):
		return levelL2 | hit
	case lastCache.wasHit(events):
		return levelL3 | hit
	}

	for _, c := range farthestFirst {
		if c.wasMissed(events) {
			return c.level | miss
		}
	}
	return levelUnknown
}

// storeLevel returns the farthest cache that was reached.
func storeLevel(events spe.Events) records.DataSrc {
	for _, c := range farthestFirst {
		if c.wasMissed(events) {
			return c.level | miss
		}
		if c.wasHit(events) {
			return c.level | hit
		}
	}
	return levelUnknown
}

func (c Core) snoopFromEvents(events spe.Events) records.DataSrc {
	switch {
	case events&snooped != 0 && events&modified != 0:
		return snoopModified
	case events&snooped != 0:
		return snoopHit
	case c.eventFilter&snooped != 0:
		return snoopNone // the core would have said so
	}
	return snoopUnknown
}
