package writer

import (
	"fmt"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
)

// maxPipeFeature is the most that a FEATURE record holds.
const maxPipeFeature = records.MaxSize - 16

// startPipe writes the header and turns the Meta into records. It sends no end
// marker, because its number differs between versions of perf and none needs it.
func (w *Writer) startPipe() error {
	h := header.File{ByteOrder: w.meta.ByteOrder, Size: header.PipeSize, Version1: w.opts.Like != nil && w.opts.Like.Header.Version1}
	b, err := h.Append(nil)
	if err == nil {
		err = w.out.put(b)
	}
	if err != nil || w.opts.Like != nil {
		return err
	}
	for _, e := range w.meta.Events {
		if err := w.send(&records.Attr{Attr: e.Attr, IDs: e.IDs}); err != nil {
			return fmt.Errorf("event %s in a pipe: %w", e.Name, err)
		}
	}
	var later []records.Body
	for _, sec := range w.meta.Features.Sections() {
		switch {
		case sec.ID == features.IDTracingData:
			later = append(later, &records.TracingData{Data: sec.Data})
		case sec.ID == features.IDBuildID:
			var ids features.BuildID
			err = w.meta.Features.Get(&ids)
			for _, e := range ids.Entries {
				later = append(later, &records.BuildID{Misc: e.Misc, PID: e.PID, BuildID: e.BuildID, Filename: []byte(e.Filename)})
			}
		case sec.ID == features.IDEventDesc && len(sec.Data) > maxPipeFeature:
			for _, e := range w.meta.Events {
				if len(e.IDs) > 0 {
					later = append(later, &records.EventUpdate{Kind: records.UpdateName, ID: e.IDs[0], Name: []byte(e.Name)})
				}
			}
		case sec.ID == features.IDAuxtrace || sec.ID == features.IDCompressed || len(sec.Data) == 0:
			// A pipe has no offsets, compression is announced when it starts, and perf takes an empty feature for the end marker.
		default:
			err = w.sendFeature(sec)
		}
		if err != nil {
			return err
		}
	}
	if w.zstd != nil {
		err = w.announceCompression()
	}
	for i := 0; i < len(later) && err == nil; i++ {
		err = w.send(later[i])
	}
	return err
}

// sendFeature leaves the payload unpadded: perf takes padding for a later revision of CPU_TOPOLOGY.
func (w *Writer) sendFeature(sec features.Section) error {
	if len(sec.Data) > maxPipeFeature {
		return fmt.Errorf("feature %v has %d bytes, and a pipe carries at most %d", sec.ID, len(sec.Data), maxPipeFeature)
	}
	return w.send(&records.Feature{FeatID: uint64(sec.ID), Data: sec.Data})
}
