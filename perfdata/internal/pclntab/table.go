// Package pclntab reads the table of functions and lines that a Go program
// keeps for its own stack traces, and so has even when it is stripped.
//
// It reads the formats of Go 1.2, 1.16, 1.18 and 1.20, which is the current one. Inlined calls need
// 1.18. The table is read where it is mapped, and every offset in it is checked when it is used.
package pclntab

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"sort"
)

// A version is the first Go release with a format.
type version uint8

const (
	go12 version = iota + 1
	go116
	go118
	go120
)

var versionByMagic = map[uint32]version{
	0xfffffffb: go12,
	0xfffffffa: go116,
	0xfffffff0: go118,
	0xfffffff1: go120,
}

// The header starts with the magic number, two zeros, the size of the
// smallest instruction and that of a pointer. Words of that size follow.
const (
	quantumAt  = 6
	wordSizeAt = 7
	wordsAt    = 8
)

var (
	errHeader  = errors.New("unknown or damaged header")
	errDamaged = errors.New("damaged table")
)

// A Table is the pclntab of one program. It is safe for concurrent use.
// It reads the file that it was made from, which must stay open. A nil Table is empty.
type Table struct {
	version  version
	order    binary.ByteOrder
	quantum  uint64 // the unit of steps between addresses
	wordSize uint64

	text      uint64 // what the functions' entries count from; 0 before Go 1.18
	count     int    // of functions
	entrySize uint64 // of a function's entry, and of each number in directory

	// The parts of the table. Each runs to the end of the whole, since the header states no sizes.
	directory []byte // an entry and an offset into functions for each function, and then the end of the last
	functions []byte
	names     []byte
	units     []byte // for each compilation unit, the offsets of its files' names
	files     []byte
	values    []byte // the runs that map addresses to lines, files and more

	funcData []byte // has the inline trees; nil if they are unknown
}

// parseHeader splits a table into its parts.
func parseHeader(data []byte, order binary.ByteOrder) (*Table, error) {
	if len(data) < wordsAt {
		return nil, errHeader
	}
	t := &Table{
		version:  versionByMagic[order.Uint32(data)],
		order:    order,
		quantum:  uint64(data[quantumAt]),
		wordSize: uint64(data[wordSizeAt]),
	}
	knownQuantum := t.quantum == 1 || t.quantum == 2 || t.quantum == 4
	knownWord := t.wordSize == 4 || t.wordSize == 8
	if t.version == 0 || !knownQuantum || !knownWord {
		return nil, errHeader
	}

	header := t.cursor(data, wordsAt)
	count := header.number(t.wordSize)
	t.entrySize = t.wordSize
	if t.version == go12 {
		t.splitGo12(data, count)
	} else if err := t.split(data, &header); err != nil {
		return nil, err
	}

	// The directory has two numbers for each function, and one more. The first test keeps that from overflowing.
	room := uint64(len(t.directory)) / t.entrySize
	fits := count < room && 2*count+1 <= room
	if header.failed || count == 0 || !fits {
		return nil, fmt.Errorf("%w: no room for %d functions", errHeader, count)
	}
	t.count = int(count)
	return t, nil
}

// split reads the rest of a header of Go 1.16 or later, which has the offset of each part.
func (t *Table) split(data []byte, header *cursor) error {
	header.number(t.wordSize) // the number of files
	if t.version >= go118 {
		t.text = header.number(t.wordSize) // 0 from Go 1.26 on
		t.entrySize = 4
	}

	for _, part := range []*[]byte{&t.names, &t.units, &t.files, &t.values, &t.functions} {
		*part = from(data, header.number(t.wordSize))
		if *part == nil {
			return errHeader
		}
	}
	t.directory = t.functions
	return nil
}

// splitGo12 reads the oldest format, in which every offset counts from the header.
func (t *Table) splitGo12(data []byte, count uint64) {
	t.functions = data
	t.names = data
	t.files = data
	t.values = data
	t.directory = from(data, wordsAt+t.wordSize)

	afterDirectory := t.cursor(t.directory, (2*count+1)*t.wordSize)
	t.units = from(data, uint64(afterDirectory.uint32()))
}

// A Function holds the addresses from Start up to, and not including, End.
type Function struct {
	Start, End uint64
	Name       string
}

// Find returns the function that holds a virtual address.
func (t *Table) Find(addr uint64) (Function, bool) {
	fn, ok := t.functionAt(addr)
	if !ok {
		return Function{}, false
	}
	name := stringAt(t.names, fn.name)
	return Function{Start: fn.start, End: fn.end, Name: name}, name != ""
}

