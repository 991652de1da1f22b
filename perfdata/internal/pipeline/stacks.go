package pipeline

import (
	"github.com/goperfdata/go-perfdata/internal/fibhash"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

const (
	shortcutBits = 12
	// maxStackContexts bounds the contexts that a StackText remembers, since each keeps its maps alive.
	maxStackContexts = 1 << 10
	// tagContextShift leaves room in a tag for the low bits of a marker, and for one more.
	tagContextShift = 17
	// tagNotFirst is that bit. It is set for the entries after the first, which are return addresses.
	tagNotFirst = 1
)

// A StackText appends the stacks of samples, for a format in which a frame's text depends on that frame alone.
// It is for one goroutine.
//
// It keeps texts by frame. Making frames of a callchain costs as much as copying their texts, so a shortcut in
// front of that goes by the raw address and a tag. The tag stands for all else that decides an entry's frame:
// the sample's maps and mode, the marker before the entry, and whether the entry is the first after it.
type StackText struct {
	appendFrame func([]byte, session.Frame) []byte

	byFrame   FrameCache[[]byte]
	shortcuts [1 << shortcutBits]struct {
		address, tag uint64
		text         []byte
	}

	contextIDs   map[stackContext]uint64
	contextCount uint64
	last         stackContext
	lastID       uint64 // of last; 0 at first, and in no tag

	frames []session.Frame // of the current sample; empty until a shortcut misses
}

type stackContext struct {
	maps session.Maps
	mode records.Misc
}

// NewStackText returns a StackText that makes the text of a frame with appendFrame.
func NewStackText(appendFrame func([]byte, session.Frame) []byte) *StackText {
	return &StackText{appendFrame: appendFrame, contextIDs: map[stackContext]uint64{}}
}

// Append appends the text of each frame of [session.Sample.AppendStack].
func (t *StackText) Append(b []byte, s *session.Sample) []byte {
	if len(s.Callchain) == 0 {
		return append(b, t.textOf(s.IP())...)
	}

	t.frames = t.frames[:0]
	context := t.contextID(s) << tagContextShift
	tag := context
	count := 0

	// This is the hottest loop of the formats.
	for _, address := range s.Callchain {
		if records.Context(address) >= records.ContextMax {
			tag = context | uint64(uint16(address))<<1
			continue
		}

		slot := &t.shortcuts[fibhash.Slot(address+tag, shortcutBits)]
		if slot.address != address || slot.tag != tag {
			slot.text = append(slot.text[:0], t.textOf(t.frame(s, count))...)
			slot.address = address
			slot.tag = tag
		}
		b = append(b, slot.text...)

		tag |= tagNotFirst
		count++
	}

	if count == 0 {
		return append(b, t.textOf(s.IP())...)
	}
	return b
}

func (t *StackText) frame(s *session.Sample, index int) session.Frame {
	if len(t.frames) == 0 {
		t.frames = s.AppendStack(t.frames)
	}
	return t.frames[index]
}

func (t *StackText) textOf(f session.Frame) []byte {
	text, cached := t.byFrame.Get(f)
	if !cached {
		*text = t.appendFrame((*text)[:0], f)
	}
	return *text
}

// contextID returns a number that no other context has had. One that was forgotten gets a new number.
func (t *StackText) contextID(s *session.Sample) uint64 {
	context := stackContext{maps: s.Maps, mode: s.Record.Misc.Mode()}
	if t.lastID != 0 && context == t.last {
		return t.lastID
	}

	id, ok := t.contextIDs[context]
	if !ok {
		if len(t.contextIDs) == maxStackContexts {
			clear(t.contextIDs)
		}
		t.contextCount++
		id = t.contextCount
		t.contextIDs[context] = id
	}

	t.last = context
	t.lastID = id
	return id
}
