package edit

import (
	"fmt"
	"math"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

// reencodeFeatures brings the features into canonical form, in the output's byte order.
func (j *job) reencodeFeatures() error {
	for _, section := range j.meta.Features.Sections() {
		if !section.ID.Known() && section.ByteOrder != j.meta.ByteOrder {
			j.note(fmt.Sprintf("the content of feature %v keeps the old byte order", section.ID))
		}
		if err := j.meta.Features.Reencode(section.ID, j.meta.ByteOrder); err != nil {
			return err
		}
	}
	return nil
}

// A reencoder decodes each record, and encodes it for the writer's events and byte order.
type reencoder struct {
	*job
	writer  *writer.Writer
	decoder records.Decoder
	out     encoder
}

func (r *reencoder) record(rec *records.Record, next emit) error {
	body, err := r.decoder.Decode(rec)
	if err != nil {
		return err
	}

	_, unknown := body.(*records.Unknown)
	if unknown && rec.Schema.ByteOrder() != r.meta.ByteOrder {
		r.tally("records of unknown types whose content keeps the old byte order")
	}

	// The writer's schema changes when a record declares an event.
	target := records.Record{Schema: r.writer.Schema(), Pos: rec.Pos}
	return r.out.emit(&target, body, next)
}

func (*reencoder) finish(emit) error { return nil }

// pipeFeatures is the stage for a pipe that keeps its own FEATURE
// records. It does to them what is otherwise done to the Meta.
type pipeFeatures struct {
	*copier
	features features.Set // of the input; some cannot be decoded without others
	out      encoder
}

func (p *pipeFeatures) record(rec *records.Record, next emit) error {
	if rec.Type() != records.TypeFeature {
		return next(rec)
	}
	var feature records.Feature
	err := feature.Decode(rec)
	if err != nil || len(feature.Data) == 0 || feature.FeatID > math.MaxUint8 {
		return next(rec)
	}

	id := features.ID(feature.FeatID)
	if id == features.IDCompressed {
		return p.fold() // the writer sends its own, if it compresses
	}
	if !p.reencode {
		return next(rec)
	}

	scratch := p.features
	scratch.PutSection(features.Section{ID: id, Data: feature.Data, ByteOrder: rec.Schema.ByteOrder(), Pos: rec.Pos})
	if err := scratch.Reencode(id, p.meta.ByteOrder); err != nil {
		return err
	}
	section, _ := scratch.Section(id)
	feature.Data = section.Data
	return p.out.emit(rec, &feature, next)
}

func (*pipeFeatures) finish(emit) error { return nil }
