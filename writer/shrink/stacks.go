package shrink

import (
	"slices"

	"github.com/goperfdata/go-perfdata/records"
)

// The kinds of stack, each with a limit of its own.
const (
	chainFrames = iota // frames of a callchain, or of its deferred part
	branchCount        // entries of a branch stack
	stackWords         // words of a copy of the user stack
	stackKinds
)

const (
	wordSize = 8
	// cookieEntries end a callchain whose rest is deferred: a marker and the cookie.
	cookieEntries = 2
)

// depths has a number for each kind of stack.
type depths [stackKinds]int

// raiseTo makes the depths at least those of a record.
func (d *depths) raiseTo(body records.Body) {
	switch b := body.(type) {
	case *records.Sample:
		words := (len(b.StackUser.Data) + wordSize - 1) / wordSize
		d[chainFrames] = max(d[chainFrames], len(b.Callchain))
		d[branchCount] = max(d[branchCount], len(b.BranchStack))
		d[stackWords] = max(d[stackWords], words)
	case *records.CallchainDeferred:
		d[chainFrames] = max(d[chainFrames], len(b.IPs))
	}
}

// cut keeps the innermost part of each stack in a record, and reports whether that changed it.
func (d *depths) cut(body records.Body) (changed bool) {
	switch b := body.(type) {
	case *records.Sample:
		changed = cutChain(&b.Callchain, d[chainFrames])
		if len(b.BranchStack) > d[branchCount] {
			b.BranchStack = b.BranchStack[:d[branchCount]]
			changed = true
		}
		if size := d[stackWords] * wordSize; len(b.StackUser.Data) > size {
			b.StackUser = records.Stack{Data: b.StackUser.Data[:size]}
			changed = true
		}
	case *records.CallchainDeferred:
		changed = cutChain(&b.IPs, d[chainFrames])
	}
	return changed
}

// cutChain keeps so many frames, with the markers before them and the cookie of a deferred part.
func cutChain(chain *records.Callchain, frames int) (changed bool) {
	own := len(*chain)
	if _, deferred := chain.Cookie(); deferred {
		own -= cookieEntries
	}

	end := 0
	for end < own && frames > 0 {
		if records.Context((*chain)[end]) < records.ContextMax {
			frames--
		}
		end++
	}
	*chain = slices.Delete(*chain, end, own)
	return end < own
}
