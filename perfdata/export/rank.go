package export

import (
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// A Ranking has the results of [Profile.Events] and [Profile.Top].
type Ranking struct {
	Events []string
	Rows   []Row
}

// Rank is [Collect] and then [Profile.Top], in less memory. Unwound stacks are deep and seldom
// repeat, so where samples have copies of the stack, it adds them to the rows as it goes.
func Rank(s *session.Session, opts *Options, by Grouping) (Ranking, error) {
	src, err := newSource(s, opts)
	if err != nil {
		return Ranking{}, err
	}

	// Which events the result is about is known only at the end, so each has its own rows until then.
	byEvent := map[int]*topTable{}
	c := newCollector()
	if by != ByProcess && slices.ContainsFunc(s.Events(), copiesStacks) {
		c.spill = func(e *entry) {
			if byEvent[e.event] == nil {
				byEvent[e.event] = newTopTable(by)
			}
			byEvent[e.event].add(e, c.locations)
		}
	}

	p, err := c.collect(src)
	if err != nil {
		return Ranking{}, err
	}

	table := p.topTable(by)
	for event, spilled := range byEvent {
		if slices.Contains(p.series[0].events, event) {
			table.merge(spilled)
		}
	}
	return Ranking{Events: p.Events(), Rows: table.sortedRows()}, nil
}

func copiesStacks(e header.Event) bool { return e.Attr.SampleType&header.SampleStackUser != 0 }

// maxHeldEntries is the number of entries at which a collector spills them, if it can.
const maxHeldEntries = 1 << 13

// spillEntries hands all entries over and forgets them. Their locations must have been named.
func (c *collector) spillEntries() {
	c.tallies.flush()
	for _, e := range c.entries {
		c.sampled[e.event] = true
		c.spill(e)
	}
	clear(c.entriesByStack)
	c.entries = nil
	c.spillNext = false
}
