package jitdump

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/header"
)

// A Line is a row of a line table (struct debug_entry). It holds for the code up to the next row.
type Line struct {
	Offset        uint64 // from the start of the code
	File          string
	Line          int32
	Discriminator int32 // V8 puts the column here
}

const (
	rowSize  = 16     // without the file's name
	sameFile = "\xff" // stands for the file of the row before

	// v8Shift is what V8 adds to the address of each row, for the ELF header that
	// perf inject once left out of account. perf does not take it off again.
	v8Shift = 0x40
)

// Lines decodes the line table of one of the dump's loads, sorted by offset. It
// returns nil if there is none. An error is a [*header.FormatError].
func (d *Dump) Lines(load *Load) ([]Line, error) {
	table := load.lineTable
	if table == (span{}) {
		return nil, nil
	}

	lines, ok := d.readRows(load, "")
	if !ok && d.fromV8 {
		// The V8 of Node 20 writes stray bytes in place of each file's name, but as many as the name has.
		lines, ok = d.readRows(load, v8Script(load.Name))
	}
	if !ok {
		cause := fmt.Errorf("%w: the rows do not fit the record or the code", header.ErrCorrupt)
		return nil, formatError(table.start, "JIT_CODE_DEBUG_INFO", cause)
	}

	slices.SortStableFunc(lines, func(a, b Line) int { return cmp.Compare(a.Offset, b.Offset) })
	if d.fromV8 && len(lines) > 0 && lines[0].Offset >= v8Shift {
		for i := range lines {
			lines[i].Offset -= v8Shift
		}
	}
	return lines, nil
}

// readRows reports false if the rows make no sense. If knownFile is
// not empty, each row's name is taken to be that, whatever its bytes are.
func (d *Dump) readRows(load *Load, knownFile string) ([]Line, bool) {
	f := fields{rest: d.data[load.lineTable.start+prefixSize : load.lineTable.end], order: d.ByteOrder}
	f.u64() // the code's address
	count := f.u64()
	if count > uint64(len(f.rest)/rowSize) {
		return nil, false
	}

	maxOffset := uint64(len(load.Code))
	if d.fromV8 {
		maxOffset += v8Shift
	}

	lines := make([]Line, 0, count)
	file := knownFile
	for range count {
		if len(f.rest) <= rowSize {
			return nil, false
		}
		line := Line{Offset: f.u64() - load.Address}
		line.Line = int32(f.u32())
		line.Discriminator = int32(f.u32())

		nameSize := len(knownFile)
		if knownFile == "" {
			nameSize = bytes.IndexByte(f.rest, 0)
		}
		nameEnds := nameSize >= 0 && nameSize < len(f.rest) && f.rest[nameSize] == 0
		if !nameEnds {
			return nil, false
		}
		name := f.rest[:nameSize]
		f.rest = f.rest[nameSize+1:]

		if knownFile == "" && string(name) != sameFile && string(name) != file {
			file = string(name)
		}
		if d.fromV8 && (line.Offset > maxOffset || !isText(file)) {
			return nil, false
		}
		if line.Offset <= maxOffset {
			line.File = file
			lines = append(lines, line)
		}
	}

	onlyPaddingLeft := len(f.rest) < alignment
	return lines, onlyPaddingLeft || !d.fromV8
}

// isText tells a file's name from stray bytes.
func isText(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool { return r < ' ' })
}

// v8Script returns the file in a name such as "JS:*get size /app/a.js:12:3", or "". Both the function
// and the file may have spaces in them. A wrong guess has the wrong length, so its rows make no sense.
func v8Script(name string) string {
	for range 2 { // the column and the line
		colon := strings.LastIndexByte(name, ':')
		if colon < 0 {
			return ""
		}
		name = name[:colon]
	}

	for _, start := range []string{" file://", " /"} {
		if i := strings.Index(name, start); i >= 0 {
			return name[i+1:]
		}
	}
	return name[strings.LastIndexByte(name, ' ')+1:]
}
