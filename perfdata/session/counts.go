package session

// SampleCount returns how many samples of an event, an index into [Session.Events], Next has delivered so far.
func (s *Session) SampleCount(event int) int64 {
	if event < 0 || event >= len(s.counts) {
		return 0
	}
	return s.counts[event]
}

// countSample counts the current sample. It is small enough to be inlined.
func (s *Session) countSample() {
	event := s.sample.Event
	for event >= len(s.counts) {
		s.counts = append(s.counts, 0)
	}
	s.counts[event]++
}
