package shrink

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/internal/atomicfile"
	"github.com/goperfdata/go-perfdata/internal/cancel"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

// errInvalid says that a candidate would be no valid recording, so that it is not tested.
var errInvalid = errors.New("the candidate is not valid")

// A candidate says which parts of the input to keep. Its slices are shared, and never changed.
type candidate struct {
	records  []int // their numbers, in order
	features []features.ID
	events   []int // their indexes, in order
	depths   depths
}

// equal compares a candidate with one that it was cut from.
func (c candidate) equal(earlier candidate) bool {
	return c.size(0) == earlier.size(0) && c.depths == earlier.depths
}

func (c candidate) size(bytes int64) Size {
	return Size{Records: len(c.records), Features: len(c.features), Events: len(c.events), Bytes: bytes}
}

func (s *source) metaOf(c candidate) perfdata.Meta {
	meta := s.meta.Clone()
	for _, section := range s.meta.Features.Sections() {
		if !isDerived(section.ID) && !slices.Contains(c.features, section.ID) {
			meta.Features.Delete(section.ID)
		}
	}

	all := meta.Events
	meta.Events = nil
	for _, event := range c.events {
		meta.Events = append(meta.Events, all[event])
	}
	return meta
}

// write makes the recording that a candidate stands for. It gives the same bytes each time.
func (s *source) write(ctx context.Context, c candidate, out edit.Output) error {
	if s.container.compression != records.TypeCompressed2 {
		return s.writeRecords(ctx, c, out)
	}

	dir, err := atomicfile.NewScratchDir(s.file.Options().TempDir, "perfdata-")
	if err != nil {
		return err
	}
	defer atomicfile.RemoveScratchDir(dir)

	path := filepath.Join(dir, "compressed.data")
	if err := s.writeRecords(ctx, c, edit.Output{Path: path}); err != nil {
		return err
	}
	f, err := s.open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return copyAsCompressed2(f, out)
}

func (s *source) writeRecords(ctx context.Context, c candidate, out edit.Output) error {
	opts := s.container.options()
	opts.TempDir = s.file.Options().TempDir
	w, err := out.Create(s.metaOf(c), opts)
	if err != nil {
		return err
	}
	defer w.Abort()

	cutter := cutter{source: s, candidate: c, writer: w}
	copiesFixed := s.container.like != nil
	remaining := c.records
	number := 0

	watch := cancel.NewWatch(ctx, "")
	r := s.file.Records(s.container.order)
	defer r.Close()
	for (copiesFixed || len(remaining) > 0) && r.Next() {
		if watch.Step() {
			return watch.Err()
		}
		rec := r.Record()

		keep := copiesFixed
		if !s.isFixed(rec.Type()) {
			keep = len(remaining) > 0 && remaining[0] == number
			if keep {
				remaining = remaining[1:]
			}
			number++
		}
		if !keep {
			continue
		}
		if err := cutter.write(rec); err != nil {
			return err
		}
	}
	if err := r.Err(); err != nil {
		return err
	}
	return w.Close()
}

// A cutter writes the records of one candidate, without the events and frames that it lacks.
type cutter struct {
	source    *source
	candidate candidate
	writer    *writer.Writer
	decoder   records.Decoder
}

// write keeps the bytes of a record unless its content must change.
func (c *cutter) write(rec *records.Record) error {
	lacksEvents := len(c.candidate.events) < len(c.source.meta.Events)
	if !lacksEvents && c.candidate.depths == c.source.depths {
		return c.writer.Copy(rec)
	}

	body, err := c.decoder.Decode(rec)
	if err != nil {
		return err
	}
	changed := c.candidate.depths.cut(body)
	if lacksEvents {
		if c.isOfRemovedEvent(rec, body) {
			return nil
		}
		if c.renumber(rec, body) {
			changed = true
		}
	}

	if changed {
		return c.writer.Patch(rec, body)
	}
	// A record of an unknown type cannot be given the trailer of another event.
	if rec.Type().Kernel() && !c.writer.Schema().Fits(rec) {
		return errInvalid
	}
	return c.writer.Copy(rec)
}
