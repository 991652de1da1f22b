package frame

import (
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
	"github.com/goperfdata/go-perfdata/perfdata/internal/input"
	"github.com/goperfdata/go-perfdata/records"
)

// maxAssembledRecord is the size of the largest record that is put together from
// pieces: those of simpleperf, or the blocks of a zstd stream.
const maxAssembledRecord = 64 << 20

// vendorFeatures translates the features of a vendor's perf 3.3.
//
// That perf starts a pipe with a record for each feature, under type numbers
// that later got other meanings. They come before any ATTR record, which the
// records with those later meanings never do.
type vendorFeatures struct {
	possible bool   // the input is a pipe, and has had no ATTR record yet
	seen     bool   // such a record has come
	buf      []byte // the last translation
}

// recognize reports whether a record is a vendor's feature. It must see every
// record that is not the kernel's.
func (v *vendorFeatures) recognize(t records.Type, size int) bool {
	const featureIDSize = 8 // what the translation adds

	if t == records.TypeAttr {
		v.possible = false
	}
	inRange := t >= records.TypeIDIndex && t <= records.TypeFeature
	if !v.possible || !inRange || size+featureIDSize > records.MaxSize {
		return false
	}

	// Real FEATURE records may come before the first ATTR too.
	if t != records.TypeFeature {
		v.seen = true
	}
	return v.seen
}

// translate returns the FEATURE record that d stands for. It is valid until the next call.
func (v *vendorFeatures) translate(d *Delivery, t records.Type) (Span, error) {
	const typeOfFeatureZero = 66

	feature := &records.Feature{FeatID: uint64(t - typeOfFeatureZero), Data: d.Data[records.HeaderSize:]}
	b, err := d.Schema.Append(v.buf[:0], feature)
	v.buf = b
	return Span{Data: b, Pos: d.Pos}, err
}

// A splitRecord collects a record that simpleperf found too large for one
// header, and wrote as SPLIT records with a SPLIT_END after them.
type splitRecord struct {
	data []byte          // the bodies of the pieces so far
	pos  header.Position // of the first piece
}

func (s *splitRecord) started() bool { return len(s.data) > 0 }

func (s *splitRecord) damage(cause error, detail string) error {
	return input.Damage(s.pos, records.TypeSimpleperfSplit.String(), cause, detail)
}

// add appends the body of a SPLIT record.
func (s *splitRecord) add(piece Span) error {
	if !s.started() {
		s.pos = piece.Pos
	}
	s.data = append(s.data, piece.Data[records.HeaderSize:]...)

	if len(s.data) > maxAssembledRecord {
		return s.damage(header.ErrLimit, "the pieces add up to more than 64 MiB")
	}
	return nil
}

// join returns the record that the pieces make, if they make one, and starts
// over. The record is valid until the next call of add.
func (s *splitRecord) join(order header.ByteOrder) (joined Span, ok bool) {
	b := s.data
	s.data = s.data[:0]
	if len(b) < records.HeaderSize {
		return Span{}, false
	}

	// The size field has only the low half of the size.
	t := TypeOf(b, order)
	canBeSplit := t == records.TypeTracingData || t >= records.TypeSimpleperfKernelSymbol
	sizeAgrees := SizeOf(b, order) == len(b)&records.MaxSize
	if !canBeSplit || !sizeAgrees {
		return Span{}, false
	}

	// Older simpleperf splits a TRACING_DATA record, which has no place for the
	// upper half. Give it simpleperf's own type, which keeps that in misc.
	if t == records.TypeTracingData && len(b) > records.MaxSize {
		bigEndian := order == header.BigEndian
		wire.Store(b[:miscOffset], uint64(records.TypeSimpleperfTracingData), bigEndian)
		wire.Store(b[miscOffset:sizeOffset], uint64(len(b)>>16), bigEndian)
	}
	return Span{Data: b, Pos: s.pos}, true
}