// A function is the runtime's _func.
type function struct {
	start, end uint64
	name       uint32
	unit       uint32
	startLine  uint32 // from Go 1.20 on
	flags      Flags

	// Offsets into Table.values, or 0.
	spDeltas, fileNumbers, lines, inlineIndexes uint32

	inlineTree []byte
}

// entry returns the address of the i-th function or, for count, the end of the last.
func (t *Table) entry(i int) uint64 {
	c := t.cursor(t.directory, 2*uint64(i)*t.entrySize)
	return t.text + c.number(t.entrySize)
}

func (t *Table) functionAt(addr uint64) (function, bool) {
	if t == nil {
		return function{}, false
	}
	i := sort.Search(t.count, func(i int) bool { return t.entry(i) > addr }) - 1
	if i < 0 {
		return function{}, false
	}

	// A function states its entry again, which exposes damage to the directory.
	offset := t.cursor(t.directory, (2*uint64(i)+1)*t.entrySize)
	fn, ok := t.readFunction(offset.number(t.entrySize))
	if !ok || fn.start != t.entry(i) {
		return function{}, false
	}

	// Padding or C code may come before the next function. The runs cover only this one.
	fn.end = t.entry(i + 1)
	if size := t.coveredSize(fn.spDeltas); size > 0 {
		fn.end = min(fn.end, fn.start+size)
	}
	return fn, fn.start <= addr && addr < fn.end
}

func (t *Table) readFunction(offset uint64) (function, bool) {
	const (
		inlineIndexesSlot = 2 // PCDATA_InlTreeIndex
		inlineTreeSlot    = 3 // FUNCDATA_InlTree
		slotSize          = 4
	)

	var fn function
	c := t.cursor(t.functions, offset)
	fn.start = t.text + c.number(t.entrySize)
	fn.name = c.uint32()
	c.uint32() // the size of the arguments
	c.uint32() // where deferred calls are run
	fn.spDeltas = c.uint32()
	fn.fileNumbers = c.uint32()
	fn.lines = c.uint32()
	if t.version == go12 {
		return fn, !c.failed
	}

	runCount := uint64(c.uint32())
	fn.unit = c.uint32()
	if t.version >= go120 {
		fn.startLine = c.uint32()
	}
	c.number(1) // the kind of special function, whose numbers change with each release
	fn.flags = Flags(c.number(1))
	c.number(1) // padding
	dataCount := c.number(1)

	// Two arrays follow: offsets of more runs, and offsets into funcData.
	if t.funcData != nil && runCount > inlineIndexesSlot && dataCount > inlineTreeSlot {
		runs := t.cursor(c.rest, inlineIndexesSlot*slotSize)
		fn.inlineIndexes = runs.uint32()
		data := t.cursor(c.rest, (runCount+inlineTreeSlot)*slotSize)
		treeOffset := data.uint32()
		if !data.failed {
			fn.inlineTree = from(t.funcData, uint64(treeOffset))
		}
	}
	return fn, !c.failed
}

// A cursor reads numbers one after the other. Past the end it returns 0 and remembers that.
type cursor struct {
	rest   []byte
	order  binary.ByteOrder
	failed bool
}

func (t *Table) cursor(data []byte, offset uint64) cursor {
	return cursor{rest: from(data, offset), order: t.order}
}

// number reads 1, 4 or 8 bytes.
func (c *cursor) number(size uint64) uint64 {
	if uint64(len(c.rest)) < size {
		c.failed = true
		return 0
	}
	b := c.rest
	c.rest = b[size:]

	switch size {
	case 1:
		return uint64(b[0])
	case 4:
		return uint64(c.order.Uint32(b))
	default:
		return c.order.Uint64(b)
	}
}

func (c *cursor) uint32() uint32 { return uint32(c.number(4)) }

// from returns data from an offset on, or nil if that is outside.
func from(data []byte, offset uint64) []byte {
	if offset >= uint64(len(data)) {
		return nil
	}
	return data[offset:]
}

// stringAt copies a string that ends with a NUL. It returns "" if that does not come in time.
func stringAt(data []byte, offset uint32) string {
	const maxLength = 1 << 16

	rest := from(data, uint64(offset))
	length := bytes.IndexByte(rest[:min(len(rest), maxLength)], 0)
	if length < 0 {
		return ""
	}
	return string(rest[:length])
}
