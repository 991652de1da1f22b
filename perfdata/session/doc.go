// Package session yields the samples of a recording as a profiler means them.
//
//	s := session.New(f, nil)
//	defer s.Close()
//	for s.Next() {
//		sample := s.Sample()
//		stack = sample.AppendStack(stack[:0])
//		...
//	}
//	err := s.Err()
//
// Samples come in time order, each with its thread's name and the maps of that
// moment. A sample with read values becomes one for each counter that moved,
// with the difference as its period. Deferred user callchains are joined to
// their samples, and Arm SPE trace is decoded and merged in.
//
// Package perfdata/symbolize turns a [Frame] into a function name.
package session
