package tracefmt

import (
	"strings"

	"github.com/goperfdata/go-perfdata/header"
)

// A Format describes the raw bytes of one tracepoint.
type Format struct {
	// System and Name are the two parts of a name such as sched:sched_switch.
	System, Name string
	// ID is the kernel's number for the tracepoint, which is the Config of its event's attr.
	ID uint64
	// Fields starts with those that every tracepoint has, whose names start with "common_".
	Fields []Field
	// PrintFmt is the print format: the C arguments of the printf with which the kernel
	// prints a sample. [Format.AppendPrinted] evaluates it.
	PrintFmt string
	// Text is all of the format file.
	Text string

	program *program
}

// A Kind says how the bytes of a field are to be read.
type Kind uint8

// The kinds of field.
const (
	Integer Kind = iota // of 1, 2, 4 or 8 bytes
	Pointer             // an Integer that is an address
	String              // an array of char
	Array               // of integers; anything of an unknown shape is an array of bytes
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
	Offset, Size int    // in bytes, within the sample's raw data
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
