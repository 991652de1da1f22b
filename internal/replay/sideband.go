package replay

import "github.com/goperfdata/go-perfdata/records"

// ShowSideBand sets the callback that session.Session.SideBand describes.
func (r *Replayer) ShowSideBand(show func(*records.Record, records.Body)) { r.perf.sideBand = show }
