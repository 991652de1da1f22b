package tracefmt

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/goperfdata/go-perfdata/header"
)

// A formatParser reads the format files of one kernel, which look like this:
//
//	name: sched_process_wait
//	ID: 300
//	format:
//		field:char comm[16];	offset:8;	size:16;	signed:0;
//
//	print fmt: "comm=%s", REC->comm
type formatParser struct {
	order    header.ByteOrder
	longSize int // of a long and of a pointer
}

// parse reads one format file. Lines that it does not know are skipped.
func (p formatParser) parse(system, text string) (*Format, error) {
	f := &Format{System: system, Text: text}
	hasID := false

	for line := range strings.Lines(text) {
		key, value := cutProperty(line)
		switch key {
		case "name":
			f.Name = value
		case "ID":
			id, err := strconv.ParseUint(value, 10, 64)
			f.ID = id
			hasID = err == nil
		case "field", "field special":
			field, ok := p.parseField(value)
			if !ok {
				return nil, f.corrupt(fmt.Sprintf(": bad field %.80q", value))
			}
			f.Fields = append(f.Fields, field)
		case "print fmt":
			_, rest, _ := strings.Cut(text, "print fmt:")
			f.PrintFmt = strings.TrimSpace(rest)
		}

		// The print format is last. It may span lines, which must not be taken for keys.
		if f.PrintFmt != "" {
			break
		}
	}

	if !hasID {
		return nil, f.corrupt(" has no ID")
	}
	return f, nil
}

// corrupt returns an error that names the format and goes on with detail.
func (f *Format) corrupt(detail string) error {
	return fmt.Errorf("%w: format of %q%s", header.ErrCorrupt, f.System+":"+f.Name, detail)
}

// cutProperty splits "key: value".
func cutProperty(text string) (key, value string) {
	key, value, _ = strings.Cut(strings.TrimSpace(text), ":")
	return key, strings.TrimSpace(value)
}

// parseField reads "char comm[16]; offset:8; size:16; signed:0;". Old kernels leave out the last.
func (p formatParser) parseField(text string) (Field, bool) {
	declaration, properties, _ := strings.Cut(text, ";")
	f := Field{order: p.order}
	f.Name, f.Type = splitDeclaration(declaration)

	var hasOffset, hasSize bool
	for property := range strings.SplitSeq(properties, ";") {
		key, value := cutProperty(property)
		n, err := strconv.ParseUint(value, 10, 16) // a record has less than 64 KiB
		if err != nil {
			continue
		}
		switch key {
		case "offset":
			f.Offset = int(n)
			hasOffset = true
		case "size":
			f.Size = int(n)
			hasSize = true
		case "signed":
			f.Signed = n != 0
		}
	}
	if f.Name == "" || !hasOffset || !hasSize {
		return Field{}, false
	}

	f.classify(p.longSize)
	return f, true
}

// splitDeclaration takes the name out of a C declaration: "char comm[16]" gives "comm" and "char[16]".
func splitDeclaration(declaration string) (name, cType string) {
	var bounds string
	open := strings.Index(declaration, "[")
	if open >= 0 && strings.HasSuffix(declaration, "]") {
		bounds = declaration[open:]
		declaration = declaration[:open]
	}

	// A bracket can also come before the name, as in "__data_loc char[] name".
	nameStart := strings.LastIndexAny(declaration, " *]") + 1
	return declaration[nameStart:], strings.TrimSpace(declaration[:nameStart]) + bounds
}

// classify works out Location, Kind and ElemSize from Type and Size.
func (f *Field) classify(longSize int) {
	elemType, bounds, hasBounds := strings.Cut(f.Type, "[")
	f.Location, elemType = locate(elemType, f.Size)
	elemType = strings.TrimSpace(strings.TrimPrefix(elemType, "const "))
	isArray := hasBounds || f.Location != Inline

	if !isArray && isIntegerSize(f.Size) {
		f.Kind = Integer
		if isPointer(elemType) {
			f.Kind = Pointer
		}
		f.ElemSize = f.Size
		return
	}

	elemSize := f.elementSize(elemType, strings.TrimSuffix(bounds, "]"), longSize)
	if !isArray || elemSize == 0 {
		// A struct, or an array of something unknown, is shown as its bytes.
		f.Kind = Array
		f.ElemSize = 1
		f.Signed = false
		return
	}

	f.Kind = Array
	if elemType == "char" && elemSize == 1 {
		f.Kind = String
	}
	f.ElemSize = elemSize
}

// locate returns where the bytes of a field of the type and size are, and the type without
// the keyword that says so. Old kernels have no type after the keyword.
func locate(cType string, size int) (Location, string) {
	if size == 0 {
		return ToEnd, cType
	}

	if size == locatorSize || size == oldLocatorSize {
		keyword, rest, _ := strings.Cut(cType, " ")
		switch keyword {
		case "__data_loc":
			return DataLoc, rest
		case "__rel_loc":
			return RelLoc, rest
		}
	}
	return Inline, cType
}

// elementSize returns the size of one element of an array, or 0 unless the elements are integers.
// length is what stands between the brackets, which may be nothing or the name of a constant.
func (f *Field) elementSize(elemType, length string, longSize int) int {
	size := sizeOf(elemType, longSize)

	if f.Location == Inline {
		// A length in digits gives the size of any type, known or not.
		n, err := strconv.Atoi(length)
		if err == nil && n > 0 && f.Size%n == 0 {
			size = f.Size / n
		}
		if size == 0 || f.Size%size != 0 {
			return 0
		}
	}

	if !isIntegerSize(size) {
		return 0
	}
	return size
}

func isIntegerSize(n int) bool { return n == 1 || n == 2 || n == 4 || n == 8 }

func isPointer(cType string) bool { return strings.HasSuffix(cType, "*") }

// sizeOf returns the size of a C type, or 0 if it is not known.
func sizeOf(cType string, longSize int) int {
	if isPointer(cType) {
		return longSize
	}

	for _, prefix := range []string{"unsigned ", "signed ", "__"} {
		cType = strings.TrimPrefix(cType, prefix)
	}
	switch cType {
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
