package records

import (
	"github.com/goperfdata/go-perfdata/internal/wire"
)

const branchSize = 24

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
	b := c.Bitfield("flags")
	c.Bit(&b, "mispred", &e.Mispredicted)
	c.Bit(&b, "predicted", &e.Predicted)
	c.Bit(&b, "in_tx", &e.InTx)
	c.Bit(&b, "abort", &e.Abort)
	wire.Bits(c, &b, "cycles", &e.Cycles, 16)
	wire.Bits(c, &b, "type", &e.Type, 4)
	wire.Bits(c, &b, "spec", &e.Spec, 2)
	wire.Bits(c, &b, "new_type", &e.NewType, 4)
	wire.Bits(c, &b, "priv", &e.Priv, 3)
	c.Bit(&b, "not_taken", &e.NotTaken)
	wire.Bits(c, &b, "reserved", &e.Reserved, 30)
	c.EndBitfield(&b)
}

func (s *Sample) layoutBranches(c *codec, l *eventLayout) {
	n := c.Count("branch_stack", 8, len(s.BranchStack))
	// The kernel leaves hw_idx out when the driver gave it no stack at all. That
	// can be told from an empty stack only where nothing follows.
	filled := len(s.BranchStack)
	if s.HWIndex != 0 {
		filled++
	}
	if l.hwIndex && !c.Omitted("no_hw_idx", n == 0 && len(c.Left()) == 0, filled) {
		c.I64("hw_idx", &s.HWIndex)
	}
	entries := wire.List(&c.Codec, "branch_stack", &s.BranchStack, n, branchSize)
	for i := range entries {
		c.Item(i)
		if c.Decoding() {
			entries[i].Counters = 0
		}
		entries[i].layout(&c.Codec)
		if l.counters && !c.Binary() {
			c.Hex("counters", &entries[i].Counters)
		}
	}
	c.EndItems(len(entries))
	for i := 0; l.counters && c.Binary() && i < len(entries); i++ {
		c.Hex("counters", &entries[i].Counters)
	}
}
