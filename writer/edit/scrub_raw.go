package edit

import (
	"bytes"
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/internal/wire"
	"github.com/goperfdata/go-perfdata/records"
)

// scrubRaw replaces the raw data of a sample, which is borrowed from the input, by a scrubbed copy.
func (s *scrubber) scrubRaw(rec *records.Record, sample *records.Sample) {
	s.rawRoom = records.MaxSize - len(rec.Bytes)

	event := &s.meta.Events[sample.Event]
	format := s.formats.Format(event.Attr.Config)
	switch {
	case event.Attr.Type == header.TypeTracepoint && format != nil:
		if s.removes[ClassTracepoints] {
			sample.Raw = s.scrubTracepoint(format, sample.Raw)
		} else {
			sample.Raw = s.scrubThreadNamesOnly(format, sample.Raw)
		}
	case replay.IsOffCPU(event):
		s.scrubOffCPU(sample, rec.Schema.ByteOrder())
	case s.take(ClassOpaque):
		s.resetRaw(len(sample.Raw))
		sample.Raw = s.raw
	}
}

// scrubOffCPU scrubs the raw data of perf record --off-cpu, which is the sample itself: a task, a time and a stack.
func (s *scrubber) scrubOffCPU(sample *records.Sample, order header.ByteOrder) {
	away := &s.offCPU
	if !away.Decode(sample.Raw, order) {
		if s.take(ClassOpaque) {
			sample.Raw = nil // zeros could pass for a sample of the idle thread
		}
		return
	}

	s.scrubChain(s.kernels.host, away.Callchain)
	s.crash.seeFrames(away.Callchain...)

	s.resetRaw(len(sample.Raw))
	used := len(away.Append(s.raw[:0], order)) // it fills the start of s.raw
	if !wire.Zero(sample.Raw[used:]) {
		s.take(ClassPadding)
	}
	sample.Raw = s.raw
}

// resetRaw makes s.raw so many zeros.
func (s *scrubber) resetRaw(size int) {
	s.raw = slices.Grow(s.raw[:0], size)[:size]
	clear(s.raw)
}

// scrubTracepoint starts from zeros and copies what is harmless, so that bytes between the fields go too.
func (s *scrubber) scrubTracepoint(format *tracefmt.Format, raw []byte) []byte {
	s.resetRaw(len(raw))
	for i := range format.Fields {
		field := &format.Fields[i]
		value, err := field.Value(raw)
		if err != nil {
			continue // it lies outside the data
		}

		// The word that says where a value is stays, even if the value goes.
		if hasLocationWord(field) {
			copy(s.raw[field.Offset:], raw[field.Offset:field.Offset+field.Size])
		}
		s.scrubField(value)
	}
	return s.raw
}

// scrubThreadNamesOnly is for tracepoints that are kept, whose thread names must still match the COMM records.
func (s *scrubber) scrubThreadNamesOnly(format *tracefmt.Format, raw []byte) []byte {
	s.raw = append(s.raw[:0], raw...)
	for i := range format.Fields {
		field := &format.Fields[i]
		if !isThreadNameField(field) {
			continue
		}
		value, err := field.Value(raw)
		if err != nil {
			continue
		}
		if name := s.threadName(value.Text()); !bytes.Equal(name, value.Text()) {
			s.putText(field, name)
		}
	}
	return s.raw
}

// isThreadNameField goes by the kernel's habit: comm, prev_comm, child_comm, newcomm and so on.
func isThreadNameField(field *tracefmt.Field) bool {
	return field.Kind == tracefmt.String && strings.HasSuffix(field.Name, "comm")
}

// putText makes a text the value of a field in s.raw. If there is no room for it, the field is left empty.
func (s *scrubber) putText(field *tracefmt.Field, content []byte) {
	value, _ := field.Value(s.raw) // s.raw has the locations of the original
	clear(value.Bytes)

	switch {
	case len(content) < len(value.Bytes):
		copy(value.Bytes, content)
	case hasLocationWord(field):
		s.appendText(field, content)
	}
}

// appendText moves a field of variable length to the end of s.raw, as a stand-in can be longer than the original.
func (s *scrubber) appendText(field *tracefmt.Field, content []byte) {
	const (
		wordSize    = 4
		lengthShift = 16 // the word has the length above the offset
		alignment   = 8  // of records
	)

	length := len(content) + 1 // with its NUL
	growth := (length + alignment - 1) / alignment * alignment
	if growth > s.rawRoom || field.Size != wordSize {
		return
	}
	s.rawRoom -= growth

	offset := len(s.raw)
	if field.Location == tracefmt.RelLoc {
		offset -= field.Offset + wordSize
	}
	word := s.raw[field.Offset : field.Offset+wordSize]
	wire.Store(word, uint64(length<<lengthShift|offset), s.formats.ByteOrder == header.BigEndian)

	s.raw = append(s.raw, content...)
	s.raw = append(s.raw, make([]byte, growth-len(content))...)
}

func hasLocationWord(field *tracefmt.Field) bool {
	return field.Location == tracefmt.DataLoc || field.Location == tracefmt.RelLoc
}

// scrubField copies what is harmless of a value to s.raw, and counts the rest.
func (s *scrubber) scrubField(value tracefmt.Value) {
	field := value.Field
	isBytes := field.Kind == tracefmt.Array && field.ElemSize == 1
	switch {
	case wire.Zero(value.Bytes):
		// There is nothing to copy or to count.
	case isThreadNameField(field):
		s.putText(field, s.threadName(value.Text()))
	case field.Kind == tracefmt.String:
		s.takeText(ClassTracepoints, string(value.Text()))
	case field.Kind == tracefmt.Pointer || isBytes:
		s.take(ClassTracepoints)
	case isPhysicalField(field.Name) && s.take(ClassPhysical):
		// It stays zero.
	default:
		s.copyHarmlessNumbers(value)
	}
}

// isPhysicalField reports whether the kernel's tracepoints use the name for a physical address or a page frame number.
func isPhysicalField(name string) bool {
	return strings.HasSuffix(name, "pfn") || name == "phys" || name == "phys_addr" || name == "paddr"
}

// copyHarmlessNumbers copies the numbers of a value to s.raw, but not those that look like addresses or text.
func (s *scrubber) copyHarmlessNumbers(value tracefmt.Value) {
	const fewestCharacters = 7 // fewer are often a count or a time

	field := value.Field
	clean, _ := field.Value(s.raw) // s.raw has the same length and the same locations
	for i := range min(value.Len(), clean.Len()) {
		number := value.Uint(i)
		if s.looksLikePointer(field, number) || looksLikeText(number, fewestCharacters) {
			s.take(ClassTracepoints)
			continue
		}
		start := i * field.ElemSize
		copy(clean.Bytes[start:], value.Bytes[start:start+field.ElemSize])
	}
}

// looksLikePointer catches addresses that a tracepoint declares as long, such as system call arguments.
func (s *scrubber) looksLikePointer(field *tracefmt.Field, number uint64) bool {
	const (
		lowestMapped  = 0x5500_0000_0000 // where 64-bit Linux starts to load position-independent programs
		smallNegative = 1 << 20          // error codes and the like have the top bits of a kernel address
	)
	if field.ElemSize == 4 {
		inKernel := s.kernels.host.arch.IsKernel(number) && number < 1<<32-smallNegative
		return inKernel && strings.Contains(field.Type, "long")
	}
	inUserSpace := number >= lowestMapped && number < 1<<userAddressBits
	inKernel := number>>topByteShift == kernelTopByte && -number > smallNegative
	return inUserSpace || inKernel
}
