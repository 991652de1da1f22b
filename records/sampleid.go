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
	c.Limit("sample_id", c.end)
	if c.Fills() {
		*p = SampleID{}
	}
	c.Object("sample_id")
	l := c.selectEvent(&p.Event)
	if l.trailer[fieldTID] != 0 {
		c.task(&p.PID, &p.TID)
	}
	if l.trailer[fieldTime] != 0 {
		c.U64("time", &p.Time)
	}
	switch {
	case l.trailer[fieldID] == 0:
	case l.trailer[fieldIdentifier] == 0:
		c.id(&p.ID, l, c.schema.trailerID)
	default: // IDENTIFIER, which comes later, is the one that counts
		id, at := l.idOr(p.ID), int(l.trailer[fieldIdentifier]-l.trailer[fieldID])
		if left := c.Left(); len(left) >= at+8 {
			id = c.schema.order.Uint64(left[at:])
		}
		c.Echo("second_id", 8, id)
	}
	if l.trailer[fieldStreamID] != 0 {
		c.U64("stream_id", &p.StreamID)
	}
	if l.trailer[fieldCPU] != 0 {
		c.I32("cpu", &p.CPU)
		c.Reserved("res", 4)
	}
	if l.trailer[fieldIdentifier] != 0 {
		c.id(&p.ID, l, c.schema.trailerID)
	}
	c.EndObject()
	c.Pad("junk", 1)
}
