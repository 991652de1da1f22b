package records

import (
	"math/bits"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
)

// Counts are counter values (read_format), in one shape whether grouped or
// not. All are running totals. The event's read format selects the fields.
type Counts struct {
	TimeEnabled, TimeRunning uint64
	// Values has one entry without [header.ReadGroup], and otherwise one for each member, leader first.
	Values []Count
}

// A Count is the value of one counter.
type Count struct {
	Value uint64
	ID    uint64 // an id of the counter's event
	Lost  uint64
}

// readSizes returns the bytes that the times take, and those of one Count.
func readSizes(f header.ReadFormat) (times, stride int) {
	return 8 * bits.OnesCount64(uint64(f&(header.ReadTotalTimeEnabled|header.ReadTotalTimeRunning))),
		8 + 8*bits.OnesCount64(uint64(f&(header.ReadID|header.ReadLost)))
}

func (r *Counts) layout(c *codec, f header.ReadFormat) {
	c.Object("read")
	grouped := f&header.ReadGroup != 0
	n := uint64(1)
	if grouped {
		n = c.Count("nr", 8, len(r.Values))
	}
	// A lone counter has its times between its value and its id.
	timesFirst := grouped || !c.Binary()
	if timesFirst {
		r.layoutTimes(c, f)
	}
	_, stride := readSizes(f)
	values := wire.List(&c.Codec, "values", &r.Values, n, stride)
	for i := range values {
		v := &values[i]
		if c.Decoding() {
			*v = Count{}
		}
		c.Item(i)
		c.U64("value", &v.Value)
		if !timesFirst {
			r.layoutTimes(c, f)
		}
		if f&header.ReadID != 0 {
			c.U64("id", &v.ID)
		}
		if f&header.ReadLost != 0 {
			c.U64("lost", &v.Lost)
		}
	}
	c.EndItems(len(values))
	c.EndObject()
}

func (r *Counts) layoutTimes(c *codec, f header.ReadFormat) {
	if c.Decoding() {
		r.TimeEnabled, r.TimeRunning = 0, 0
	}
	if f&header.ReadTotalTimeEnabled != 0 {
		c.U64("time_enabled", &r.TimeEnabled)
	}
	if f&header.ReadTotalTimeRunning != 0 {
		c.U64("time_running", &r.TimeRunning)
	}
}

// A Read holds the totals of a task that exits, for an event with inherit_stat (PERF_RECORD_READ).
type Read struct {
	Misc     Misc
	PID, TID int32
	Counts   Counts
	Extra    []byte
	SampleID SampleID
}

// Type returns [TypeRead].
func (*Read) Type() Type { return TypeRead }

// Decode implements [Body].
func (m *Read) Decode(r *Record) error {
	c := r.decoder(TypeRead, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *Read) layout(c *codec) {
	c.misc(&m.Misc)
	c.task(&m.PID, &m.TID)
	m.Counts.layout(c, c.eventAhead(m.SampleID.Event).readFormat)
	c.extra(&m.Extra)
	c.trailer(&m.SampleID)
}

// eventAhead returns the event of a trailer that the layout has not reached yet.
func (c *codec) eventAhead(event int) *eventLayout {
	if c.Decoding() {
		return c.event
	}
	if c.Parsing() {
		peek := wire.Parser(c.Raw("sample_id"), nil)
		var index uint32
		peek.U32("event", &index)
		event = int(index)
	}
	if event < 0 || event >= len(c.schema.layouts) {
		return &noEvent
	}
	return &c.schema.layouts[event]
}
