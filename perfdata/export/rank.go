package export

import (
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// A Ranking is the table that perfdump top shows.
type Ranking struct {
	Events []string // as from [Profile.Events]; the rows are about the first
	Rows   []Row    // as from [Profile.Top], the hottest first
}

// Rank reads the rest of a session, and adds its samples up by a grouping. opts may be nil.
//
// The result is that of [Collect] and then [Profile.Top], in less memory: unwound stacks are
// deep and seldom repeat, and Rank does not keep them.
// With [ByCPU] and [ByDataSource], it is an error if there are samples and none has that field.
func Rank(s *session.Session, opts *Options, by Grouping) (Ranking, error) {
	// Stacks that the kernel has made repeat so often that adding them up first is faster.
	hasDeepStacks := !by.isTask() && slices.ContainsFunc(s.Events(), copiesStacks)
	if !hasDeepStacks && !by.isSampleField() {
		p, err := Collect(s, opts)
		if err != nil {
			return Ranking{}, err
		}
		return Ranking{Events: p.Events(), Rows: p.Top(by)}, nil
	}

	src, err := newSource(s, opts)
	if err != nil {
		return Ranking{}, err
	}
	if by.isSampleField() {
		return rankByField(src, by)
	}

	r := newRanker(by)
	r.run(src)
	if err := src.cancelled(); err != nil {
		return Ranking{}, err
	}
	return r.ranking(src), nil
}

func copiesStacks(e header.Event) bool { return e.Attr.SampleType&header.SampleStackUser != 0 }
