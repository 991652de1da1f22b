package features

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
)

// SimpleperfMetaInfo holds simpleperf's key-value pairs, such as event_type_info and product_props.
type SimpleperfMetaInfo struct{ Entries []MetaInfoEntry }

// A MetaInfoEntry is one pair.
type MetaInfoEntry struct{ Key, Value string }

// ID returns [IDSimpleperfMetaInfo].
func (*SimpleperfMetaInfo) ID() ID { return IDSimpleperfMetaInfo }

func (f *SimpleperfMetaInfo) layout(c *codec) {
	wire.Repeated(&c.Codec, "entries", &f.Entries, func(e *MetaInfoEntry) {
		wire.Terminated(&c.Codec, "key", &e.Key)
		wire.Terminated(&c.Codec, "value", &e.Value)
	})
}

// MetaInfo returns the value of a key in [SimpleperfMetaInfo], or "".
func (s Set) MetaInfo(key string) string {
	for _, e := range lookup[SimpleperfMetaInfo](s).Entries {
		if e.Key == key {
			return e.Value
		}
	}
	return ""
}

// A FileKind is the kind of an [EmbeddedFile].
type FileKind uint32

// The kinds of [EmbeddedFile].
const (
	FileKernel FileKind = iota
	FileModule
	FileELF
	FileDEX
	FileSymbolMap
	FileUnknown
)

// An EmbeddedFile holds the symbols that simpleperf stored for one file.
type EmbeddedFile struct {
	Path     string
	Kind     FileKind
	MinVaddr uint64
	Symbols  []EmbeddedSymbol
	// Offset is that of MinVaddr in an ELF file, or in a module's memory. Old recordings lack it.
	Offset     uint64
	HasOffset  bool
	DEXOffsets []uint64
}

// An EmbeddedSymbol is a range of virtual addresses with a name.
type EmbeddedSymbol struct {
	Vaddr uint64
	Len   uint32
	Name  string
}

// SimpleperfFile is the older form of simpleperf's stored symbols. See [Set.EmbeddedFiles].
type SimpleperfFile struct{ Files []EmbeddedFile }

// ID returns [IDSimpleperfFile].
func (*SimpleperfFile) ID() ID { return IDSimpleperfFile }

func (f *SimpleperfFile) layout(c *codec) {
	wire.Repeated(&c.Codec, "files", &f.Files, func(file *EmbeddedFile) {
		frame := c.Frame("size", 4, 0)
		wire.Terminated(&c.Codec, "path", &file.Path)
		c.U32("kind", (*uint32)(&file.Kind))
		c.Hex("min_vaddr", &file.MinVaddr)
		items(c, "symbols", &file.Symbols, 13, func(s *EmbeddedSymbol) {
			c.Hex("vaddr", &s.Vaddr)
			c.U32("len", &s.Len)
			wire.Terminated(&c.Codec, "name", &s.Name)
		})
		if file.Kind == FileDEX {
			c.U64s("dex_offsets", &file.DEXOffsets, c.Count("dex_offsets", 4, len(file.DEXOffsets)))
		} else if c.Variant("has_offset", &file.HasOffset, len(c.Left()) >= 8) {
			c.Hex("offset", &file.Offset)
		}
		c.EndFrame(frame)
	})
}

// SimpleperfFile2 is the newer form of simpleperf's stored symbols: a protocol
// buffer for each file. See [Set.EmbeddedFiles].
type SimpleperfFile2 struct{ Messages [][]byte }

// ID returns [IDSimpleperfFile2].
func (*SimpleperfFile2) ID() ID { return IDSimpleperfFile2 }

func (f *SimpleperfFile2) layout(c *codec) {
	wire.Repeated(&c.Codec, "files", &f.Messages, func(m *[]byte) {
		c.Bytes("protobuf", m, c.Count("size", 4, len(*m)))
	})
}

// EmbeddedFiles returns the symbols that simpleperf stored, in either form.
// After an error, the files before the damage are still returned.
func (s Set) EmbeddedFiles() ([]EmbeddedFile, error) {
	var old SimpleperfFile
	if err := s.Get(&old); !errors.Is(err, ErrMissing) {
		return old.Files, err
	}
	var f SimpleperfFile2
	err := s.Get(&f)
	if errors.Is(err, ErrMissing) {
		return nil, nil
	}
	var files []EmbeddedFile
	for i, message := range f.Messages {
		var file EmbeddedFile
		if !file.unmarshal(message) {
			sec, _ := s.Section(IDSimpleperfFile2)
			return files, &header.FormatError{Pos: sec.Pos, Field: fmt.Sprintf("%v.files[%d]", sec.ID, i), Err: header.ErrCorrupt}
		}
		files = append(files, file)
	}
	return files, err
}

func (f *EmbeddedFile) unmarshal(message []byte) bool {
	return protoFields(message, func(field, n uint64, b []byte) bool {
		switch field {
		case 1:
			f.Path = string(b)
		case 2:
			f.Kind = FileKind(n)
		case 3:
			f.MinVaddr = n
		case 4:
			f.Symbols = append(f.Symbols, EmbeddedSymbol{})
			return f.Symbols[len(f.Symbols)-1].unmarshal(b)
		case 5:
			return protoFields(b, f.addDEXOffsets)
		case 6, 7:
			f.HasOffset = true
			return protoFields(b, func(_, n uint64, _ []byte) bool { f.Offset = n; return true })
		}
		return true
	})
}

// addDEXOffsets takes a repeated number in both of its encodings.
func (f *EmbeddedFile) addDEXOffsets(_, n uint64, packed []byte) bool {
	if packed == nil {
		f.DEXOffsets = append(f.DEXOffsets, n)
	}
	for len(packed) > 0 {
		n, size := binary.Uvarint(packed)
		if size <= 0 {
			return false
		}
		f.DEXOffsets, packed = append(f.DEXOffsets, n), packed[size:]
	}
	return true
}

func (s *EmbeddedSymbol) unmarshal(message []byte) bool {
	return protoFields(message, func(field, n uint64, b []byte) bool {
		switch field {
		case 1:
			s.Vaddr = n
		case 2:
			s.Len = uint32(n)
		case 3:
			s.Name = string(b)
		}
		return true
	})
}

// protoFields visits the fields of a message, which simpleperf makes of numbers
// and byte strings only. The core packages link no protobuf library.
func protoFields(b []byte, visit func(field, n uint64, bytes []byte) bool) bool {
	for len(b) > 0 {
		key, i := binary.Uvarint(b)
		if i <= 0 {
			return false
		}
		n, j := binary.Uvarint(b[i:])
		if j <= 0 {
			return false
		}
		b = b[i+j:]
		var value []byte
		if key&7 == 2 && n <= uint64(len(b)) {
			value, b = b[:n], b[n:]
		} else if key&7 != 0 {
			return false
		}
		if !visit(key>>3, n, value) {
			return false
		}
	}
	return true
}
