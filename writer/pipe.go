package writer

import (
	"fmt"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/bounds"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/records"
)

// A pipeContainer writes a short header, and then only records.
type pipeContainer struct{ w *Writer }

func (p pipeContainer) start() error {
	pipeHeader := p.w.arrangement.pipeHeader()
	head, err := pipeHeader.Append(nil)
	if err != nil {
		return err
	}
	if err := p.w.out.put(head); err != nil {
		return err
	}
	return p.w.arrangement.sendMeta()
}

func (pipeContainer) finish() error { return nil }

// sendMetaAsRecords starts a pipe: events, then FEATURE records, then the
// features that have record types of their own. It sends no end marker, because
// its number differs between versions of perf and none needs it.
func (w *Writer) sendMetaAsRecords() error {
	for _, e := range w.meta.Events {
		if err := w.send(&records.Attr{Attr: e.Attr, IDs: e.IDs}); err != nil {
			return fmt.Errorf("event %s in a pipe: %w", e.Name, err)
		}
	}

	var afterFeatures []records.Body
	for _, sec := range w.meta.Features.Sections() {
		standIns, err := w.sendOrConvertFeature(sec)
		if err != nil {
			return err
		}
		afterFeatures = append(afterFeatures, standIns...)
	}
	if w.zstd != nil {
		if err := w.announceCompression(); err != nil {
			return err
		}
	}

	for _, body := range afterFeatures {
		if err := w.send(body); err != nil {
			return err
		}
	}
	return nil
}

// sendOrConvertFeature sends sec as a FEATURE record, or returns the records that stand for it in a pipe.
func (w *Writer) sendOrConvertFeature(sec features.Section) ([]records.Body, error) {
	switch {
	case sec.ID == features.IDTracingData:
		return []records.Body{&records.TracingData{Data: sec.Data}}, nil
	case sec.ID == features.IDBuildID:
		return buildIDRecords(&w.meta.Features)
	case sec.ID == features.IDSimpleperfFile2:
		return replay.SymbolPieces(w.meta.Features)
	case sec.ID == features.IDEventDesc && len(sec.Data) > bounds.MaxPipeFeature:
		return eventNameRecords(w.meta.Events), nil
	case sec.ID == features.IDAuxtrace:
		return nil, nil // a pipe has no offsets
	case sec.ID == features.IDCompressed:
		return nil, nil // compression is announced when it starts
	case len(sec.Data) == 0:
		return nil, nil // perf takes an empty feature for the end marker
	}
	return nil, w.sendFeature(sec)
}

// buildIDRecords returns a record for each entry of the BUILD_ID feature.
func buildIDRecords(set *features.Set) ([]records.Body, error) {
	var ids features.BuildID
	if err := set.Get(&ids); err != nil {
		return nil, err
	}
	var bodies []records.Body
	for _, e := range ids.Entries {
		bodies = append(bodies, &records.BuildID{
			Misc:     e.Misc,
			PID:      e.PID,
			BuildID:  e.BuildID,
			Filename: []byte(e.Filename),
		})
	}
	return bodies, nil
}

// eventNameRecords names the events one by one. An event without an id cannot be named.
func eventNameRecords(events []header.Event) []records.Body {
	var bodies []records.Body
	for _, e := range events {
		if len(e.IDs) > 0 {
			bodies = append(bodies, &records.EventUpdate{Kind: records.UpdateName, ID: e.IDs[0], Name: []byte(e.Name)})
		}
	}
	return bodies
}

// sendFeature leaves the payload unpadded: perf takes padding for a later revision of CPU_TOPOLOGY.
func (w *Writer) sendFeature(sec features.Section) error {
	if len(sec.Data) > bounds.MaxPipeFeature {
		return fmt.Errorf("feature %v has %d bytes, and a pipe carries at most %d", sec.ID, len(sec.Data), bounds.MaxPipeFeature)
	}
	return w.send(&records.Feature{FeatID: uint64(sec.ID), Data: sec.Data})
}
