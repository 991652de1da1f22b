package tracefmt

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/goperfdata/go-perfdata/header"
)

// A Format describes the raw bytes of one tracepoint.
type Format struct {
	System, Name string
	ID           uint64
	// Fields starts with those that every tracepoint has, whose names start with "common_".
	Fields   []Field
	PrintFmt string
	Text     string // all of the format file
}

// A Kind says how the bytes of a field are to be read.
type Kind uint8

// The kinds of field.
const (
	Integer Kind = iota
	Pointer      // an Integer that is an address
	String       // an array of char
	Array        // of integers; anything of an unknown shape is an array of bytes
)

// A Location says where the bytes of a field are.
type Location uint8

// The locations of a field.
const (
	Inline  Location = iota // at Offset
	DataLoc                 // __data_loc: the word at Offset has their length and their offset
	RelLoc                  // __rel_loc: likewise, counted from the end of that word
	ToEnd                   // from Offset to the end of the data
)

// A Field is one member of a tracepoint's data.
type Field struct {
	Name         string
	Type         string // as declared, such as "unsigned long" or "char[16]"
	Offset, Size int
	Signed       bool
	Kind         Kind
	Location     Location
	ElemSize     int // of one integer: 1, 2, 4 or 8

	order header.ByteOrder
}

// Common reports whether every tracepoint has the field.
func (f *Field) Common() bool { return strings.HasPrefix(f.Name, "common_") }

// Field returns the field with the name, or nil.
func (f *Format) Field(name string) *Field {
	for i := range f.Fields {
		if f.Fields[i].Name == name {
			return &f.Fields[i]
		}
	}
	return nil
}

func (d *Data) parseFormat(system, text string) (*Format, error) {
	f := &Format{System: system, Text: text}
	hasID := false
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		value = strings.TrimSpace(value)
		switch key {
		case "name":
			f.Name = value
		case "ID":
			id, err := strconv.ParseUint(value, 10, 64)
			f.ID, hasID = id, err == nil
		case "field", "field special":
			field, ok := d.parseField(value)
			if !ok {
				return nil, fmt.Errorf("%w: format of %q: bad field %.80q", header.ErrCorrupt, system+":"+f.Name, value)
			}
			f.Fields = append(f.Fields, field)
		case "print fmt":
			// It is last, and may itself span lines.
			_, f.PrintFmt, _ = strings.Cut(text, "print fmt:")
			f.PrintFmt = strings.TrimSpace(f.PrintFmt)
		}
		if f.PrintFmt != "" {
			break
		}
	}
	if !hasID {
		return nil, fmt.Errorf("%w: format of %q has no ID", header.ErrCorrupt, system+":"+f.Name)
	}
	return f, nil
}

// parseField reads "char comm[16]; offset:8; size:16; signed:0;". Old kernels leave out the last.
func (d *Data) parseField(text string) (Field, bool) {
	declaration, properties, _ := strings.Cut(text, ";")
	f := Field{Offset: -1, Size: -1, order: d.ByteOrder}
	for property := range strings.SplitSeq(properties, ";") {
		key, value, _ := strings.Cut(strings.TrimSpace(property), ":")
		n, err := strconv.ParseUint(value, 10, 16)
		switch {
		case err != nil:
		case key == "offset":
			f.Offset = int(n)
		case key == "size":
			f.Size = int(n)
		case key == "signed":
			f.Signed = n != 0
		}
	}
	var bounds string
	if open := strings.Index(declaration, "["); open >= 0 && strings.HasSuffix(declaration, "]") {
		declaration, bounds = declaration[:open], declaration[open:]
	}
	split := strings.LastIndexAny(declaration, " *]") + 1
	f.Name, f.Type = declaration[split:], strings.TrimSpace(declaration[:split])+bounds
	f.classify(int(d.LongSize))
	return f, f.Name != "" && f.Offset >= 0 && f.Size >= 0
}

func (f *Field) classify(longSize int) {
	base, bounds, array := strings.Cut(f.Type, "[")
	// The element type after the keyword may be missing.
	switch keyword, rest, _ := strings.Cut(base, " "); {
	case f.Size != 4 && f.Size != 2:
	case keyword == "__data_loc":
		base, f.Location, array = rest, DataLoc, true
	case keyword == "__rel_loc":
		base, f.Location, array = rest, RelLoc, true
	}
	if f.Size == 0 {
		f.Location, array = ToEnd, true
	}
	base = strings.TrimSpace(strings.TrimPrefix(base, "const "))
	if !array && integerSize(f.Size) {
		if f.ElemSize = f.Size; strings.HasSuffix(base, "*") {
			f.Kind = Pointer
		}
		return
	}
	f.Kind, f.ElemSize = Array, sizeOf(base, longSize)
	if n, err := strconv.Atoi(strings.TrimSuffix(bounds, "]")); err == nil && n > 0 && f.Location == Inline && f.Size%n == 0 {
		f.ElemSize = f.Size / n
	}
	if !array || !integerSize(f.ElemSize) || f.Location == Inline && f.Size%f.ElemSize != 0 {
		f.ElemSize, f.Signed = 1, false
	} else if base == "char" && f.ElemSize == 1 {
		f.Kind = String
	}
}

func integerSize(n int) bool { return n == 1 || n == 2 || n == 4 || n == 8 }

// sizeOf returns the size of a C type, or 0. It is needed where an array's length is not a number.
func sizeOf(name string, longSize int) int {
	if strings.HasSuffix(name, "*") {
		return longSize
	}
	name = strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(name, "unsigned "), "signed "), "__")
	switch name {
	case "char", "bool", "u8", "s8", "uint8_t", "int8_t":
		return 1
	case "short", "u16", "s16", "le16", "be16", "uint16_t", "int16_t":
		return 2
	case "int", "unsigned", "u32", "s32", "le32", "be32", "uint32_t", "int32_t", "pid_t":
		return 4
	case "long long", "u64", "s64", "le64", "be64", "uint64_t", "int64_t":
		return 8
	case "long", "size_t", "cpumask_t":
		return longSize
	}
	return 0
}
