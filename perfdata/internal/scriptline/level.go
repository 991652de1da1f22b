package scriptline

import (
	"strconv"

	"github.com/goperfdata/go-perfdata/records"
)

// The bits that several parts of a data source share.
const (
	MemNotAvailable = 1 << iota
	MemHit
	MemMiss
)

// perf's names for the bits of a data source's level, lowest first, and for the values of its number and of the hops.
var (
	levelNames = []string{
		"", "", "", "L1", "LFB/MAB", "L2", "L3", "Local RAM", "Remote RAM (1 hop)", "Remote RAM (2 hops)",
		"Remote Cache (1 hop)", "Remote Cache (2 hops)", "I/O", "Uncached",
	}

	levelNumberNames = [16]string{
		1: "L1", 2: "L2", 3: "L3", 4: "L4", 5: "L2 MHB", 6: "Memory-side Cache",
		8: "Uncached", 9: "CXL", 10: "I/O", 11: "Any cache", 12: "LFB/MAB", 13: "RAM", 14: "PMEM",
	}
	hopNames = [8]string{1: "core, same node ", 2: "node, same socket ", 3: "socket, same board ", 4: "board "}
)

// AppendNames appends the names of the set bits as alternatives, or N/A if none has one.
func AppendNames(b []byte, set uint64, names []string) []byte {
	start := len(b)
	for bit, name := range names {
		if set&(1<<bit) == 0 || name == "" {
			continue
		}
		if len(b) > start {
			b = append(b, " or "...)
		}
		b = append(b, name...)
	}

	if len(b) == start {
		return append(b, "N/A"...)
	}
	return b
}

// AppendLevel appends where an access was served, such as "L1 hit". It prefers the level's number to the older set of bits.
func AppendLevel(b []byte, d records.DataSrc) []byte {
	const numberNotAvailable = 15

	level := d.Value(records.MemLevel)
	number := d.Value(records.MemLevelNum)
	switch {
	case number != 0 && number != numberNotAvailable:
		b = appendLevelNumber(b, d, number)
	case level&^(MemNotAvailable|MemHit|MemMiss) != 0:
		b = AppendNames(b, level, levelNames)
	default:
		return append(b, "N/A"...)
	}

	b = append(b, ' ')
	if level&MemHit != 0 {
		return append(b, "hit"...)
	}
	if level&MemMiss != 0 {
		return append(b, "miss"...)
	}
	return b
}

func appendLevelNumber(b []byte, d records.DataSrc, number uint64) []byte {
	if d.Value(records.MemRemote) != 0 {
		b = append(b, "Remote "...)
	}
	b = append(b, hopNames[d.Value(records.MemHops)]...)

	if name := levelNumberNames[number]; name != "" {
		return append(b, name...)
	}
	b = append(b, "Unknown level "...)
	return strconv.AppendUint(b, number, 10)
}
