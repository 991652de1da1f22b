package export

import (
	"slices"
	"testing"
)

func TestPlacesWithTheSameRowsShareTheirLinks(t *testing.T) {
	table := newPlaceTable()
	lists := [][]int{{0}, {1, 0}, {2, 1, 0}, {0, 1}, {1, 0}, {1, 1, 0}}
	for _, want := range lists {
		var got []int
		for link := table.listOf(want); link != 0; link = table.links[link].outer {
			got = append(got, int(table.links[link].row))
		}
		if !slices.Equal(got, want) {
			t.Errorf("got the rows %v, want %v", got, want)
		}
	}

	// The distinct tails are 0, 1, 1-0, 0-1, 2-1-0 and 1-1-0.
	if used := len(table.links) - 1; used != 6 {
		t.Errorf("%d links, want 6", used)
	}
}
