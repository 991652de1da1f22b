package edit

import "github.com/goperfdata/go-perfdata/perfdata/session"

// A sampleCursor lets a stage look at a session's next sample before it takes it.
type sampleCursor struct {
	session *session.Session
	pending bool // the session's sample has not been taken yet
}

// peek returns the next sample that comes from a SAMPLE record, or nil at the end.
func (s *sampleCursor) peek() *session.Sample {
	for !s.pending {
		if !s.session.Next() {
			return nil
		}
		s.pending = s.session.Sample().SPE == nil
	}
	return s.session.Sample()
}
