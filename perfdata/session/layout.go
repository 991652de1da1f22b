package session

import "github.com/goperfdata/go-perfdata/perfdata"

// Layout says how the recording is stored, as [perfdata.Reader.Layout] does.
func (s *Session) Layout() (*perfdata.Layout, error) { return s.reader.Layout() }
