package perfscript

import (
	"math/bits"
	"strconv"

	line "github.com/goperfdata/go-perfdata/perfdata/internal/scriptline"
	"github.com/goperfdata/go-perfdata/records"
)

// noDataSrc is what perf gives a sample without a data source: each part says N/A.
const noDataSrc records.DataSrc = 0x1e05080021

// The bits that several parts of a data source share.
const (
	notAvailable = 1 << iota
	hit
	miss
)

// perf's names for the bits of each part, lowest first, and for the values of the level's number and of the hops.
var (
	operationNames = []string{"N/A", "LOAD", "STORE", "PFETCH", "EXEC"}
	lockNames      = []string{"N/A", "Yes"}
	snoopNames     = []string{"N/A", "None", "Hit", "Miss", "HitM", "Fwd", "Peer"}
	tlbNames       = []string{"N/A", "", "", "L1", "L2", "Walker", "Fault"}
	levelNames     = []string{
		"", "", "", "L1", "LFB/MAB", "L2", "L3", "Local RAM", "Remote RAM (1 hop)", "Remote RAM (2 hops)",
		"Remote Cache (1 hop)", "Remote Cache (2 hops)", "I/O", "Uncached",
	}

	levelNumberNames = [16]string{
		1: "L1", 2: "L2", 3: "L3", 4: "L4", 5: "L2 MHB", 6: "Memory-side Cache",
		8: "Uncached", 9: "CXL", 10: "I/O", 11: "Any cache", 12: "LFB/MAB", 13: "RAM", 14: "PMEM",
	}
	hopNames = [8]string{1: "core, same node ", 2: "node, same socket ", 3: "socket, same board ", 4: "board "}
)

// appendDataSrc appends the value, and then text such as "|OP LOAD|LVL L1 hit|SNP None|TLB L1 or L2 hit|LCK No|BLK  N/A".
func appendDataSrc(b []byte, d records.DataSrc) []byte {
	const (
		maxLength = 99 // perf's buffer cuts the rest
		snoopBits = 5
	)

	start := len(b)
	b = line.AppendAddress(b, uint64(d))
	b = append(b, " |OP "...)
	b = appendFirstName(b, d.Value(records.MemOp), operationNames)
	b = append(b, "|LVL "...)
	b = appendLevel(b, d)
	b = append(b, "|SNP "...)
	b = appendNames(b, d.Value(records.MemSnoop)|d.Value(records.MemSnoopX)<<snoopBits, snoopNames)
	b = append(b, "|TLB "...)
	b = appendTLB(b, d.Value(records.MemDTLB))
	b = append(b, "|LCK "...)
	b = appendFirstName(b, d.Value(records.MemLock), lockNames)
	b = append(b, "|BLK "...)
	b = appendBlock(b, d.Value(records.MemBlock))
	return b[:min(len(b), start+maxLength)]
}

func appendFirstName(b []byte, set uint64, names []string) []byte {
	if set == 0 {
		return append(b, "No"...)
	}
	return append(b, names[bits.TrailingZeros64(set)]...)
}

// appendNames appends the names of the set bits as alternatives, or N/A if none has one.
func appendNames(b []byte, set uint64, names []string) []byte {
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

// appendLevel prefers the level's number to the older set of bits.
func appendLevel(b []byte, d records.DataSrc) []byte {
	const numberNotAvailable = 15

	level := d.Value(records.MemLevel)
	number := d.Value(records.MemLevelNum)
	switch {
	case number != 0 && number != numberNotAvailable:
		b = appendLevelNumber(b, d, number)
	case level&^(notAvailable|hit|miss) != 0:
		b = appendNames(b, level, levelNames)
	default:
		return append(b, "N/A"...)
	}

	b = append(b, ' ')
	if level&hit != 0 {
		return append(b, "hit"...)
	}
	if level&miss != 0 {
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

func appendTLB(b []byte, tlb uint64) []byte {
	b = appendNames(b, tlb, tlbNames)
	if tlb&hit != 0 {
		b = append(b, " hit"...)
	}
	if tlb&miss != 0 {
		b = append(b, " miss"...)
	}
	return b
}

func appendBlock(b []byte, block uint64) []byte {
	const byData, byAddress = 2, 4

	if block == 0 || block&notAvailable != 0 {
		return append(b, " N/A"...)
	}
	if block&byData != 0 {
		b = append(b, " Data"...)
	}
	if block&byAddress != 0 {
		b = append(b, " Addr"...)
	}
	return b
}
