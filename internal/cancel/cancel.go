// Package cancel lets long loops, and reads that may block, stop when a context is done.
package cancel

import (
	"context"
	"fmt"
)

// Err returns nil until ctx is done, and then its error under the name of an input, which may be "".
func Err(ctx context.Context, name string) error {
	err := ctx.Err()
	if err == nil || name == "" {
		return err
	}
	return fmt.Errorf("%s: %w", name, err)
}

// stepsPerLook is how many calls of [Watch.Step] share one look at the context.
const stepsPerLook = 256

// A Watch looks at a context for a loop whose steps are too short to look at each.
// Once it has seen that the context is done, it says so at every step. It is for one goroutine.
type Watch struct {
	stepsLeft int // until the next look
	ctx       context.Context
	name      string
	err       error
}

// NewWatch returns a watch whose first step looks at ctx. name stands for the input in its error.
func NewWatch(ctx context.Context, name string) Watch { return Watch{ctx: ctx, name: name} }

// Step counts one step, and reports whether the work must stop. It is small enough to be inlined.
func (w *Watch) Step() bool {
	w.stepsLeft--
	return w.stepsLeft < 0 && w.Look()
}

// Look reports whether the work must stop, without waiting for further steps.
func (w *Watch) Look() bool {
	if w.err == nil {
		w.err = Err(w.ctx, w.name)
	}
	if w.err != nil {
		w.stepsLeft = 0
		return true
	}
	w.stepsLeft = stepsPerLook
	return false
}

// Err returns why the work must stop, or nil if no look has found that it must.
func (w *Watch) Err() error { return w.err }
