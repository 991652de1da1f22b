package features

import (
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

	// These tell apart files that had one path. They are as in the file's map record, with the build id
	// in hex, and are empty where that has none. Only [SimpleperfFile2] holds them, and simpleperf never does.
	BuildID           string
	Major, Minor      uint32
	Inode, Generation uint64
}

// An EmbeddedSymbol is a range of virtual addresses with a name.
type EmbeddedSymbol struct {
	Vaddr uint64
	Len   uint32
	Name  string
	// Skipped is how far before Vaddr the function starts, if the range is a later part of it.
	// Only [SimpleperfFile2] holds it, and simpleperf never does.
	Skipped uint64
}

// SimpleperfFile is the older form of simpleperf's stored symbols. See [Set.EmbeddedFiles].
type SimpleperfFile struct{ Files []EmbeddedFile }

// ID returns [IDSimpleperfFile].
func (*SimpleperfFile) ID() ID { return IDSimpleperfFile }

func (f *SimpleperfFile) layout(c *codec) {
	wire.Repeated(&c.Codec, "files", &f.Files, func(file *EmbeddedFile) {
		file.layout(c)
	})
}

// layout runs one file in the older form.
func (f *EmbeddedFile) layout(c *codec) {
	frame := c.Frame("size", 4, 0)
	wire.Terminated(&c.Codec, "path", &f.Path)
	c.U32("kind", (*uint32)(&f.Kind))
	c.Hex("min_vaddr", &f.MinVaddr)

	const minSymbol = 8 + 4 + 1 // with a name that is only its NUL
	items(c, "symbols", &f.Symbols, minSymbol, func(s *EmbeddedSymbol) {
		c.Hex("vaddr", &s.Vaddr)
		c.U32("len", &s.Len)
		wire.Terminated(&c.Codec, "name", &s.Name)
	})

	// What follows depends on the kind, and old recordings end without the offset.
	if f.Kind == FileDEX {
		count := c.Count("dex_offsets", 4, len(f.DEXOffsets))
		c.U64s("dex_offsets", &f.DEXOffsets, count)
	} else if c.Variant("has_offset", &f.HasOffset, len(c.Left()) >= 8) {
		c.Hex("offset", &f.Offset)
	}
	c.EndFrame(frame)
}

// SimpleperfFile2 is the newer form of simpleperf's stored symbols: a protocol
// buffer for each file. See [Set.EmbeddedFiles].
type SimpleperfFile2 struct{ Messages [][]byte }

// ID returns [IDSimpleperfFile2].
func (*SimpleperfFile2) ID() ID { return IDSimpleperfFile2 }

func (f *SimpleperfFile2) layout(c *codec) {
	wire.Repeated(&c.Codec, "files", &f.Messages, func(message *[]byte) {
		size := c.Count("size", 4, len(*message))
		c.Bytes("protobuf", message, size)
	})
}

// EmbeddedFiles returns the symbols that simpleperf stored, in either form.
// After an error, the files before the damage are still returned.
func (s Set) EmbeddedFiles() ([]EmbeddedFile, error) {
	if s.Has(IDSimpleperfFile) {
		var older SimpleperfFile
		err := s.Get(&older)
		return older.Files, err
	}

	sec, ok := s.Section(IDSimpleperfFile2)
	if !ok {
		return nil, nil
	}

	// A section that is cut still has its first messages.
	var newer SimpleperfFile2
	sectionErr := s.Get(&newer)

	var files []EmbeddedFile
	for i, message := range newer.Messages {
		var file EmbeddedFile
		if err := file.unmarshal(message); err != nil {
			field := fmt.Sprintf("%v.files[%d]", sec.ID, i)
			return files, &header.FormatError{Pos: sec.Pos, Field: field, Err: err}
		}
		files = append(files, file)
	}
	return files, sectionErr
}
