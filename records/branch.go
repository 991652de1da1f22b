package records

import (
	"github.com/goperfdata/go-perfdata/internal/wire"
)

// branchSize is the size of an entry: from, to and flags.
const branchSize = 3 * wordSize

// The flags of an entry start with four single bits.
const (
	branchMispredicted = 1 << iota
	branchPredicted
	branchInTx
	branchAbort
)

// The widths of the bit fields that follow, and their places in a little-endian word.
const (
	branchCyclesWidth   = 16
	branchTypeWidth     = 4
	branchSpecWidth     = 2
	branchNewTypeWidth  = 4
	branchPrivWidth     = 3
	branchReservedWidth = 30

	branchCyclesShift   = 4
	branchTypeShift     = branchCyclesShift + branchCyclesWidth
	branchSpecShift     = branchTypeShift + branchTypeWidth
	branchNewTypeShift  = branchSpecShift + branchSpecWidth
	branchPrivShift     = branchNewTypeShift + branchNewTypeWidth
	branchNotTakenShift = branchPrivShift + branchPrivWidth
	branchReservedShift = branchNotTakenShift + 1
)

// A Branch is one entry of a branch stack (perf_branch_entry).
type Branch struct {
	From, To uint64
	// Counters is there if any event of the group has [header.BranchCounters].
	// The PMU capabilities branch_counter_nr and branch_counter_width say how it is packed.
	Counters uint64

	Mispredicted, Predicted bool
	InTx, Abort             bool
	NotTaken                bool // set only by perf's own trace decoders
	Type                    BranchType
	Cycles                  uint16
	Spec                    uint8  // 0 unknown, 1 wrong path, 2 correct, 3 correct and speculative
	NewType                 uint8  // the type, if Type is 15
	Priv                    uint8  // 0 unknown, 1 user, 2 kernel, 3 hypervisor
	Reserved                uint32 // the upper 30 bits of the flags
}

// A BranchType is the kind of a branch (PERF_BR_*).
type BranchType uint8

var branchTypeNames = []string{
	"UNKNOWN", "COND", "UNCOND", "IND", "CALL", "IND_CALL", "RET", "SYSCALL", "SYSRET",
	"COND_CALL", "COND_RET", "ERET", "IRQ", "SERROR", "NO_TX", "EXTEND_ABI",
}

// String returns the kernel's name, such as "IND_CALL".
func (t BranchType) String() string { return wire.EnumName(uint64(t), branchTypeNames) }

func (e *Branch) layout(c *wire.Codec) {
	c.Hex("from", &e.From)
	c.Hex("to", &e.To)

	flags := c.Bitfield("flags")
	c.Bit(&flags, "mispred", &e.Mispredicted)
	c.Bit(&flags, "predicted", &e.Predicted)
	c.Bit(&flags, "in_tx", &e.InTx)
	c.Bit(&flags, "abort", &e.Abort)
	wire.Bits(c, &flags, "cycles", &e.Cycles, branchCyclesWidth)
	if c.Parsing() {
		e.parseKinds(c)
	} else {
		wire.Bits(c, &flags, "type", &e.Type, branchTypeWidth)
		wire.Bits(c, &flags, "spec", &e.Spec, branchSpecWidth)
		wire.Bits(c, &flags, "new_type", &e.NewType, branchNewTypeWidth)
		wire.Bits(c, &flags, "priv", &e.Priv, branchPrivWidth)
	}
	c.Bit(&flags, "not_taken", &e.NotTaken)
	wire.Bits(c, &flags, "reserved", &e.Reserved, branchReservedWidth)
	c.EndBitfield(&flags)
}

// The kernel's names for the other enumerations of an entry: PERF_BR_SPEC_*, PERF_BR_NEW_* and PERF_BR_PRIV_*.
var (
	branchSpecNames    = []string{"NA", "WRONG_PATH", "NON_SPEC_CORRECT_PATH", "CORRECT_PATH"}
	branchNewTypeNames = []string{
		"FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1", "ARCH_2", "ARCH_3", "ARCH_4", "ARCH_5",
	}
	branchPrivNames = []string{"UNKNOWN", "USER", "KERNEL", "HV"}
)

// parseKinds reads the fields that text may give by name.
func (e *Branch) parseKinds(c *wire.Codec) {
	e.Type = BranchType(c.ParseEnum("type", branchTypeWidth, branchTypeNames))
	e.Spec = uint8(c.ParseEnum("spec", branchSpecWidth, branchSpecNames))
	e.NewType = uint8(c.ParseEnum("new_type", branchNewTypeWidth, branchNewTypeNames))
	e.Priv = uint8(c.ParseEnum("priv", branchPrivWidth, branchPrivNames))
}

func (s *Sample) layoutBranches(c *codec, l *eventLayout) {
	depth := c.Count("branch_stack", wordSize, len(s.BranchStack))
	if l.hwIndex {
		s.layoutHWIndex(c, depth)
	}

	// Text has the counters in each entry. On the wire they follow the last one.
	countersInEntries := l.counters && !c.Binary()
	countersAfterEntries := l.counters && c.Binary()

	entries := wire.List(&c.Codec, "branch_stack", &s.BranchStack, depth, branchSize)
	for i := range entries {
		entry := &entries[i]
		if c.Decoding() {
			entry.Counters = 0
		}
		c.Item(i)
		entry.layout(&c.Codec)
		if countersInEntries {
			c.Hex("counters", &entry.Counters)
		}
	}
	c.EndItems(len(entries))

	if countersAfterEntries {
		for i := range entries {
			c.Hex("counters", &entries[i].Counters)
		}
	}
}

// layoutHWIndex runs hw_idx, which the kernel leaves out when the driver gave it no stack at all.
// That can be told from an empty stack only where nothing follows.
func (s *Sample) layoutHWIndex(c *codec, depth uint64) {
	missing := depth == 0 && len(c.Left()) == 0

	// An edit that sets a branch or the index brings the field back.
	valuesSet := len(s.BranchStack)
	if s.HWIndex != 0 {
		valuesSet++
	}

	if !c.Omitted("no_hw_idx", missing, valuesSet) {
		c.I64("hw_idx", &s.HWIndex)
	}
}
