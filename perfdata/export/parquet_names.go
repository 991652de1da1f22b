package export

import (
	"encoding/binary"
	"slices"

	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/perfdata/internal/pipeline"
	"github.com/goperfdata/go-perfdata/perfdata/internal/timeline"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

const (
	// frameIDSize is how many bytes the index of a named frame takes in a batch.
	frameIDSize = 4
	// maxNamedFrames is how many frames a core names before it starts over, which bounds its memory.
	maxNamedFrames = 64 << 10
)

// A namedFrame is a frame with its names. The samples that have the frame share it, as a rule.
type namedFrame struct {
	address     uint64
	symbol, dso string

	// The table notes here where the three are in the dictionaries of the stack's columns. That saves it
	// three lookups for nearly every frame. The core that made the frame does not look at it again.
	group                               int // the row group for which the indexes hold; 0 is none
	addressIndex, symbolIndex, dsoIndex int32
}

// A namedField is a field of a tracepoint, as text.
type namedField struct{ name, value string }

// A rowNamer names the frames and fields of batches. Each core has its own.
type rowNamer struct {
	names  *pipeline.Names
	frames []*namedFrame       // only ever appended to, since batches share it
	stacks *pipeline.StackText // its text for a frame is the index in frames

	// Buffers.
	record records.Sample
	sample session.Sample
	values []tracefmt.Value
}

func (n *rowNamer) name(b *rowBatch) {
	n.names.StartBatch(b.number)
	if n.stacks == nil || len(n.frames) >= maxNamedFrames {
		n.frames = nil
		n.stacks = pipeline.NewStackText(n.appendFrameID)
	}

	named := b.named[:0]
	frameIDs := b.frameIDs[:0]
	fields := b.fields[:0]

	sample := &n.sample
	sample.Record = &n.record
	wordsStart := 0
	rawStart := 0
	for i := range b.unnamed {
		row := &b.unnamed[i]
		sample.Maps = row.maps
		sample.Record.Misc = row.mode
		sample.Record.IP = row.ip

		// Without a callchain, the stack is the frame of the ip.
		sample.Callchain = nil
		frameIDs = n.stacks.Append(frameIDs, sample)
		sample.Callchain = b.words[wordsStart:row.wordsEnd]
		frameIDs = n.stacks.Append(frameIDs, sample)

		if row.format != nil {
			fields = n.appendFields(fields, row.format, b.raw[rawStart:row.rawEnd])
		}
		named = append(named, namedRow{frameIDsEnd: len(frameIDs), fieldsEnd: len(fields)})
		wordsStart = row.wordsEnd
		rawStart = row.rawEnd
	}

	b.named = named
	b.frameIDs = frameIDs
	b.frames = n.frames
	b.fields = fields
}

func (n *rowNamer) appendFrameID(b []byte, f session.Frame) []byte {
	id := len(n.frames)
	n.frames = append(n.frames, &namedFrame{
		address: f.Address,
		symbol:  utf8Only(symbolName(n.names.Lookup(f))),
		dso:     utf8Only(dsoName(f)),
	})
	return binary.LittleEndian.AppendUint32(b, uint32(id))
}

// appendFields appends the fields of a tracepoint's sample.
// Readers refuse a map that has a key twice, so the last field of a name counts.
func (n *rowNamer) appendFields(fields []namedField, format *tracefmt.Format, raw []byte) []namedField {
	start := len(fields)
	n.values = timeline.AppendFields(n.values[:0], format, raw)

	for _, value := range n.values {
		field := namedField{name: utf8Only(value.Field.Name), value: utf8Only(value.String())}
		earlier := slices.IndexFunc(fields[start:], func(f namedField) bool { return f.name == field.name })
		if earlier >= 0 {
			fields[start+earlier] = field
		} else {
			fields = append(fields, field)
		}
	}
	return fields
}
