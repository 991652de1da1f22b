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

// The lines below exist only as text, so each layout here either prints or parses.

// choice is one of several words, the first if it is missing.
func choice[T ~uint8](c *wire.Codec, key string, p *T, words ...string) {
	word := words[*p]
	c.Label(key, &word)
	i := slices.Index(words, strings.ToLower(word))
	if i < 0 && word != "" {
		c.Invalid(key, fmt.Sprintf("%q is none of %s", word, strings.Join(words, ", ")))
	}
	*p = T(max(i, 0))
}

// A start is the first line.
type start struct {
	version uint32
	order   header.ByteOrder
	pipe    uint8
}

func (s *start) layout(c *wire.Codec) {
	if c.U32("perfdata", &s.version); s.version != version {
		c.Invalid("perfdata", fmt.Sprintf("this program reads version %d, not %d", version, s.version))
	}
	choice(c, "byte_order", &s.order, "little", "big")
	choice(c, "mode", &s.pipe, "file", "pipe")
}

func eventLayout(c *wire.Codec, e *header.Event) {
	c.Label("event", &e.Name)
	wire.Attr(c, &e.Attr, 0)
	c.U64s("ids", &e.IDs, 0)
	c.OmitZeros()
	group := int32(e.Group)
	c.I32("group", &group)
	if e.Group = int(group); e.GroupName != "" || c.Parsing() {
		c.Label("group_name", &e.GroupName)
	}
	c.Variant("pointer_auth", &e.PointerAuth, false)
}

// arrangement is the line that makes the output byte-exact.
func arrangement(c *wire.Codec, l *perfdata.Layout) {
	c.Object("layout")
	c.OmitZeros()
	h := &l.Header
	if c.U64("header_size", &h.Size); !slices.Contains([]uint64{header.PipeSize, header.NoFeatures, header.FileSize}, h.Size) {
		c.Invalid("layout.header_size", "is none of 16, 72 and 104")
	}
	c.Variant("version1", &h.Version1, false)
	c.Variant("words32", &h.Words32, false)
	c.U64("attr_size", &h.AttrSize)
	c.U64("data_size", &h.Data.Size)
	count := func(key string, p *int) {
		n := uint32(*p)
		if c.U32(key, &n); n >= 1<<24 {
			c.Invalid("layout."+key, "is too large")
		}
		*p = int(n)
	}
	if count("inline_events", &l.InlineEvents); c.Has("inline_ids") || l.InlineEvents > 0 || slices.Max(append([]int{0}, l.InlineIDs...)) > 0 {
		wire.Repeated(c, "inline_ids", &l.InlineIDs, func(n *int) { count("count", n) })
	}
	wire.Repeated(c, "parts", &l.Parts, func(p *perfdata.Part) {
		choice(c, "part", &p.Kind, "gap", "attrs", "ids", "event_types", "data", "feature")
		count("index", &p.Index)
		c.Rest("bytes", &p.Bytes)
		if c.Variant("loose", &p.Loose, false) {
			c.U64("offset", &p.Section.Offset)
		}
	})
	c.EndObject()
}

func appendLine(dst []byte, layout func(*wire.Codec)) []byte {
	c := wire.Printer(append(dst, '{'), wire.Lossless, nil)
	layout(&c)
	return append(c.Output(), "}\n"...)
}
