package spesource

import (
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/spe"
)

// A source is one meaning of a data source packet.
type source struct {
	name string
	bits records.DataSrc // for a load
}

// An encoding is the meanings that a family of cores gives to the payloads of data source packets.
type encoding struct {
	sources []source // by payload; one without a name has no meaning

	// storeNeedsKnownSource is set where perf goes by a store's events if its source has no meaning.
	// Otherwise no store has a level on these cores.
	storeNeedsKnownSource bool
}

// lookup returns the meaning of a payload. e may be nil.
func (e *encoding) lookup(payload uint64) (source, bool) {
	if e == nil || payload >= uint64(len(e.sources)) {
		return source{}, false
	}
	s := e.sources[payload]
	return s, s.name != ""
}

// armSource returns the source with a payload of Arm's own cores, whose names package spe has.
func armSource(payload uint64, bits records.DataSrc) source {
	return source{name: spe.SourceName(payload), bits: bits}
}

// As in perf, the system cache and the cache of a cluster count as the third level.
var (
	l1d          = armSource(0, levelL1|hit|snoopNone)
	l2           = armSource(8, levelL2|hit|snoopNone)
	peerCore     = armSource(9, levelL2|hit|snoopPeer)
	localCluster = armSource(10, levelL3|hit|snoopPeer)
	systemCache  = armSource(11, levelL3|hit|snoopHit)
	peerCluster  = armSource(12, levelL3|hit|snoopPeer)
	otherSocket  = armSource(13, levelUnknown|remote|snoopPeer)
	dram         = armSource(14, levelLocalRAM|hit|snoopNone)
)

var armEncoding = encoding{
	sources: []source{
		0: l1d, 8: l2, 9: peerCore, 10: localCluster, 11: systemCache, 12: peerCluster, 13: otherSocket, 14: dram,
	},
}

var ampereEncoding = encoding{
	sources:               []source{0: peerCore, 3: systemCache, 5: otherSocket, 7: dram, 8: l1d, 9: l2},
	storeNeedsKnownSource: true,
}

// "hitm" says that the line was found modified.
var hiSiliconEncoding = encoding{
	sources: []source{
		0:  peerCore,
		1:  {name: "peer-core-hitm", bits: levelL2 | hit | snoopPeer | snoopModified},
		2:  {name: "l3", bits: levelL3 | hit | snoopHit},
		3:  {name: "l3-hitm", bits: levelL3 | hit | snoopModified},
		4:  {name: "peer-cluster", bits: levelOtherCluster | hit | snoopPeer},
		5:  {name: "peer-cluster-hitm", bits: levelOtherCluster | hit | snoopPeer | snoopModified},
		6:  {name: "remote", bits: levelOtherSocket | remote | snoopPeer},
		7:  {name: "remote-hitm", bits: levelOtherSocket | remote | snoopPeer | snoopModified},
		8:  dram,
		9:  {name: "remote-dram", bits: levelRemoteRAM | hit | remote},
		13: {name: "io", bits: levelIO | hit | snoopNone},
		16: l2,
		17: {name: "l2-hitm", bits: levelL2 | hit | snoopModified},
		18: l1d,
	},
}
