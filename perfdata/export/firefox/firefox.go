package firefox

import (
	"io"

	"github.com/goperfdata/go-perfdata/internal/cancel"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// Write reads a new session to its end, and writes its samples and what happened between them.
// It takes over [session.Session.SideBand]. opts may be nil, and its Threads has no effect.
//
// It is an error if the session's context is done. A damaged recording gives the
// profile of what was readable, so check [session.Session.Err] too.
func Write(w io.Writer, s *session.Session, opts *export.Options) error {
	p, err := collect(s, opts)
	if err != nil {
		return err
	}

	watch := cancel.NewWatch(s.Context(), s.Name())
	if watch.Look() {
		return watch.Err()
	}
	return p.encode(watch.Writer(w))
}
