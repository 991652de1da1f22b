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
// With [ByCPU] and [ByDataSource], it is an error if there are samples and none has that field.
func Rank(s *session.Session, opts *Options, by Grouping) (Ranking, error) {
	if by.isSampleField() {
		src, err := newSource(s, opts)
		if err != nil {
			return Ranking{}, err
		}
		return rankByField(src, by)
	}

	if by.isTask() || !slices.ContainsFunc(s.Events(), copiesStacks) {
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
	r := newRanker(by)
	r.run(src)
	if err := src.cancelled(); err != nil {
		return Ranking{}, err
	}
	return r.ranking(src), nil
}

func copiesStacks(e header.Event) bool { return e.Attr.SampleType&header.SampleStackUser != 0 }
