package pclntab

import (
	"encoding/binary"
	"fmt"
	"iter"
)

// runs yields where each run ends, counted from the function's entry, and the value that holds in it.
//
// A run is two varints: the change of the value, in zigzag form, and the length in quanta.
// The value starts at -1. A change of 0 ends the list, except in the first run.
func (t *Table) runs(offset uint32) iter.Seq2[uint64, int32] {
	const maxRuns = 1 << 20

	return func(yield func(uint64, int32) bool) {
		if offset == 0 {
			return
		}

		rest := from(t.values, uint64(offset))
		var end uint64
		value := int32(-1)
		for i := range maxRuns {
			change, n := binary.Varint(rest)
			if n <= 0 || (change == 0 && i > 0) {
				return
			}
			length, m := binary.Uvarint(rest[n:])
			if m <= 0 {
				return
			}
			rest = rest[n+m:]

			value += int32(change)
			end += length * t.quantum
			if !yield(end, value) {
				return
			}
		}
	}
}

// valueAt returns the value at a distance from the function's entry, or -1 if there is none.
func (t *Table) valueAt(offset uint32, distance uint64) int32 {
	for end, value := range t.runs(offset) {
		if distance < end {
			return value
		}
	}
	return -1
}

// coveredSize returns where the last run ends.
func (t *Table) coveredSize(offset uint32) (size uint64) {
	for end := range t.runs(offset) {
		size = end
	}
	return size
}

// A Frame is a function, which may be inlined into the next frame, and a place in its source.
type Frame struct {
	Name string
	File string
	Line int

	// StartLine is the line of "func". Before Go 1.20 it is that of
	// the first instruction, and 0 for an inlined function.
	StartLine int
}

// Lookup returns the calls at a virtual address, innermost first, or nil if it is in no Go function.
func (t *Table) Lookup(addr uint64) ([]Frame, error) {
	const maxDepth = 256

	fn, ok := t.functionAt(addr)
	if !ok {
		return nil, nil
	}

	// Each inlined call points at an instruction that has the position of the call in its caller.
	var frames []Frame
	distance := addr - fn.start
	for range maxDepth {
		frame := t.position(fn, distance)
		index := t.valueAt(fn.inlineIndexes, distance)
		if index < 0 {
			frame.Name = stringAt(t.names, fn.name)
			frame.StartLine = t.startLine(fn)
			if frame.Name == "" {
				break
			}
			return append(frames, frame), nil
		}

		call, ok := t.readInlinedCall(fn, index)
		frame.Name = stringAt(t.names, call.name)
		frame.StartLine = int(call.startLine)
		if !ok || frame.Name == "" || call.site == distance {
			break
		}
		frames = append(frames, frame)
		distance = call.site
	}
	return nil, fmt.Errorf("pclntab: function at %#x: %w", fn.start, errDamaged)
}

func (t *Table) startLine(fn function) int {
	if t.version >= go120 {
		return int(fn.startLine)
	}
	return int(max(t.valueAt(fn.lines, 0), 0))
}

// position returns the file and line of an instruction.
func (t *Table) position(fn function, distance uint64) Frame {
	const offsetSize = 4

	line := t.valueAt(fn.lines, distance)
	file := t.valueAt(fn.fileNumbers, distance)
	if line < 0 || file < 0 {
		return Frame{}
	}

	unit := t.cursor(t.units, (uint64(fn.unit)+uint64(file))*offsetSize)
	name := unit.uint32()
	if unit.failed {
		return Frame{}
	}
	return Frame{File: stringAt(t.files, name), Line: int(line)}
}

// An inlinedCall is a node of a function's inline tree.
type inlinedCall struct {
	name      uint32
	site      uint64 // the distance from the function's entry to an instruction at the call
	startLine uint32
}

func (t *Table) readInlinedCall(fn function, index int32) (inlinedCall, bool) {
	const (
		nodeSize    = 16
		nameAt      = 4
		oldNodeSize = 20 // before Go 1.20
		oldNameAt   = 12
	)

	c := t.cursor(fn.inlineTree, uint64(index)*nodeSize+nameAt)
	if t.version < go120 {
		c = t.cursor(fn.inlineTree, uint64(index)*oldNodeSize+oldNameAt)
	}

	var call inlinedCall
	call.name = c.uint32()
	call.site = uint64(c.uint32())
	if t.version >= go120 {
		call.startLine = c.uint32()
	}
	return call, !c.failed && call.site < fn.end-fn.start
}

// Flags say how a function treats the stack. Go sets them from 1.17 on.
type Flags uint8

// The flags, as in the runtime's FuncFlag.
const (
	TopFrame Flags = 1 << iota // a stack ends here
	WritesSP                   // it switches stacks, so that SPDelta does not lead to its caller
	Assembly
)

// A Stack is what an unwinder needs to know at one instruction.
type Stack struct {
	SPDelta int // how far the stack pointer is below its value at the function's entry
	Flags   Flags
}

// StackAt returns the state of the stack before the instruction at a virtual address.
func (t *Table) StackAt(addr uint64) (Stack, bool) {
	fn, ok := t.functionAt(addr)
	if !ok {
		return Stack{}, false
	}
	delta := t.valueAt(fn.spDeltas, addr-fn.start)
	if delta < 0 {
		return Stack{}, false
	}
	return Stack{SPDelta: int(delta), Flags: fn.flags}, true
}
