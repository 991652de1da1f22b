package unwind

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/internal/text"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

// A cause says why there is no further frame. It is finer than a [session.StackCut], since the remedies differ.
type cause uint8

const (
	none cause = iota
	outermost
	copyEnded
	copyShort // the kernel copied less than there was room for
	otherStack
	noMap
	notCode
	noFile
	noRule
	badRule
	noRegister
	badFrame
	tooDeep
	unknownMachine
)

var stackCuts = [...]session.StackCut{
	copyEnded:      session.CutStackCopy,
	copyShort:      session.CutStackCopy,
	otherStack:     session.CutOtherStack,
	noMap:          session.CutNoMap,
	notCode:        session.CutNoMap,
	noFile:         session.CutNoFile,
	noRule:         session.CutNoRule,
	badRule:        session.CutBadRule,
	noRegister:     session.CutNoRegister,
	badFrame:       session.CutBadFrame,
	tooDeep:        session.CutTooDeep,
	unknownMachine: session.CutArch,
}

// A stop is the end of a stack, with the module of its last frame.
type stop struct {
	cause  cause
	module *module
}

// counts say how the stacks so far have ended.
type counts struct {
	stacks   int64
	cut      map[stop]int64
	copySize uint64 // the largest that was too small
}

// add counts the end of a sample's stack, and returns what the sample says about it.
func (c *counts) add(end stop, s *records.Sample) session.StackCut {
	c.stacks++
	if end.cause == outermost {
		return 0
	}

	if end.cause == copyEnded && uint64(len(s.StackUser.Data)) < s.StackUser.Size {
		end.cause = copyShort
	}
	if end.cause == copyEnded {
		c.copySize = max(c.copySize, s.StackUser.Size)
	}

	// Only these causes are the fault of a module.
	if end.cause != noFile && end.cause != noRule && end.cause != badRule {
		end.module = nil
	}
	if c.cut == nil {
		c.cut = map[stop]int64{}
	}
	c.cut[end]++
	return stackCuts[end.cause]
}

// Summary says in one line how many of the stacks so far stop early, why, and what would help.
// It is empty if none does. It is a message for people, and its wording may change.
func (u *Unwinder) Summary() string {
	c := &u.counts
	if len(c.cut) == 0 {
		return ""
	}

	var total int64
	byCause := map[cause]int64{}
	for end, n := range c.cut {
		total += n
		byCause[end.cause] += n
	}

	var parts []string
	for _, why := range commonestFirst(byCause) {
		parts = append(parts, fmt.Sprintf("%d %s", byCause[why], c.describe(why)))
	}
	line := fmt.Sprintf("%d of %d stacks are cut short: %s", total, c.stacks, strings.Join(parts, "; "))
	return string(text.Escape(nil, line))
}

// commonestFirst returns the keys by their counts, and those of equal counts in their own order.
func commonestFirst[K cmp.Ordered](counts map[K]int64) []K {
	return slices.SortedFunc(maps.Keys(counts), func(a, b K) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
}

// describe continues a sentence that starts with a number of stacks.
func (c *counts) describe(why cause) string {
	switch why {
	case copyEnded:
		return "at the end of the stack copy (" + c.largerCopy() + ")"
	case copyShort:
		return "where the kernel could not read the stack"
	case otherStack:
		return "where the callers are on another stack than the copied one"
	case noMap:
		return "in code that no record maps"
	case notCode:
		return "in memory that is not known to be code"
	case noFile:
		return "for lack of " + c.modules(why) + " (supply the recorded files, as with --symfs)"
	case noRule:
		return "for lack of unwind tables in " + c.modules(why) + " (build with -fasynchronous-unwind-tables)"
	case badRule:
		return "at damaged unwind tables in " + c.modules(why)
	case noRegister:
		return "for lack of a register's value"
	case badFrame:
		return "where the stack does not match the unwind tables"
	case tooDeep:
		return fmt.Sprintf("at the limit of %d frames", maxFrames)
	}
	return "on an architecture other than x86, arm64, riscv64, s390x and ppc64le (record with --call-graph fp)"
}

func (c *counts) largerCopy() string {
	const (
		largest = 65528 // that perf accepts
		factor  = 4
	)

	// The kernel shortens the copy to make the rest of the sample fit into a record.
	const nearlyLargest = 64000
	if c.copySize >= nearlyLargest {
		return "perf has no larger one; record with --call-graph fp"
	}
	return fmt.Sprintf("record with --call-graph dwarf,%d", min(factor*c.copySize, largest))
}

// modules names those in which the most stacks have ended for a cause.
func (c *counts) modules(why cause) string {
	const maxNames = 3

	byName := map[string]int64{}
	for end, n := range c.cut {
		if end.cause != why {
			continue
		}
		name := end.module.name
		if why != noRule && end.module.err != nil {
			name += " [" + end.module.err.Error() + "]"
		}
		byName[name] += n
	}

	names := commonestFirst(byName)
	if len(names) <= maxNames {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNames], ", "), len(names)-maxNames)
}
