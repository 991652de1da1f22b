package records

// A SampleID is the trailer of a kernel record other than a sample (sample_id).
// It is there if the event has [header.FlagSampleIDAll], with the fields that
// the event's sample type selects. The others are zero.
type SampleID struct {
	// Event is the index of the record's event. It is 0 for a record that perf
	// synthesized and for an id that no event has.
	Event    int
	PID, TID int32
	Time     uint64
	ID       uint64 // ID and IDENTIFIER; if it is 0, the encoder picks one of Event's
	StreamID uint64
	CPU      int32
}

// trailer ends a kernel record.
func (c *codec) trailer(p *SampleID) {
	// So far the input has ended with the body.
	c.Limit("sample_id", c.end)
	if c.Fills() {
		*p = SampleID{}
	}

	c.Object("sample_id")
	l := c.selectEvent(&p.Event)
	if l.trailerHas(fieldTID) {
		c.task(&p.PID, &p.TID)
	}
	if l.trailerHas(fieldTime) {
		c.U64("time", &p.Time)
	}
	if l.trailerHas(fieldID) {
		c.trailerID(&p.ID, l)
	}
	if l.trailerHas(fieldStreamID) {
		c.U64("stream_id", &p.StreamID)
	}
	if l.trailerHas(fieldCPU) {
		c.I32("cpu", &p.CPU)
		c.Reserved("res", 4)
	}
	if l.trailerHas(fieldIdentifier) {
		c.id(&p.ID, l, c.schema.trailerID)
	}
	c.EndObject()

	// Some kernels overstate the size of a record; see overstatedBodyEnd.
	c.Pad("junk", 1)
}

// trailerID runs the ID field of a trailer. If IDENTIFIER is there too, that one counts and ID only repeats it.
func (c *codec) trailerID(p *uint64, l *eventLayout) {
	if !l.trailerHas(fieldIdentifier) {
		c.id(p, l, c.schema.trailerID)
		return
	}

	// IDENTIFIER comes later, so the decoder looks ahead.
	identifier := l.idOr(*p)
	distance := int(l.trailer[fieldIdentifier] - l.trailer[fieldID])
	if left := c.Left(); len(left) >= distance+wordSize {
		identifier = c.schema.order.Uint64(left[distance:])
	}
	c.Echo("second_id", wordSize, identifier)
}
