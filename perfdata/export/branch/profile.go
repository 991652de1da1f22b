package branch

import (
	"fmt"
	"strings"
)

// A Profile has the branches and ranges of one binary. [Collect] makes it.
// It never changes, and is safe for concurrent use.
type Profile struct {
	tally     *tally
	totals    totals
	byName    bool   // no build id confirms that the binary is the recorded one
	codeStart uint64 // the virtual address of the first executable segment
	fileStart uint64 // that of the first segment of any kind
	plt       span   // the section .plt, if there is one
}

// Summary says how many branches and ranges the profile has, and how many of the recording
// were left out and why. Each is a message for people, and its wording may change.
func (p *Profile) Summary() []string {
	t := p.tally
	var branches, ranges uint64
	for key, c := range t.traces {
		branches += c.taken
		if key.end != outside {
			ranges += c.taken
		}
	}
	rangesElsewhere := p.totals.ranges - ranges - t.leaving - t.backward - t.filtered

	lines := []string{
		describe("branches", branches, []omission{
			{count: p.totals.branches - branches, why: "outside the binary"},
			{count: p.totals.notTaken, why: "not taken"},
		}),
		describe("ranges", ranges, []omission{
			{count: rangesElsewhere, why: "outside the binary"},
			{count: t.leaving, why: "that leave the binary without a branch"},
			{count: t.backward, why: "that run backward"},
			{count: t.filtered, why: "of an event that records only some kinds of branch (record with -j any,u)"},
		}),
	}

	if p.totals.callStacks > 0 {
		lines = append(lines, fmt.Sprintf("samples left out, as their branch stacks are call stacks: %d", p.totals.callStacks))
	}
	if t.notCode > 0 {
		lines = append(lines, fmt.Sprintf("addresses taken as outside, as the binary has no code there: %d", t.notCode))
	}
	if p.byName {
		lines = append(lines, "the binary was matched by its name, not by a build id; it must be the build that ran")
	}
	return lines
}

// An omission is a number of branches or ranges that were left out for one reason.
type omission struct {
	count uint64
	why   string
}

func describe(what string, kept uint64, omissions []omission) string {
	var reasons []string
	for _, o := range omissions {
		if o.count > 0 {
			reasons = append(reasons, fmt.Sprintf("%d %s", o.count, o.why))
		}
	}

	if len(reasons) == 0 {
		return fmt.Sprintf("%s: %d counted, none left out", what, kept)
	}
	return fmt.Sprintf("%s: %d counted; left out %s", what, kept, strings.Join(reasons, ", "))
}
