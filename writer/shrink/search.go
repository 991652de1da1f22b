package shrink

import (
	"slices"

	"github.com/goperfdata/go-perfdata/features"
)

// reduce goes through all that can be taken away, until a whole round takes nothing.
// One thing may free another: the formats of tracepoints can go only after their events.
func (s *search) reduce() error {
	steps := []func() error{s.removeRecords, s.removeFeatures, s.removeEvents, s.cutStacks}
	for {
		before := s.best
		for _, step := range steps {
			if err := step(); err != nil {
				return err
			}
		}
		if s.best.equal(before) {
			return nil
		}
	}
}

// removeRecords spares a record for as long as another one needs it.
func (s *search) removeRecords() error {
	return removeChunks(s.best.records, func(kept []int) (bool, error) {
		c := s.best
		c.records = s.source.withNeeded(kept)
		if len(c.records) == len(s.best.records) {
			return true, nil // this is the best itself
		}
		return s.try(c)
	})
}

func (s *search) removeFeatures() error {
	var required, optional []features.ID
	for _, id := range s.best.features {
		if s.source.requires(s.best, id) {
			required = append(required, id)
		} else {
			optional = append(optional, id)
		}
	}

	return removeChunks(optional, func(kept []features.ID) (bool, error) {
		c := s.best
		c.features = slices.Concat(required, kept)
		return s.try(c)
	})
}

func (s *search) removeEvents() error {
	// The input's layout describes its events in sections and records that are copied as they are.
	if s.source.container.like != nil {
		return nil
	}

	return removeChunks(s.best.events, func(kept []int) (bool, error) {
		if len(kept) == 0 {
			return false, nil
		}
		c := s.best
		c.events = kept
		return s.try(c)
	})
}

// cutStacks finds the lowest limit that passes for each kind of stack. It tries 0
// first, since most behaviour needs no stack at all, and then bisects.
func (s *search) cutStacks() error {
	for kind := range stackKinds {
		lowest := 0 // all below it have failed
		limit := 0
		for lowest < s.best.depths[kind] {
			c := s.best
			c.depths[kind] = limit
			passed, err := s.try(c)
			if err != nil {
				return err
			}
			if !passed {
				lowest = limit + 1
			}
			limit = (lowest + s.best.depths[kind]) / 2
		}
	}
	return nil
}

// removeChunks offers ever smaller parts of items to try, which reports whether such a part is enough.
//
// It first removes everything, then each half, each quarter and so on down to single items, and goes on
// with what is left whenever that is enough. If k items matter, at most k chunks of each size survive,
// which are 2k of the next. So it takes about 2k log2(n) tries, however far apart those items are.
func removeChunks[T any](items []T, try func(kept []T) (bool, error)) error {
	size := len(items)
	for size > 0 {
		for start := 0; start < len(items); {
			end := min(start+size, len(items))
			kept := slices.Concat(items[:start], items[end:])
			enough, err := try(kept)
			if err != nil {
				return err
			}

			if enough {
				items = kept
			} else {
				start = end
			}
		}

		if size == 1 {
			break
		}
		size = (min(size, len(items)) + 1) / 2
	}
	return nil
}
