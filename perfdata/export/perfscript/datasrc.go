package perfscript

import (
	"math/bits"

	line "github.com/goperfdata/go-perfdata/perfdata/internal/scriptline"
	"github.com/goperfdata/go-perfdata/records"
)

// noDataSrc is what perf gives a sample without a data source: each part says N/A.
const noDataSrc records.DataSrc = 0x1e05080021

// perf's names for the bits of each part, lowest first.
var (
	operationNames = []string{"N/A", "LOAD", "STORE", "PFETCH", "EXEC"}
	lockNames      = []string{"N/A", "Yes"}
	snoopNames     = []string{"N/A", "None", "Hit", "Miss", "HitM", "Fwd", "Peer"}
	tlbNames       = []string{"N/A", "", "", "L1", "L2", "Walker", "Fault"}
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
	b = line.AppendLevel(b, d)
	b = append(b, "|SNP "...)
	b = line.AppendNames(b, d.Value(records.MemSnoop)|d.Value(records.MemSnoopX)<<snoopBits, snoopNames)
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

func appendTLB(b []byte, tlb uint64) []byte {
	b = line.AppendNames(b, tlb, tlbNames)
	if tlb&line.MemHit != 0 {
		b = append(b, " hit"...)
	}
	if tlb&line.MemMiss != 0 {
		b = append(b, " miss"...)
	}
	return b
}

func appendBlock(b []byte, block uint64) []byte {
	const byData, byAddress = 2, 4

	if block == 0 || block&line.MemNotAvailable != 0 {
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
