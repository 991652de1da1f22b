package export

import (
	"slices"

	"github.com/goperfdata/go-perfdata/internal/ordered"
	"github.com/goperfdata/go-perfdata/perfdata/internal/pipeline"
)

// locationsPerBatch is how many locations a core takes at a time.
const locationsPerBatch = 128

// A locationBatch is some locations that wait for their names.
type locationBatch struct {
	number    int
	locations []*location
}

// nameAll looks up locations on all cores. The kernel's come last, since its symbols may still be loading.
func (s *source) nameAll(locations []location) {
	if s.opts.Symbolizer == nil || s.namingErr != nil {
		return
	}

	work := ordered.New(s.newLocationNamer, func(*locationBatch) error { return s.cancelled() })
	defer work.Close()

	queue := make([]*location, 0, len(locations))
	for _, inKernel := range []bool{false, true} {
		for i := range locations {
			if l := &locations[i]; l.Kernel() == inKernel {
				queue = append(queue, l)
			}
		}
	}

	for some := range slices.Chunk(queue, locationsPerBatch) {
		*work.Batch() = locationBatch{number: s.namedBatches, locations: some}
		s.namedBatches++
		work.Submit()
	}
	work.Flush()
	s.namingErr = work.Err()
}

func (s *source) newLocationNamer() func(*locationBatch) {
	names := pipeline.NewNames(s.Context(), s.opts.Symbolizer)
	return func(b *locationBatch) {
		names.StartBatch(b.number)
		for _, l := range b.locations {
			l.lines = names.Lookup(l.Frame)
		}
	}
}
