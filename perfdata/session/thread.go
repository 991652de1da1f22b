package session

// A Thread is what the records so far say about a thread of the recorded machine.
type Thread struct {
	PID, TID int32 // PID is -1 if no record has tied the thread to its process
	// Comm is the name of the thread, or a colon and the TID if no record gave one.
	Comm string
	Maps Maps
}

// Thread returns the thread with an id, and false if no record so far has mentioned it.
// One that has exited stays until its id is reused. The threads of guests are not found.
func (s *Session) Thread(tid int32) (Thread, bool) {
	t, ok := s.replay.Thread(tid)
	return Thread{PID: t.PID, TID: t.TID, Comm: t.Comm, Maps: Maps{replayed: t.Maps}}, ok
}
