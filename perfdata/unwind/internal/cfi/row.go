package cfi

// Columns is the number of registers that a [Row] has rules for. The last, 67, is where
// PowerPC's signal frames keep the return address. Rules for higher registers, which
// are vector and control registers that no caller is found by, are dropped.
const Columns = 68

// A Kind says how a [Rule] finds a value.
type Kind uint8

// The kinds of rules.
const (
	Unspecified   Kind = iota // the table says nothing, so the ABI decides
	Undefined                 // the value is lost; for the return address, there is no caller
	SameValue                 // the register is unchanged
	Offset                    // saved at CFA + Offset
	ValOffset                 // the value is CFA + Offset
	Register                  // the value is that of register Reg, plus Offset (which only the CFA's rule has)
	Expression                // saved at the address that Expr yields
	ValExpression             // the value is what Expr yields
)

// A Rule says how to find the CFA, or the value that a register has in the caller.
type Rule struct {
	Kind   Kind
	Reg    int // a DWARF register number below Columns
	Offset int64
	Expr   []byte // part of the section
}

// Rules are what the instructions of a table change from one address to the next.
type Rules struct {
	CFA    Rule          // of kind Register or ValExpression, or Unspecified if the table defines none
	Regs   [Columns]Rule // by DWARF register number
	Signed bool          // the return address carries arm64's pointer authentication code
	Used   int           // the Regs from this index on are Unspecified
}

// assign makes r equal to other. It copies only the columns in use, which on x86 are a quarter of all.
func (r *Rules) assign(other *Rules) {
	n := max(r.Used, other.Used)
	copy(r.Regs[:n], other.Regs[:n])
	r.CFA = other.CFA
	r.Signed = other.Signed
	r.Used = other.Used
}

// reset makes all rules Unspecified.
func (r *Rules) reset() {
	clear(r.Regs[:r.Used])
	r.CFA = Rule{}
	r.Signed = false
	r.Used = 0
}

// A Row holds the rules for a range of addresses. It is large, and keeps scratch
// space: use one for many calls of [Table.Row], which then allocates nothing.
type Row struct {
	Rules
	Start, End   uint64 // the rules hold from Start up to, but not at, End
	ReturnColumn int    // the index in Regs of the return address
	Signal       bool   // a signal frame: the "return address" is that of an interrupted instruction

	initial    Rules   // those after the CIE's instructions, for DW_CFA_restore
	remembered []Rules // the stack of DW_CFA_remember_state
}
