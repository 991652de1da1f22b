package export

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// A Change has the shares of one function, process or library in two profiles.
type Change struct {
	Event string `json:"-"` // what the shares are of, by its name in the first profile
	Name  string `json:"name"`
	DSO   string `json:"dso"` // the file of a function
	// Before and After are its [Row.SelfShare] in each profile, from 0 to 1.
	Before float64 `json:"before"`
	After  float64 `json:"after"`
	// Significant says that the change exceeds sampling noise. If sampling is all that differs
	// between two profiles, the chance that any of their changes is significant is at most about 1%.
	Significant bool `json:"significant"`
}

// Compare returns a change for each row of [Profile.Top] that has samples of its own in either profile, the
// largest change first. It matches events, functions and files as [Merge] does, and threads and processes by name.
//
// It compares the first event of before that after has too. The result is empty if there is no such event,
// if a profile is nil or has no samples, and for [ByCPU] and [ByDataSource].
func Compare(before, after *Profile, by Grouping) []Change {
	if before == nil || after == nil {
		return nil
	}

	beforeSeries, afterSeries, ok := firstCommonSeries(before, after)
	if !ok || by.isSampleField() {
		return nil
	}

	common := withCommonNames(before, after)
	table := newTopTable(by)
	a := common[0].selfWeights(table, beforeSeries)
	b := common[1].selfWeights(table, afterSeries)
	if a.all.period == 0 || b.all.period == 0 {
		return nil
	}

	var sampledRows []int
	for i := range table.rows {
		if a.rows[i].period > 0 || b.rows[i].period > 0 {
			sampledRows = append(sampledRows, i)
		}
	}

	changes := make([]Change, len(sampledRows))
	for i, row := range sampledRows {
		was := portion{part: a.rows[row], whole: a.all}
		is := portion{part: b.rows[row], whole: b.all}
		changes[i] = Change{
			Event:       before.series[beforeSeries].name,
			Name:        table.rows[row].Name,
			DSO:         table.rows[row].DSO,
			Before:      was.share(),
			After:       is.share(),
			Significant: exceedsNoise(was, is, len(sampledRows)),
		}
	}
	slices.SortFunc(changes, largestChangeFirst)
	return changes
}

// firstCommonSeries returns the first series of a that b has too, and its index in b.
func firstCommonSeries(a, b *Profile) (inA, inB int, ok bool) {
	kindsOfB := b.eventKinds()
	for i, kind := range a.eventKinds() {
		if j := slices.Index(kindsOfB, kind); j >= 0 {
			return i, j, true
		}
	}
	return 0, 0, false
}

// rowWeights has the samples of one series, by the row that is innermost in them.
type rowWeights struct {
	rows map[int]weight
	all  weight
}

// selfWeights adds up a series. The table only numbers the rows, so that two profiles can share it.
func (p *Profile) selfWeights(table *topTable, series int) rowWeights {
	table.locationRows = nil // they were those of another profile

	weights := rowWeights{rows: map[int]weight{}}
	for _, e := range p.entries {
		if e.series != series {
			continue
		}
		row := table.rowsOfEntry(e, p.locations)[0]
		weights.rows[row] = weights.rows[row].plus(e)
		weights.all = weights.all.plus(e)
	}
	return weights
}

// largestChangeFirst puts a rise before a fall of the same size.
func largestChangeFirst(a, b Change) int {
	// Sizes are rounded, so that an error in the last bit does not decide.
	const steps = 1e12
	riseA := math.Round(steps * (a.After - a.Before))
	riseB := math.Round(steps * (b.After - b.Before))

	return cmp.Or(
		cmp.Compare(math.Abs(riseB), math.Abs(riseA)),
		cmp.Compare(riseB, riseA),
		cmp.Compare(b.After, a.After),
		strings.Compare(a.Name, b.Name),
		strings.Compare(a.DSO, b.DSO),
	)
}
