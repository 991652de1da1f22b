package cfi

import (
	"math"
	"math/bits"
	"slices"
)

// The instructions (DW_CFA_*). Three have their opcode in the top two bits, and an operand in the rest.
const (
	cfaOperandMask = 0x3f
	cfaAdvanceLoc  = 0x40
	cfaOffset      = 0x80
	cfaRestore     = 0xc0

	cfaNop                    = 0x00
	cfaSetLoc                 = 0x01
	cfaAdvanceLoc1            = 0x02
	cfaAdvanceLoc2            = 0x03
	cfaAdvanceLoc4            = 0x04
	cfaOffsetExtended         = 0x05
	cfaRestoreExtended        = 0x06
	cfaUndefined              = 0x07
	cfaSameValue              = 0x08
	cfaRegister               = 0x09
	cfaRememberState          = 0x0a
	cfaRestoreState           = 0x0b
	cfaDefCFA                 = 0x0c
	cfaDefCFARegister         = 0x0d
	cfaDefCFAOffset           = 0x0e
	cfaDefCFAExpression       = 0x0f
	cfaExpression             = 0x10
	cfaOffsetExtendedSF       = 0x11
	cfaDefCFASF               = 0x12
	cfaDefCFAOffsetSF         = 0x13
	cfaValOffset              = 0x14
	cfaValOffsetSF            = 0x15
	cfaValExpression          = 0x16
	cfaAdvanceLoc8            = 0x1d // MIPS
	cfaNegateRAStateWithPC    = 0x2c // arm64
	cfaNegateRAState          = 0x2d // arm64; elsewhere GNU's window_save
	cfaArgsSize               = 0x2e // GNU
	cfaNegativeOffsetExtended = 0x2f // GNU
)

const (
	// maxRemembered bounds the nesting of DW_CFA_remember_state. Compilers use one level.
	maxRemembered = 64

	// maxInstructions bounds the work for one row. The largest functions have tens of thousands.
	maxInstructions = 1 << 20

	// arm64SignState is the pseudo-register RA_SIGN_STATE, which a table may set in place of negating it.
	arm64SignState = 34

	// SPARC saves this range of registers, its window, at the CFA.
	windowFirst = 16
	windowSize  = 16
)

// A program runs the instructions of a CIE and then those of an FDE. They change the rules
// in row, and move row.Start forward. It stops at the first move that would pass pc.
type program struct {
	reader
	codeFactor uint64
	dataFactor int64
	encoding   encoding
	pc         uint64
	done       bool
}

// buildRow fills row with the rules at pc, which f covers.
func buildRow(c *cie, f *fde, pc uint64, row *Row) error {
	row.reset()
	row.Start = f.start
	row.End = f.end
	row.ReturnColumn = c.returnColumn
	row.Signal = c.signal
	row.initial.reset()
	row.remembered = row.remembered[:0]

	p := program{codeFactor: c.codeFactor, dataFactor: c.dataFactor, encoding: c.encoding, pc: pc}
	if err := p.run(&c.instructions, row); err != nil {
		return err
	}
	row.initial.assign(&row.Rules)
	return p.run(&f.instructions, row)
}

func (p *program) run(instructions *reader, row *Row) error {
	p.reader = *instructions
	for steps := 0; p.more() && !p.done; steps++ {
		if steps == maxInstructions {
			p.fail(ErrUnsupported, "too many instructions")
			break
		}
		p.step(row)
	}
	return p.err()
}

