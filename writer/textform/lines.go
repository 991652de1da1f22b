package textform

import (
	"fmt"
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
	"github.com/goperfdata/go-perfdata/perfdata"
)

// version is that of the text form. Assemble must go on reading every earlier one.
const version = 1

// Each function below describes a line once, for both directions: its Codec
// either prints the values or parses into them. These lines have no binary form.

// appendLine prints one line.
func appendLine(dst []byte, describe func(*wire.Codec)) []byte {
	c := wire.Printer(append(dst, '{'), wire.Lossless, nil)
	describe(&c)
	return append(c.Output(), "}\n"...)
}

// choice describes a value that is written as words[value]. A missing key means the first word.
func choice[T ~uint8](c *wire.Codec, key string, value *T, words ...string) {
	word := words[*value]
	c.Label(key, &word)

	*value = 0
	if i := slices.Index(words, strings.ToLower(word)); i >= 0 {
		*value = T(i)
	} else if word != "" {
		c.Invalid(key, fmt.Sprintf("%q is none of %s", word, strings.Join(words, ", ")))
	}
}

// A mode is the container that the first line asks for.
type mode uint8

const (
	fileMode mode = iota
	pipeMode
)

// A startLine is the first line.
type startLine struct {
	version uint32
	order   header.ByteOrder
	mode    mode
}

func (s *startLine) layout(c *wire.Codec) {
	c.U32("perfdata", &s.version)
	if s.version != version {
		c.Invalid("perfdata", fmt.Sprintf("this program reads version %d, not %d", version, s.version))
	}
	choice(c, "byte_order", &s.order, "little", "big")
	choice(c, "mode", &s.mode, "file", "pipe")
}

// eventLine describes the line of an event.
func eventLine(c *wire.Codec, e *header.Event) {
	c.Label("event", &e.Name)
	wire.Attr(c, &e.Attr, 0)
	c.U64s("ids", &e.IDs, 0)

	c.OmitZeros()
	group := int32(e.Group)
	c.I32("group", &group)
	e.Group = int(group)
	if e.GroupName != "" || c.Parsing() {
		c.Label("group_name", &e.GroupName)
	}
	c.Variant("pointer_auth", &e.PointerAuth, false)
}

// headerSizes are those of a pipe, of a file without a feature bitmap, and of any other file.
var headerSizes = []uint64{header.PipeSize, header.NoFeatures, header.FileSize}

// layoutLine describes the line that makes the output byte-exact.
func layoutLine(c *wire.Codec, l *perfdata.Layout) {
	c.Object("layout")
	c.OmitZeros()

	h := &l.Header
	c.U64("header_size", &h.Size)
	if !slices.Contains(headerSizes, h.Size) {
		c.Invalid("layout.header_size", "is none of 16, 72 and 104")
	}
	c.Variant("version1", &h.Version1, false)
	c.Variant("words32", &h.Words32, false)
	c.U64("attr_size", &h.AttrSize)
	c.U64("data_size", &h.Data.Size)

	layoutCount(c, "inline_events", &l.InlineEvents)
	anyInline := l.InlineEvents > 0 || slices.ContainsFunc(l.InlineIDs, func(n int) bool { return n > 0 })
	if anyInline || c.Has("inline_ids") {
		wire.Repeated(c, "inline_ids", &l.InlineIDs, func(n *int) { layoutCount(c, "count", n) })
	}

	wire.Repeated(c, "parts", &l.Parts, func(p *perfdata.Part) { layoutPart(c, p) })
	c.EndObject()
}

// layoutPart describes one section of a file, or a gap.
func layoutPart(c *wire.Codec, p *perfdata.Part) {
	choice(c, "part", &p.Kind, "gap", "attrs", "ids", "event_types", "data", "feature")
	layoutCount(c, "index", &p.Index)
	c.Rest("bytes", &p.Bytes)
	if c.Variant("loose", &p.Loose, false) {
		c.U64("offset", &p.Section.Offset)
	}
}

// countLimit keeps a count in the layout line, and a sum of two, inside an int of 32 bits.
const countLimit = 1 << 24

// layoutCount describes a count or an index.
func layoutCount(c *wire.Codec, key string, count *int) {
	n := uint32(*count)
	c.U32(key, &n)
	if n >= countLimit {
		c.Invalid("layout."+key, "is too large")
	}
	*count = int(n)
}
