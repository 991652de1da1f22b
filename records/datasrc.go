package records

import (
	"fmt"
	"strings"

	"github.com/goperfdata/go-perfdata/internal/fibhash"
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

// dataSrcFields says where each part lies and what its values are called.
var dataSrcFields = [...]struct {
	name         string
	shift, width uint8
	enum         bool // values has a name for each number, not for each bit
	values       []string
}{
	MemOp: {
		name: "op", shift: 0, width: 5,
		values: []string{"NA", "LOAD", "STORE", "PFETCH", "EXEC"},
	},
	MemLevel: {
		name: "lvl", shift: 5, width: 14,
		values: []string{
			"NA", "HIT", "MISS", "L1", "LFB", "L2", "L3", "LOC_RAM",
			"REM_RAM1", "REM_RAM2", "REM_CCE1", "REM_CCE2", "IO", "UNC",
		},
	},
	MemSnoop: {
		name: "snoop", shift: 19, width: 5,
		values: []string{"NA", "NONE", "HIT", "MISS", "HITM"},
	},
	MemLock: {
		name: "lock", shift: 24, width: 2,
		values: []string{"NA", "LOCKED"},
	},
	MemDTLB: {
		name: "dtlb", shift: 26, width: 7,
		values: []string{"NA", "HIT", "MISS", "L1", "L2", "WK", "OS"},
	},
	MemLevelNum: {
		name: "lvl_num", shift: 33, width: 4, enum: true,
		values: []string{
			"", "L1", "L2", "L3", "L4", "L2_MHB", "MSC", "L0",
			"UNC", "CXL", "IO", "ANY_CACHE", "LFB", "RAM", "PMEM", "NA",
		},
	},
	MemRemote: {
		name: "remote", shift: 37, width: 1,
		values: []string{"REMOTE"},
	},
	MemSnoopX: {
		name: "snoopx", shift: 38, width: 2,
		values: []string{"FWD", "PEER"},
	},
	MemBlock: {
		name: "blk", shift: 40, width: 3,
		values: []string{"NA", "DATA", "ADDR"},
	},
	MemHops: {
		name: "hops", shift: 43, width: 3, enum: true,
		values: []string{"", "SAME_NODE", "SAME_SOCKET", "SAME_BOARD", "OTHER_BOARD"},
	},
	MemRegion: {
		name: "region", shift: 46, width: 5, enum: true,
		values: []string{
			"", "RSVD", "L_SHARE", "L_NON_SHARE", "O_IO", "O_SHARE", "O_NON_SHARE", "MMIO",
			"MEM0", "MEM1", "MEM2", "MEM3", "MEM4", "MEM5", "MEM6", "MEM7",
		},
	},
}

// Value returns one part as a number.
func (d DataSrc) Value(f DataSrcField) uint64 {
	part := &dataSrcFields[f]
	return bitField(uint64(d), part.shift, part.width)
}

// Name returns one part by the names of its values, such as "HIT|L1". It is empty for zero.
func (d DataSrc) Name(f DataSrcField) string {
	part := &dataSrcFields[f]
	value := d.Value(f)
	if part.enum && value != 0 {
		return wire.EnumName(value, part.values)
	}
	return wire.FlagNames(value, part.values)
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

// annotate prints the non-zero parts by name.
func (d DataSrc) annotate(c *codec) {
	c.NoteText("data_src_names", c.dataSrcTexts.get(d, c.Style()))
}

// appendNames appends the non-zero parts by name, as an object.
func (d DataSrc) appendNames(b []byte, style wire.Style) []byte {
	c := wire.Printer(append(b, '{'), style, nil)
	for f := range dataSrcFields {
		if name := d.Name(DataSrcField(f)); name != "" {
			c.Note(dataSrcFields[f].name, name)
		}
	}
	return append(c.Output(), '}')
}

// A dataSrcCache has the names of recent values. Making them costs as much as printing the
// rest of a sample, and a recording has few different ones. Each value has one place, by its hash.
type dataSrcCache [1 << dataSrcCacheBits]struct {
	value DataSrc
	style wire.Style
	text  []byte // nil in a place that is unused
}

const dataSrcCacheBits = 7

func (cache *dataSrcCache) get(d DataSrc, style wire.Style) []byte {
	entry := &cache[fibhash.Slot(uint64(d), dataSrcCacheBits)]
	if entry.text == nil || entry.value != d || entry.style != style {
		entry.value = d
		entry.style = style
		entry.text = d.appendNames(entry.text[:0], style)
	}
	return entry.text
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

var transactionNames = []string{
	"ELISION", "TRANSACTION", "SYNC", "ASYNC", "RETRY", "CONFLICT", "CAPACITY_WRITE", "CAPACITY_READ",
}

// AbortCode returns the code that the program aborted with.
func (t Transaction) AbortCode() uint32 { return uint32(t >> 32) }

// String returns text such as "TRANSACTION|SYNC abort=0xff".
func (t Transaction) String() string {
	flags := uint32(t)
	names := wire.FlagNames(uint64(flags), transactionNames)
	if t.AbortCode() == 0 {
		return names
	}
	return strings.TrimSpace(fmt.Sprintf("%s abort=%#x", names, t.AbortCode()))
}
