package edit

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Report says what an operation did. In plus Added is Out plus Dropped plus Folded.
type Report struct {
	In      int64 `json:"records_in"`
	Out     int64 `json:"records_out"`
	Dropped int64 `json:"records_dropped"`
	Added   int64 `json:"records_added"`
	// Folded counts records of a pipe's metadata that the output has in its own form.
	Folded        int64            `json:"records_folded"`
	DroppedByType map[string]int64 `json:"dropped_by_type"`
	// Notes describe other changes and losses, a sentence each.
	Notes []string `json:"notes"`
}

// String returns the counts on one line.
func (r *Report) String() string {
	text := fmt.Sprintf("%d records in, %d out, %d dropped", r.In, r.Out, r.Dropped)

	var byType []string
	for _, name := range slices.Sorted(maps.Keys(r.DroppedByType)) {
		byType = append(byType, fmt.Sprintf("%d %s", r.DroppedByType[name], name))
	}
	if len(byType) > 0 {
		text += " (" + strings.Join(byType, ", ") + ")"
	}

	if r.Added > 0 {
		text += fmt.Sprintf(", %d added", r.Added)
	}
	if r.Folded > 0 {
		text += fmt.Sprintf(", %d folded into the header", r.Folded)
	}
	return text
}

// checkBalance returns an error unless every record is accounted for.
func (r *Report) checkBalance() error {
	remainder := r.In + r.Added - r.Out - r.Dropped - r.Folded
	if remainder != 0 {
		return fmt.Errorf("internal error: %d records are unaccounted for (%v)", remainder, r)
	}
	return nil
}
