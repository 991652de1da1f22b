package records

// DecodeByLayout is Sample.Decode without the tuned decoder.
func (s *Sample) DecodeByLayout(r *Record) error { return s.decodeByLayout(r) }
