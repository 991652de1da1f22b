package jitdump

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/goperfdata/go-perfdata/header"
)

const (
	magic = 0x4a695444 // "JiTD"
	// perf knows version 1. Some compilers write 2, the revision of the specification, for the same layout.
	maxVersion = 2
	v8Padding  = 0xdeadbeef // what V8 puts into the header's unused field
	alignment  = 8          // some compilers pad records to it
)

// The types of record.
const (
	typeLoad = iota
	typeMove
	typeDebugInfo
	typeClose
	typeUnwinding

	// A record of an unknown type is skipped, unless the number is so high that it must be damage.
	maxPlausibleType = 255
)

// The sizes of the fixed parts. Those of records include the prefix.
const (
	headerSize    = 40
	prefixSize    = 16
	loadSize      = prefixSize + 40
	moveSize      = prefixSize + 48
	debugInfoSize = prefixSize + 16
	unwindingSize = prefixSize + 24
)

// maxNameSize bounds the search for the end of a name.
const maxNameSize = 1 << 20

// Parse decodes a dump of either byte order. An error is a [*header.FormatError].
//
// If the header cannot be read, the Dump is nil. Otherwise it has all records that are whole, also
// behind damage, and the error is about the first that is not. For a dump that is cut or still
// being written, that error wraps [header.ErrTruncated].
func Parse(data []byte) (*Dump, error) {
	p := parser{Dump: &Dump{data: data}}
	offset, err := p.readHeader()
	if err != nil {
		return nil, err
	}

	var firstErr error
	for offset < len(data) {
		end, err := p.readRecord(offset)
		if err == nil {
			offset = end
			continue
		}

		next := p.findLoad(offset+1, len(data))
		if firstErr == nil && !p.isHarmless(span{start: offset, end: next}) {
			firstErr = err
		}
		p.pending = pending{}
		offset = next
	}
	return p.Dump, firstErr
}

// A parser fills in a Dump.
type parser struct {
	*Dump
	pending pending
	repeats int // how often isHarmless has searched
}

// pending has the records that describe code whose load is yet to come.
type pending struct {
	unwinding  Unwinding
	lineTables map[uint64]span // by the code's address, since the threads of a compiler may interleave
}

// A fields reads numbers one after another, from bytes whose length was checked.
type fields struct {
	rest  []byte
	order header.ByteOrder
}

func (d *Dump) fieldsAt(offset int) fields { return fields{rest: d.data[offset:], order: d.ByteOrder} }

func (f *fields) u32() uint32 {
	n := f.order.Uint32(f.rest)
	f.rest = f.rest[4:]
	return n
}

func (f *fields) u64() uint64 {
	n := f.order.Uint64(f.rest)
	f.rest = f.rest[8:]
	return n
}

func formatError(offset int, field string, cause error) error {
	return &header.FormatError{Pos: header.Position{Offset: int64(offset)}, Field: field, Err: cause}
}

// readHeader returns the offset of the first record.
func (p *parser) readHeader() (int, error) {
	if len(p.data) < headerSize {
		return 0, formatError(0, "jitdump header", header.ErrTruncated)
	}
	switch {
	case header.LittleEndian.Uint32(p.data) == magic:
		p.ByteOrder = header.LittleEndian
	case header.BigEndian.Uint32(p.data) == magic:
		p.ByteOrder = header.BigEndian
	default:
		return 0, formatError(0, "jitdump header", fmt.Errorf("%w: not a jitdump", header.ErrCorrupt))
	}

	f := p.fieldsAt(0)
	f.u32() // the magic number
	p.Header.Version = f.u32()
	size := uint64(f.u32())
	p.Header.Machine = f.u32()
	p.fromV8 = f.u32() == v8Padding
	p.Header.PID = int32(f.u32())
	p.Header.Time = f.u64()
	p.Header.Flags = Flags(f.u64())

	var cause error
	switch {
	case p.Header.Version > maxVersion:
		cause = fmt.Errorf("%w: version %d", errors.ErrUnsupported, p.Header.Version)
	case p.Header.Flags&^FlagArchTimestamp != 0:
		cause = fmt.Errorf("%w: flags %#x", errors.ErrUnsupported, p.Header.Flags)
	case size < headerSize:
		cause = fmt.Errorf("%w: size %d", header.ErrCorrupt, size)
	case size > uint64(len(p.data)):
		cause = header.ErrTruncated
	default:
		return int(size), nil
	}
	return 0, formatError(0, "jitdump header", cause)
}

// A prefix is what every record starts with, and where the record is.
type prefix struct {
	span
	kind uint32
	time uint64
}

