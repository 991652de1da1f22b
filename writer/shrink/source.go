package shrink

import (
	"context"
	"errors"
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/cancel"
	"github.com/goperfdata/go-perfdata/internal/counters"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

// A source is the input as candidates are cut from it. It holds no record, as each
// candidate reads the input again. A record is known by its number in the container's order.
type source struct {
	file      *perfdata.File
	container container
	meta      perfdata.Meta

	count    int           // of the records that can be removed
	needs    map[int][]int // for a record, those without which it has no meaning
	depths   depths        // of the deepest stacks
	hasTrace bool          // there are AUXTRACE records
}

// setups lists, for a type of record, the earlier records that say how to read it.
var setups = map[records.Type][]records.Type{
	records.TypeAuxtrace: {records.TypeAuxtraceInfo},
	records.TypeStat:     {records.TypeThreadMap, records.TypeCPUMap, records.TypeStatConfig},
}

// A chainKey ties a sample to the record with the rest of its callchain.
type chainKey struct {
	tid    int32
	cookie uint64
}

// survey reads all of f, and refuses it if it is damaged.
func survey(ctx context.Context, f *perfdata.File, c container) (*source, error) {
	s := &source{file: f, container: c, meta: f.Meta(), needs: map[int][]int{}}
	if err := checkFeatures(s.meta.Features); err != nil {
		return nil, err
	}

	var decoder records.Decoder
	latest := map[records.Type]int{}
	chains := map[chainKey][]int{}
	waiting := map[int]chainKey{}

	watch := cancel.NewWatch(ctx, "")
	r := f.Records(c.order)
	defer r.Close()
	for r.Next() {
		if watch.Step() {
			return nil, watch.Err()
		}
		rec := r.Record()
		body, err := decoder.Decode(rec)
		if err != nil {
			return nil, err
		}
		if s.isFixed(rec.Type()) {
			continue
		}

		number := s.count
		s.count++
		s.depths.raiseTo(body)
		for _, setup := range setups[rec.Type()] {
			if needed, ok := latest[setup]; ok {
				s.needs[number] = append(s.needs[number], needed)
			}
		}
		if !rec.Type().Kernel() {
			latest[rec.Type()] = number
		}

		switch b := body.(type) {
		case *records.Sample:
			if err := s.checkCounters(rec, b); err != nil {
				return nil, err
			}
			if cookie, ok := b.Callchain.Cookie(); ok {
				waiting[number] = chainKey{tid: b.TID, cookie: cookie}
			}
		case *records.CallchainDeferred:
			key := chainKey{tid: b.SampleID.TID, cookie: b.Cookie}
			chains[key] = append(chains[key], number)
		}
	}
	if err := r.Err(); err != nil {
		return nil, err
	}

	for sample, key := range waiting {
		s.needs[sample] = chains[key]
	}
	_, s.hasTrace = latest[records.TypeAuxtrace]
	if c.like == nil {
		s.meta.Events = r.Meta().Events // with those that are declared in mid-stream
		s.meta.Features.Delete(features.IDCompressed)
	}
	return s, s.checkTrace(f)
}

func checkFeatures(set features.Set) error {
	for _, section := range set.Sections() {
		if _, err := set.Decode(section.ID); err != nil {
			return err
		}
	}
	if _, err := tracefmt.FromFeatures(set); err != nil {
		return err
	}
	_, err := set.EmbeddedFiles()
	return err
}

// checkCounters refuses a sample that has read a counter of no event.
func (s *source) checkCounters(rec *records.Record, sample *records.Sample) error {
	if sample.Event >= len(s.meta.Events) {
		return nil // it is declared in mid-stream
	}
	for place, value := range sample.Read.Values {
		if counters.Event(rec.Schema, s.meta.Events, sample.Event, place, value.ID) < 0 {
			return replay.StrayCounterError(rec, sample, place)
		}
	}
	return nil
}

// checkTrace returns the damage in the hardware trace of f, which only a session looks into.
func (s *source) checkTrace(f *perfdata.File) error {
	if !s.hasTrace {
		return nil
	}
	samples := session.New(f, nil)
	defer samples.Close()
	for samples.Next() {
		continue // only the end matters
	}
	return samples.Err()
}

// inspect returns the bytes of a candidate. It refuses one in
// which a packet of trace has lost the record with its other part.
func (s *source) inspect(path string) (bytes int64, err error) {
	f, err := s.open(path)
	if err != nil {
		return 0, err
	}
	defer f.Close()

	err = s.checkTrace(f)
	if _, damaged := errors.AsType[*perfdata.FormatError](err); damaged {
		return 0, errInvalid
	}
	return f.Size(), err
}

// open opens a candidate. It may compress far better than the input, so no limit on unpacking applies.
func (s *source) open(path string) (*perfdata.File, error) {
	outer := s.file.Options()
	return perfdata.Open(path, &perfdata.Options{PointerAuth: outer.PointerAuth, TempDir: outer.TempDir, Trusted: true})
}

// isFixed reports whether records of a type declare what others cannot be read without. They have
// no number. With the input's layout all of them are copied, and else the writer makes its own.
func (s *source) isFixed(t records.Type) bool {
	if t == records.TypeTracingData {
		return s.container.like != nil || s.meta.Features.Has(features.IDTracingData)
	}
	return t == records.TypeAttr || t == records.TypeSimpleperfEventID
}

// whole returns the candidate that has everything.
func (s *source) whole() candidate {
	c := candidate{records: upTo(s.count), events: upTo(len(s.meta.Events)), depths: s.depths}
	for _, section := range s.meta.Features.Sections() {
		if !isDerived(section.ID) {
			c.features = append(c.features, section.ID)
		}
	}
	return c
}

func upTo(count int) []int {
	numbers := make([]int, count)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

// withNeeded returns the records together with those that they need, in order.
func (s *source) withNeeded(numbers []int) []int {
	if len(s.needs) == 0 {
		return numbers
	}
	all := slices.Clone(numbers)
	for _, number := range numbers {
		all = append(all, s.needs[number]...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// requires reports whether readers would refuse or misread a candidate without a feature.
func (s *source) requires(c candidate, id features.ID) bool {
	switch id {
	case features.IDTracingData:
		isTracepoint := func(event int) bool { return s.meta.Events[event].Attr.Type == header.TypeTracepoint }
		return slices.ContainsFunc(c.events, isTracepoint)
	case features.IDCPUPMUCaps, features.IDPMUCaps:
		hasCounters := func(event int) bool { return s.meta.Events[event].Attr.BranchSampleType&header.BranchCounters != 0 }
		return slices.ContainsFunc(c.events, hasCounters)
	case features.IDStat:
		return true
	case features.IDHostname:
		// Its bit tells the word size of a big-endian bitmap. A fresh layout gets an empty name.
		return s.container.like != nil && s.meta.ByteOrder == header.BigEndian
	}
	return false
}
