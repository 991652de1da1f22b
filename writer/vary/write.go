package vary

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

// A sink takes the records of one shape. A [writer.Writer] is one.
type sink interface {
	Write(records.Body) error
	// Close completes the output.
	Close() error
}

// write stores the input at path in a shape.
func (in *input) write(s *shape, path string, perm fs.FileMode) error {
	meta, err := s.metaFor(in.meta)
	if err != nil {
		return err
	}

	if s.container == inDirectory {
		dir, err := createDirectory(path, meta, s.packing, perm)
		if err != nil {
			return err
		}
		defer dir.abort()
		return in.copyRecords(s, meta, dir)
	}

	w, err := writer.Create(path, meta, &writer.Options{Pipe: s.container == inPipe, Perm: perm})
	if err != nil {
		return err
	}
	defer w.Abort()

	// A pipe announces compression with its first compressed record, and readers look for that at the start.
	out, err := s.packing.wrap(w, w.Schema(), s.container == inPipe)
	if err != nil {
		return err
	}
	if err := in.copyRecords(s, meta, out); err != nil {
		return err
	}
	if packed, ok := out.(*packer); ok && packed.chunks == 0 {
		return errors.New("the recording has no samples to compress")
	}
	return nil
}

// metaFor returns the events and features that a recording has in the shape.
func (s *shape) metaFor(input perfdata.Meta) (perfdata.Meta, error) {
	meta := input.Clone()
	meta.ByteOrder = header.LittleEndian
	if s.bigEndian {
		meta.ByteOrder = header.BigEndian
	}

	if s.layout != nil {
		events, err := s.layout(meta.Events)
		if err != nil {
			return meta, err
		}
		if records.NewSchema(meta.ByteOrder, events).Ambiguous() {
			return meta, errors.New("its events have different fields, so their ids would not be in one place")
		}
		meta.Events = events
	}

	for i := range meta.Events {
		attr := &meta.Events[i].Attr
		if s.attrSize != 0 && attr.MinSize() > s.attrSize {
			return meta, fmt.Errorf("the attr of event %d needs %d bytes", i, attr.MinSize())
		}
		attr.Size = s.attrSize
	}

	if s.unknownFeature {
		const oddSize = 13
		meta.Features.PutSection(features.Section{
			ID:        unknownFeatureID,
			Data:      []byte(fillerBytes[:oddSize]),
			ByteOrder: meta.ByteOrder,
		})
	}

	// The writer keeps this feature only if it is given compressed records.
	meta.Features.Delete(features.IDCompressed)
	err := meta.Features.Put(&features.Compressed{Type: compressionZstd, Level: 1, MmapLen: mmapLen})
	return meta, err
}

// copyRecords passes the input's records to out, which has the given Meta, and closes it.
func (in *input) copyRecords(s *shape, meta perfdata.Meta, out sink) error {
	fields := newFieldFiller(in.meta.Events, meta.Events)
	order := perfdata.FileOrder
	if s.container == inDirectory || fields.addsRead() {
		order = perfdata.TimeOrder
	}
	reader := in.file.Records(order)
	defer reader.Close()

	sameLayout := s.layout == nil && meta.ByteOrder == in.meta.ByteOrder
	sawSample := false
	err := decodeEach(reader, func(rec *records.Record, body records.Body) error {
		switch body := body.(type) {
		case *records.Attr, *records.Feature, *records.TracingData:
			return nil // the Meta has their content
		case *records.Unknown:
			if body.RecordType.Kernel() && !sameLayout {
				return fmt.Errorf("%v: the layout of a %v record is not known, so it cannot be changed", rec.Pos, rec.Type())
			}
		case *records.Sample:
			fields.fill(body, rec)
			if !sawSample {
				sawSample = true
				if err := s.writeUnknownRecord(out); err != nil {
					return err
				}
			}
		}
		return out.Write(body)
	})
	if err != nil {
		return err
	}

	if err := s.writeUnknownRecord(out); err != nil {
		return err
	}
	return out.Close()
}

// writeUnknownRecord writes the shape's record of an unknown type, if it has one.
func (s *shape) writeUnknownRecord(out sink) error {
	if s.unknownRecord == 0 {
		return nil
	}

	// Zeros are a valid trailer for any events, like that of a record which perf synthesizes.
	const longestTrailer = 48
	data := append([]byte(fillerBytes), make([]byte, longestTrailer)...)
	return out.Write(&records.Unknown{RecordType: s.unknownRecord, Data: data})
}
