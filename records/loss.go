package records

// A Lost counts records of any type that a full ring buffer dropped (PERF_RECORD_LOST).
type Lost struct {
	Misc     Misc
	ID, Lost uint64
	Extra    []byte
	SampleID SampleID
}

// Type returns [TypeLost].
func (*Lost) Type() Type { return TypeLost }

// Decode implements [Body].
func (m *Lost) Decode(r *Record) error {
	c := r.decoder(TypeLost, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *Lost) layout(c *codec) {
	c.misc(&m.Misc)
	c.U64("id", &m.ID)
	c.U64("lost", &m.Lost)
	c.extra(&m.Extra)
	c.trailer(&m.SampleID)
}

// A LostSamples counts dropped samples of one event (PERF_RECORD_LOST_SAMPLES).
// The totals that perf appends describe the same drops as [Lost]: do not add the two.
type LostSamples struct {
	Misc     Misc
	Lost     uint64
	Extra    []byte
	SampleID SampleID
}

// Type returns [TypeLostSamples].
func (*LostSamples) Type() Type { return TypeLostSamples }

// Decode implements [Body].
func (m *LostSamples) Decode(r *Record) error {
	c := r.decoder(TypeLostSamples, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *LostSamples) layout(c *codec) {
	c.misc(&m.Misc)
	c.U64("lost", &m.Lost)
	c.extra(&m.Extra)
	c.trailer(&m.SampleID)
}

// A Throttle says that the kernel paused an event that fired too often (PERF_RECORD_THROTTLE).
type Throttle struct {
	Misc               Misc
	Time, ID, StreamID uint64
	Extra              []byte
	SampleID           SampleID
}

// Type returns [TypeThrottle].
func (*Throttle) Type() Type { return TypeThrottle }

// Decode implements [Body].
func (m *Throttle) Decode(r *Record) error {
	c := r.decoder(TypeThrottle, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *Throttle) layout(c *codec) {
	c.misc(&m.Misc)
	c.U64("time", &m.Time)
	c.U64("id", &m.ID)
	c.U64("stream_id", &m.StreamID)
	c.extra(&m.Extra)
	c.trailer(&m.SampleID)
}

// An Unthrottle ends a [Throttle] (PERF_RECORD_UNTHROTTLE).
type Unthrottle Throttle

// Type returns [TypeUnthrottle].
func (*Unthrottle) Type() Type { return TypeUnthrottle }

// Decode implements [Body].
func (m *Unthrottle) Decode(r *Record) error {
	c := r.decoder(TypeUnthrottle, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *Unthrottle) layout(c *codec) { (*Throttle)(m).layout(c) }
