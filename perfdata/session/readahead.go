package session

// ReadAhead is for a caller that reads on while other goroutines name the frames of earlier samples.
//
// [Session.Next] calls settle before it changes what those may read: the fields of an [Object], and the
// results of Events, Kernel, Kallsyms and Owner. settle returns when they have finished. Each frame then
// gets the name that it would have got before the next sample was read. nil ends the calls.
//
// ReadAhead reports false, and does nothing, if each sample should be dealt with before the next is read.
// That is so for a live stream, and with an [Options.Record] that lacks RecordAhead.
func (s *Session) ReadAhead(settle func()) bool {
	inStep := s.opts.Record != nil && !s.opts.RecordAhead
	if inStep || s.reader.Live() {
		return false
	}

	s.settle = settle
	s.replay.SettleWith(settle)
	return true
}
