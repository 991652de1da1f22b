package features

import "encoding/binary"

// PutEmbeddedFiles replaces the stored symbols, of either form, by a [SimpleperfFile2] with the given
// files. Without any, it only removes them.
func (s *Set) PutEmbeddedFiles(files []EmbeddedFile) error {
	s.Delete(IDSimpleperfFile)
	s.Delete(IDSimpleperfFile2)
	if len(files) == 0 {
		return nil
	}

	filesByPath := map[string]int{}
	for i := range files {
		filesByPath[files[i].Path]++
	}

	var feature SimpleperfFile2
	for i := range files {
		sharesPath := filesByPath[files[i].Path] > 1
		feature.Messages = append(feature.Messages, files[i].marshal(sharesPath))
	}
	return s.Put(&feature)
}

// marshal returns the FileFeature message of f.
func (f *EmbeddedFile) marshal(sharesPath bool) []byte {
	var m protoMessage
	if sharesPath {
		m.bytes(fileFieldSharedPath, []byte(f.Path))
	} else {
		m.bytes(fileFieldPath, []byte(f.Path))
	}
	m.number(fileFieldKind, uint64(f.Kind))
	m.number(fileFieldMinVaddr, f.MinVaddr)

	for _, symbol := range f.Symbols {
		var inner protoMessage
		inner.number(symbolFieldVaddr, symbol.Vaddr)
		inner.number(symbolFieldLen, uint64(symbol.Len))
		inner.bytes(symbolFieldName, []byte(symbol.Name))
		inner.number(symbolFieldSkipped, symbol.Skipped)
		m.bytes(fileFieldSymbol, inner)
	}
	f.marshalOffsets(&m)

	if f.BuildID != "" {
		m.bytes(fileFieldBuildID, []byte(f.BuildID))
	}
	m.number(fileFieldMajor, uint64(f.Major))
	m.number(fileFieldMinor, uint64(f.Minor))
	m.number(fileFieldInode, f.Inode)
	m.number(fileFieldGeneration, f.Generation)
	return m
}

// marshalOffsets adds the message that depends on the kind of file.
func (f *EmbeddedFile) marshalOffsets(m *protoMessage) {
	const offsetField = 1

	var inner protoMessage
	switch {
	case f.Kind == FileDEX:
		var packed []byte
		for _, offset := range f.DEXOffsets {
			packed = binary.AppendUvarint(packed, offset)
		}
		inner.bytes(offsetField, packed)
		m.bytes(fileFieldDEX, inner)
	case f.HasOffset && f.Kind == FileModule:
		inner.number(offsetField, f.Offset)
		m.bytes(fileFieldModule, inner)
	case f.HasOffset:
		inner.number(offsetField, f.Offset)
		m.bytes(fileFieldELF, inner)
	}
}

// A protoMessage is an encoded protocol buffer.
type protoMessage []byte

// number adds a field, unless its value is 0, which readers assume.
func (m *protoMessage) number(field, value uint64) {
	if value == 0 {
		return
	}
	*m = binary.AppendUvarint(*m, field<<protoTypeBits|protoVarint)
	*m = binary.AppendUvarint(*m, value)
}

func (m *protoMessage) bytes(field uint64, value []byte) {
	*m = binary.AppendUvarint(*m, field<<protoTypeBits|protoBytes)
	*m = binary.AppendUvarint(*m, uint64(len(value)))
	*m = append(*m, value...)
}
