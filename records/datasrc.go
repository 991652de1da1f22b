package records

import (
	"fmt"
	"strings"

	"github.com/goperfdata/go-perfdata/internal/wire"
)

// A DataSrc says where a memory access was served (perf_mem_data_src).
// Kernels mark an unknown part by its NA value, not by zero.
type DataSrc uint64

// A DataSrcField is one part of a [DataSrc].
type DataSrcField uint8

// The parts of a [DataSrc]. LevelNum, Hops and Region are numbers; the others are bit sets.
const (
	MemOp DataSrcField = iota
	MemLevel
	MemSnoop
	MemLock
	MemDTLB
	MemLevelNum
	MemRemote
	MemSnoopX
	MemBlock
	MemHops
	MemRegion
)

var dataSrcFields = [...]struct {
	name         string
	shift, width uint8
	enum         bool
	values       []string
}{
	MemOp: {"op", 0, 5, false, []string{"NA", "LOAD", "STORE", "PFETCH", "EXEC"}},
	MemLevel: {"lvl", 5, 14, false, []string{
		"NA", "HIT", "MISS", "L1", "LFB", "L2", "L3", "LOC_RAM", "REM_RAM1", "REM_RAM2", "REM_CCE1", "REM_CCE2", "IO", "UNC",
	}},
	MemSnoop: {"snoop", 19, 5, false, []string{"NA", "NONE", "HIT", "MISS", "HITM"}},
	MemLock:  {"lock", 24, 2, false, []string{"NA", "LOCKED"}},
	MemDTLB:  {"dtlb", 26, 7, false, []string{"NA", "HIT", "MISS", "L1", "L2", "WK", "OS"}},
	MemLevelNum: {"lvl_num", 33, 4, true, []string{
		"", "L1", "L2", "L3", "L4", "L2_MHB", "MSC", "L0", "UNC", "CXL", "IO", "ANY_CACHE", "LFB", "RAM", "PMEM", "NA",
	}},
	MemRemote: {"remote", 37, 1, false, []string{"REMOTE"}},
	MemSnoopX: {"snoopx", 38, 2, false, []string{"FWD", "PEER"}},
	MemBlock:  {"blk", 40, 3, false, []string{"NA", "DATA", "ADDR"}},
	MemHops:   {"hops", 43, 3, true, []string{"", "SAME_NODE", "SAME_SOCKET", "SAME_BOARD", "OTHER_BOARD"}},
	MemRegion: {"region", 46, 5, true, []string{
		"", "RSVD", "L_SHARE", "L_NON_SHARE", "O_IO", "O_SHARE", "O_NON_SHARE", "MMIO",
		"MEM0", "MEM1", "MEM2", "MEM3", "MEM4", "MEM5", "MEM6", "MEM7",
	}},
}

// Value returns one part as a number.
func (d DataSrc) Value(f DataSrcField) uint64 {
	return uint64(d) >> dataSrcFields[f].shift & (1<<dataSrcFields[f].width - 1)
}

// Name returns one part by the names of its values, such as "HIT|L1". It is empty for zero.
func (d DataSrc) Name(f DataSrcField) string {
	v, field := d.Value(f), &dataSrcFields[f]
	if field.enum && v != 0 {
		return wire.EnumName(v, field.values)
	}
	return wire.FlagNames(v, field.values)
}

// String returns the non-zero parts, such as "op=LOAD lvl=HIT|L1".
func (d DataSrc) String() string {
	var parts []string
	for f := range dataSrcFields {
		if name := d.Name(DataSrcField(f)); name != "" {
			parts = append(parts, dataSrcFields[f].name+"="+name)
		}
	}
	return strings.Join(parts, " ")
}

func (d DataSrc) annotate(c *codec) {
	c.Object("data_src_names")
	for f := range dataSrcFields {
		if name := d.Name(DataSrcField(f)); name != "" {
			c.Note(dataSrcFields[f].name, name)
		}
	}
	c.EndObject()
}

// A Transaction describes a memory transaction (PERF_TXN_*): flags, and an abort code.
type Transaction uint64

// The flags of a [Transaction].
const (
	TxnElision Transaction = 1 << iota
	TxnTransaction
	TxnSync
	TxnAsync
	TxnRetry
	TxnConflict
	TxnCapacityWrite
	TxnCapacityRead
)

var transactionNames = []string{"ELISION", "TRANSACTION", "SYNC", "ASYNC", "RETRY", "CONFLICT", "CAPACITY_WRITE", "CAPACITY_READ"}

// AbortCode returns the code that the program aborted with.
func (t Transaction) AbortCode() uint32 { return uint32(t >> 32) }

// String returns text such as "TRANSACTION|SYNC abort=0xff".
func (t Transaction) String() string {
	s := wire.FlagNames(uint64(uint32(t)), transactionNames)
	if t.AbortCode() != 0 {
		s = strings.TrimSpace(fmt.Sprintf("%s abort=%#x", s, t.AbortCode()))
	}
	return s
}
