package ibs

import "github.com/goperfdata/go-perfdata/records"

// Where the parts of a [records.DataSrc] start.
const (
	levelShift    = 5
	snoopShift    = 19
	lockShift     = 24
	tlbShift      = 26
	levelNumShift = 33
	remoteShift   = 37
	hopsShift     = 43
)

// The values of those parts. A level is stated twice: as a bit (PERF_MEM_LVL_*) and as a number (PERF_MEM_LVLNUM_*).
const (
	opLoad  records.DataSrc = 0x02
	opStore records.DataSrc = 0x04

	hit       records.DataSrc = 0x02 << levelShift
	remote    records.DataSrc = 1 << remoteShift
	sameNode  records.DataSrc = 1 << hopsShift
	otherNode records.DataSrc = 2<<hopsShift | remote

	levelUnknown    records.DataSrc = 0x0001<<levelShift | 15<<levelNumShift
	levelL1                         = hit | 0x0008<<levelShift | 1<<levelNumShift
	levelFillBuffer                 = hit | 0x0010<<levelShift | 12<<levelNumShift
	levelL2                         = hit | 0x0020<<levelShift | 2<<levelNumShift
	levelL3                         = hit | 0x0040<<levelShift | 3<<levelNumShift
	levelLocalRAM                   = hit | 0x0080<<levelShift | 13<<levelNumShift
	levelRemoteRAM                  = hit | 0x0100<<levelShift | 13<<levelNumShift | otherNode
	levelNearCache                  = hit | 0x0400<<levelShift | 11<<levelNumShift | sameNode
	levelFarCache                   = hit | 0x0800<<levelShift | 11<<levelNumShift | otherNode
	levelNodeCache                  = levelNearCache | 0x0040<<levelShift // the L3, or a near cache
	levelIO                         = hit | 0x1000<<levelShift | 10<<levelNumShift
	levelUncached                   = hit | 0x2000<<levelShift | 8<<levelNumShift
	levelPersistent records.DataSrc = 14 << levelNumShift
	levelCXL        records.DataSrc = 9 << levelNumShift

	snoopUnknown  records.DataSrc = 0x01 << snoopShift
	snoopModified records.DataSrc = 0x10 << snoopShift

	lockUnknown records.DataSrc = 0x01 << lockShift
	locked      records.DataSrc = 0x02 << lockShift

	tlbUnknown records.DataSrc = 0x01 << tlbShift
	tlbL1Hit   records.DataSrc = (0x08 | 0x02) << tlbShift
	tlbL2Hit   records.DataSrc = (0x10 | 0x02) << tlbShift
	tlbL2Miss  records.DataSrc = (0x10 | 0x04) << tlbShift
)

// A source is what a value of [Op.Source] stands for.
type source struct {
	level       records.DataSrc // 0 if the value is reserved
	remoteLevel records.DataSrc // in another node, if that is another level
	hasState    bool            // it is a cache that tells the state of the line
}

var (
	earlySources = [...]source{
		2: {level: levelNodeCache, hasState: true},
		3: {level: levelLocalRAM, remoteLevel: levelRemoteRAM},
		4: {level: levelFarCache},
		7: {level: levelIO},
	}
	zen4Sources = [...]source{
		1: {level: levelL3, hasState: true},
		2: {level: levelNearCache | remote, hasState: true},
		3: {level: levelLocalRAM, remoteLevel: levelRemoteRAM},
		5: {level: levelFarCache, hasState: true},
		6: {level: levelPersistent, remoteLevel: levelPersistent | otherNode},
		7: {level: levelIO},
		8: {level: levelCXL, remoteLevel: levelCXL | otherNode},
	}
)

func (o *Op) source() source {
	sources := earlySources[:]
	if o.zen4 {
		sources = zen4Sources[:]
	}
	if o.Source >= uint32(len(sources)) {
		return source{}
	}
	return sources[o.Source]
}

// DataSrc describes the memory access as Linux does for PERF_SAMPLE_DATA_SRC. It is 0 for an operation without one.
func (o *Op) DataSrc() records.DataSrc {
	var d records.DataSrc
	switch {
	case o.Load:
		d = opLoad
	case o.Store:
		d = opStore
	default:
		return 0
	}

	level := o.level()
	d |= level | o.snoop(level) | o.tlb()
	if o.Locked {
		return d | locked
	}
	return d | lockUnknown
}

func (o *Op) level() records.DataSrc {
	from := o.source()
	switch {
	case o.Uncacheable && from.level != levelIO: // the bits for misses mean nothing then
		return levelUncached
	case !o.CacheMiss:
		return levelL1
	case o.hasSource && !o.L2Miss:
		return levelL2
	case o.Load && o.RemoteNode && from.remoteLevel != 0:
		return from.remoteLevel
	case o.Load && from.level != 0:
		return from.level
	case o.MissPending:
		return levelFillBuffer
	}
	return levelUnknown
}

func (o *Op) snoop(level records.DataSrc) records.DataSrc {
	knowsState := o.Load && o.source().hasState && !o.cpu.isZen3()
	if knowsState && !o.Owned && level != levelL1 && level != levelL2 {
		return snoopModified
	}
	return snoopUnknown
}

func (o *Op) tlb() records.DataSrc {
	switch {
	case !o.HasAddr || !o.hasL1TLB:
		return tlbUnknown
	case !o.L1TLBMiss:
		return tlbL1Hit
	case !o.L2TLBMiss:
		return tlbL2Hit
	}
	return tlbL2Miss
}