// readPrefix checks that a whole record is at an offset. Its error has no position.
func (p *parser) readPrefix(offset int) (prefix, error) {
	if len(p.data)-offset < prefixSize {
		return prefix{}, header.ErrTruncated
	}
	f := p.fieldsAt(offset)
	kind := f.u32()
	size := uint64(f.u32())
	time := f.u64()

	if kind > maxPlausibleType || size < minSize(kind) {
		return prefix{}, header.ErrCorrupt
	}
	if size > uint64(len(p.data)-offset) {
		return prefix{}, header.ErrTruncated
	}
	return prefix{span: span{start: offset, end: offset + int(size)}, kind: kind, time: time}, nil
}

func minSize(kind uint32) uint64 {
	switch kind {
	case typeLoad:
		return loadSize
	case typeMove:
		return moveSize
	case typeDebugInfo:
		return debugInfoSize
	case typeUnwinding:
		return unwindingSize
	}
	return prefixSize
}

// readRecord returns the offset of the next record.
func (p *parser) readRecord(offset int) (int, error) {
	rec, err := p.readPrefix(offset)
	if err != nil {
		return 0, formatError(offset, "jitdump record", err)
	}

	switch rec.kind {
	case typeLoad:
		err = p.addLoad(rec)
	case typeMove:
		p.addMove(rec)
	case typeDebugInfo:
		p.holdLineTable(rec)
	case typeUnwinding:
		err = p.holdUnwinding(rec)
	case typeClose:
		p.CloseTime = rec.time
	default:
		// Damage can look like a record of an unknown type, whose size would then skip sound ones.
		if p.findLoad(offset+1, rec.end) < rec.end {
			err = formatError(offset, "jitdump record", fmt.Errorf("%w: type %d", header.ErrCorrupt, rec.kind))
		}
	}
	return rec.end, err
}

func (p *parser) addLoad(rec prefix) error {
	f := p.fieldsAt(rec.start + prefixSize)
	load := Load{Time: rec.time}
	load.PID = int32(f.u32())
	load.TID = int32(f.u32())
	f.u64() // vma, which perf ignores too
	load.Address = f.u64()
	codeSize := f.u64()
	load.Index = f.u64()

	// The name and then the code fill the rest of the record.
	rest := p.data[rec.start+loadSize : rec.end]
	if codeSize > uint64(len(rest)) {
		return formatError(rec.start, "JIT_CODE_LOAD.code_size", header.ErrCorrupt)
	}
	nameRoom := min(len(rest)-int(codeSize), maxNameSize)
	nameSize := bytes.IndexByte(rest[:nameRoom], 0)
	if nameSize < 0 {
		return formatError(rec.start, "JIT_CODE_LOAD.name", fmt.Errorf("%w: it has no end", header.ErrCorrupt))
	}
	load.Name = string(rest[:nameSize])

	codeStart := rec.end - int(codeSize)
	load.Code = p.data[codeStart:rec.end:rec.end]
	load.CodeOffset = uint64(codeStart)

	load.Unwinding = p.pending.unwinding
	p.pending.unwinding = Unwinding{}
	load.lineTable = p.pending.lineTables[load.Address]
	delete(p.pending.lineTables, load.Address)

	p.Loads = append(p.Loads, load)
	return nil
}

func (p *parser) addMove(rec prefix) {
	f := p.fieldsAt(rec.start + prefixSize)
	move := Move{Time: rec.time}
	move.PID = int32(f.u32())
	move.TID = int32(f.u32())
	f.u64() // vma
	move.OldAddress = f.u64()
	move.NewAddress = f.u64()
	move.Size = f.u64()
	move.Index = f.u64()
	p.Moves = append(p.Moves, move)
}

func (p *parser) holdLineTable(rec prefix) {
	if p.pending.lineTables == nil {
		p.pending.lineTables = map[uint64]span{}
	}
	f := p.fieldsAt(rec.start + prefixSize)
	p.pending.lineTables[f.u64()] = rec.span
}

func (p *parser) holdUnwinding(rec prefix) error {
	f := p.fieldsAt(rec.start + prefixSize)
	size := f.u64()
	tableSize := f.u64()
	mappedSize := f.u64()

	rest := p.data[rec.start+unwindingSize : rec.end]
	if size > uint64(len(rest)) || tableSize > size {
		return formatError(rec.start, "JIT_CODE_UNWINDING_INFO.unwinding_size", header.ErrCorrupt)
	}

	frameSize := size - tableSize
	p.pending.unwinding = Unwinding{
		EHFrame:       rest[:frameSize:frameSize],
		EHFrameHeader: rest[frameSize:size:size],
		MappedSize:    mappedSize,
	}
	return nil
}
