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
func readSizes(format header.ReadFormat) (timesSize, countSize int) {
	times := format & (header.ReadTotalTimeEnabled | header.ReadTotalTimeRunning)
	timesSize = wordSize * bits.OnesCount64(uint64(times))

	besideValue := format & (header.ReadID | header.ReadLost)
	countSize = wordSize + wordSize*bits.OnesCount64(uint64(besideValue))
	return timesSize, countSize
}

// layout runs both shapes of read_format. A group is the number of its members, the times, and then each
// member. A lone counter has its times between its value and its id. Text always has the shape of a group.
func (r *Counts) layout(c *codec, format header.ReadFormat) {
	c.Object("read")

	grouped := format&header.ReadGroup != 0
	members := uint64(1)
	if grouped {
		members = c.Count("nr", wordSize, len(r.Values))
	}
	timesFirst := grouped || !c.Binary()
	if timesFirst {
		r.layoutTimes(c, format)
	}

	_, countSize := readSizes(format)
	values := wire.List(&c.Codec, "values", &r.Values, members, countSize)
	for i := range values {
		count := &values[i]
		if c.Decoding() {
			*count = Count{}
		}

		c.Item(i)
		c.U64("value", &count.Value)
		if !timesFirst {
			r.layoutTimes(c, format)
		}
		if format&header.ReadID != 0 {
			c.U64("id", &count.ID)
		}
		if format&header.ReadLost != 0 {
			c.U64("lost", &count.Lost)
		}
	}
	c.EndItems(len(values))

	c.EndObject()
}

func (r *Counts) layoutTimes(c *codec, format header.ReadFormat) {
	if c.Decoding() {
		r.TimeEnabled = 0
		r.TimeRunning = 0
	}
	if format&header.ReadTotalTimeEnabled != 0 {
		c.U64("time_enabled", &r.TimeEnabled)
	}
	if format&header.ReadTotalTimeRunning != 0 {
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
// event is the index in the struct, which only the modes that do not fill it can trust.
func (c *codec) eventAhead(event int) *eventLayout {
	if c.Decoding() {
		return c.event
	}

	if c.Parsing() {
		// Mistakes in the trailer are reported when the layout gets there.
		trailer := wire.Parser(c.Raw("sample_id"), nil)
		var index uint32
		trailer.U32("event", &index)
		event = int(index)
	}

	l, _ := c.schema.layoutOf(event)
	return l
}
