package features

import (
	"encoding/binary"

	"github.com/goperfdata/go-perfdata/header"
)

// This file reads the protocol buffers in [SimpleperfFile2]. The core packages link no protobuf
// library, and simpleperf makes these messages of numbers and byte strings only.

// The fields of simpleperf's message FileFeature.
const (
	fileFieldPath     = 1
	fileFieldKind     = 2
	fileFieldMinVaddr = 3
	fileFieldSymbol   = 4 // repeated
	fileFieldDEX      = 5 // a message whose only field is the repeated offset
	fileFieldELF      = 6 // a message whose only field is the offset of MinVaddr
	fileFieldModule   = 7 // likewise
)

// The fields of simpleperf's message FileFeature.Symbol.
const (
	symbolFieldVaddr = 1
	symbolFieldLen   = 2
	symbolFieldName  = 3
)

// The fields that this package adds to both messages. Other readers skip them.
const (
	fileFieldBuildID    = 100
	fileFieldMajor      = 101
	fileFieldMinor      = 102
	fileFieldInode      = 103
	fileFieldGeneration = 104
	// Files that share a path have it here, which hides them from a reader that could not tell them apart.
	fileFieldSharedPath = 105

	symbolFieldSkipped = 100
)

// The key of a field is its number above three bits of wire type.
const (
	protoTypeBits = 3
	protoTypeMask = 1<<protoTypeBits - 1
	protoVarint   = 0
	protoBytes    = 2
)

// A protoField is one field of a message.
type protoField struct {
	number uint64
	value  uint64 // the number, or the length of bytes
	bytes  []byte // nil for a number
}

// unmarshal fills f from a FileFeature message. Unknown fields are skipped.
func (f *EmbeddedFile) unmarshal(message []byte) error {
	return eachProtoField(message, func(field protoField) error {
		switch field.number {
		case fileFieldPath, fileFieldSharedPath:
			f.Path = string(field.bytes)
		case fileFieldBuildID:
			f.BuildID = string(field.bytes)
		case fileFieldMajor:
			f.Major = uint32(field.value)
		case fileFieldMinor:
			f.Minor = uint32(field.value)
		case fileFieldInode:
			f.Inode = field.value
		case fileFieldGeneration:
			f.Generation = field.value
		case fileFieldKind:
			f.Kind = FileKind(field.value)
		case fileFieldMinVaddr:
			f.MinVaddr = field.value
		case fileFieldSymbol:
			return f.addSymbol(field.bytes)
		case fileFieldDEX:
			return eachProtoField(field.bytes, f.addDEXOffsets)
		case fileFieldELF, fileFieldModule:
			f.HasOffset = true // an offset of 0 is an empty message
			return eachProtoField(field.bytes, f.setOffset)
		}
		return nil
	})
}

// addSymbol adds the symbol that a Symbol message describes.
func (f *EmbeddedFile) addSymbol(message []byte) error {
	var symbol EmbeddedSymbol
	err := eachProtoField(message, func(field protoField) error {
		switch field.number {
		case symbolFieldVaddr:
			symbol.Vaddr = field.value
		case symbolFieldLen:
			symbol.Len = uint32(field.value)
		case symbolFieldName:
			symbol.Name = string(field.bytes)
		case symbolFieldSkipped:
			symbol.Skipped = field.value
		}
		return nil
	})
	if err != nil {
		return err
	}

	f.Symbols = append(f.Symbols, symbol)
	return nil
}

func (f *EmbeddedFile) setOffset(field protoField) error {
	f.Offset = field.value
	return nil
}

// addDEXOffsets takes a repeated number in both of its encodings: a field for each, or all packed in one.
func (f *EmbeddedFile) addDEXOffsets(field protoField) error {
	if field.bytes == nil {
		f.DEXOffsets = append(f.DEXOffsets, field.value)
		return nil
	}

	packed := field.bytes
	for len(packed) > 0 {
		offset, size := binary.Uvarint(packed)
		if size <= 0 {
			return header.ErrCorrupt
		}
		f.DEXOffsets = append(f.DEXOffsets, offset)
		packed = packed[size:]
	}
	return nil
}

// eachProtoField visits the fields of a message, and stops at the first error.
func eachProtoField(message []byte, visit func(protoField) error) error {
	for len(message) > 0 {
		key, size := binary.Uvarint(message)
		if size <= 0 {
			return header.ErrCorrupt
		}
		message = message[size:]

		// Both wire types go on with a varint: the number itself, or the length of the bytes.
		value, size := binary.Uvarint(message)
		if size <= 0 {
			return header.ErrCorrupt
		}
		message = message[size:]

		field := protoField{number: key >> protoTypeBits, value: value}
		switch key & protoTypeMask {
		case protoVarint:
		case protoBytes:
			if value > uint64(len(message)) {
				return header.ErrCorrupt
			}
			field.bytes = message[:value]
			message = message[value:]
		default:
			return header.ErrCorrupt
		}

		if err := visit(field); err != nil {
			return err
		}
	}
	return nil
}