// step runs one instruction.
func (p *program) step(row *Row) {
	op := p.byte()
	operand := uint64(op & cfaOperandMask)
	if op > cfaOperandMask {
		op &^= cfaOperandMask
	}

	switch op {
	case cfaNop:
	case cfaArgsSize: // matters only to one who resumes the function
		p.uleb()

	case cfaAdvanceLoc:
		p.advance(row, operand)
	case cfaAdvanceLoc1:
		p.advance(row, p.unsigned(1))
	case cfaAdvanceLoc2:
		p.advance(row, p.unsigned(2))
	case cfaAdvanceLoc4:
		p.advance(row, p.unsigned(4))
	case cfaAdvanceLoc8:
		p.advance(row, p.unsigned(8))
	case cfaSetLoc:
		p.moveTo(row, p.address(p.encoding))

	case cfaDefCFA:
		row.CFA = Rule{Kind: Register, Reg: p.column(p.uleb()), Offset: int64(p.uleb())}
	case cfaDefCFASF:
		row.CFA = Rule{Kind: Register, Reg: p.column(p.uleb()), Offset: p.signedOffset()}
	case cfaDefCFARegister:
		row.CFA = Rule{Kind: Register, Reg: p.column(p.uleb()), Offset: row.CFA.Offset}
	case cfaDefCFAOffset:
		row.CFA.Offset = int64(p.uleb())
	case cfaDefCFAOffsetSF:
		row.CFA.Offset = p.signedOffset()
	case cfaDefCFAExpression:
		// The offset stays: hand-written code returns to it with DW_CFA_def_cfa_register, as libgcc allows.
		row.CFA = Rule{Kind: ValExpression, Expr: p.block(), Offset: row.CFA.Offset}

	case cfaOffset:
		row.set(operand, Rule{Kind: Offset, Offset: p.unsignedOffset()})
	case cfaOffsetExtended:
		row.set(p.uleb(), Rule{Kind: Offset, Offset: p.unsignedOffset()})
	case cfaOffsetExtendedSF:
		row.set(p.uleb(), Rule{Kind: Offset, Offset: p.signedOffset()})
	case cfaNegativeOffsetExtended:
		row.set(p.uleb(), Rule{Kind: Offset, Offset: -p.unsignedOffset()})
	case cfaValOffset:
		row.set(p.uleb(), Rule{Kind: ValOffset, Offset: p.unsignedOffset()})
	case cfaValOffsetSF:
		row.set(p.uleb(), Rule{Kind: ValOffset, Offset: p.signedOffset()})
	case cfaUndefined:
		row.set(p.uleb(), Rule{Kind: Undefined})
	case cfaSameValue:
		row.set(p.uleb(), Rule{Kind: SameValue})
	case cfaRegister:
		p.copyRegister(row)
	case cfaExpression:
		row.set(p.uleb(), Rule{Kind: Expression, Expr: p.block()})
	case cfaValExpression:
		p.valExpression(row)
	case cfaRestore:
		row.restore(operand)
	case cfaRestoreExtended:
		row.restore(p.uleb())

	case cfaRememberState:
		p.rememberState(row)
	case cfaRestoreState:
		p.restoreState(row)

	default:
		p.stepByMachine(row, op)
	}
}

// stepByMachine runs an instruction whose meaning depends on the machine.
func (p *program) stepByMachine(row *Row, op byte) {
	switch {
	case p.target.Arm64 && (op == cfaNegateRAState || op == cfaNegateRAStateWithPC):
		row.Signed = !row.Signed
	case op == cfaNegateRAState:
		for i := range windowSize {
			row.set(uint64(windowFirst+i), Rule{Kind: Offset, Offset: int64(i * p.target.wordSize())})
		}
	default:
		p.fail(ErrUnsupported, "unknown instruction")
	}
}

func (p *program) unsignedOffset() int64 { return int64(p.uleb()) * p.dataFactor }
func (p *program) signedOffset() int64   { return p.sleb() * p.dataFactor }

func (p *program) advance(row *Row, units uint64) {
	overflow, distance := bits.Mul64(units, p.codeFactor)
	if overflow != 0 || distance > math.MaxUint64-row.Start {
		p.fail(ErrDamaged, "advance past the highest address")
		return
	}
	p.moveTo(row, row.Start+distance)
}

// moveTo starts the next row at an address, unless the current one is that of pc.
func (p *program) moveTo(row *Row, addr uint64) {
	switch {
	case addr < row.Start:
		p.fail(ErrDamaged, "the address moves backwards")
	case addr > p.pc:
		row.End = min(row.End, addr)
		p.done = true
	default:
		row.Start = addr
	}
}

// copyRegister runs DW_CFA_register.
func (p *program) copyRegister(row *Row) {
	column := p.uleb()
	source := p.uleb()
	switch {
	case source < Columns:
		row.set(column, Rule{Kind: Register, Reg: int(source)})
	case column == uint64(row.ReturnColumn):
		// To call it undefined would pass the frame off as the outermost.
		p.fail(ErrUnsupported, "return address in a register whose number is too high")
	default:
		// No sample has such a register, so the value is lost.
		row.set(column, Rule{Kind: Undefined})
	}
}

// valExpression runs DW_CFA_val_expression.
func (p *program) valExpression(row *Row) {
	column := p.uleb()
	expr := p.block()
	if p.target.Arm64 && column == arm64SignState {
		row.Signed = len(expr) != 1 || expr[0] != opLit0
		return
	}
	row.set(column, Rule{Kind: ValExpression, Expr: expr})
}

// rememberState saves the CFA's rule with the others, as compilers expect.
func (p *program) rememberState(row *Row) {
	if len(row.remembered) == maxRemembered {
		p.fail(ErrUnsupported, "too many remembered states")
		return
	}

	depth := len(row.remembered)
	row.remembered = slices.Grow(row.remembered, 1)[:depth+1]
	row.remembered[depth].assign(&row.Rules)
}

func (p *program) restoreState(row *Row) {
	last := len(row.remembered) - 1
	if last < 0 {
		p.fail(ErrDamaged, "no remembered state to restore")
		return
	}
	row.assign(&row.remembered[last])
	row.remembered = row.remembered[:last]
}

func (row *Row) set(column uint64, rule Rule) {
	if column < Columns {
		row.Regs[column] = rule
		row.Used = max(row.Used, int(column)+1)
	}
}

func (row *Row) restore(column uint64) {
	if column < Columns {
		row.set(column, row.initial.Regs[column])
	}
}
