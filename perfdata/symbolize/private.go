package symbolize

import (
	"github.com/goperfdata/go-perfdata/internal/private"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

type privatePart = private.Part[privateSide]

// privateSide has what our own exports need of a symbolizer, and users do not. They reach it with [private.Of].
type privateSide struct{ z *Symbolizer }

// LookupAt is Lookup for work that is spread over goroutines. position, from 1 up, is where the call would
// come if one goroutine made them all. [Symbolizer.Problems] goes by it, and so is the same in every run.
// It may run during [session.Session.Next], as far as the session's ReadAhead allows.
func (p privateSide) LookupAt(f session.Frame, position uint64) []Location {
	return p.z.lookupAt(f, position)
}

// PreloadKernel starts to read the kernel's symbols in the background, for a caller that has seen a kernel
// frame and looks it up later. The kernel takes longer to list them than a small recording takes to read.
func (p privateSide) PreloadKernel() { p.z.preloadKernel() }
