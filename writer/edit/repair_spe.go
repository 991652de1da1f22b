package edit

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/spe"
)

// speInfoOf returns the body of a record if it announces the trace of Arm's SPE, and otherwise nil.
func speInfoOf(rec *records.Record) *records.AuxtraceInfo {
	if rec.Type() != records.TypeAuxtraceInfo {
		return nil
	}
	info := new(records.AuxtraceInfo)
	if info.Decode(rec) != nil || info.AuxtraceType != records.AuxtraceArmSPE {
		return nil
	}
	return info
}

// An speMender makes SPE trace decode without an error.
//
// Trace that a session reads without complaint stays as it is. Otherwise each damaged stream is
// decoded, and its pieces are written anew with the whole records that it had.
type speMender struct {
	*job
	damaged map[uint32]*speRewrite // by the index of the stream

	piece records.Auxtrace
	data  []byte
	out   encoder
}

// An speRewrite is the state of one stream that is written anew.
type speRewrite struct {
	decoder spe.Decoder
	offset  uint64 // of the next piece in the new stream
}

func newSPEMender(j *job) *speMender {
	m := &speMender{job: j}
	if sessionFindsDamagedTrace(j.file) {
		m.damaged = damagedSPEStreams(j.file)
	}
	return m
}

// sessionFindsDamagedTrace asks a session, so that repair and check cannot differ on what damage is.
func sessionFindsDamagedTrace(f *perfdata.File) bool {
	s := session.New(f, nil)
	defer s.Close()
	for s.Next() {
		// Only the error is of interest.
	}
	return hasFaultIn(s.Err(), "AUXTRACE.data")
}

// hasFaultIn reports whether err, or any error that was joined into it, is damage in the given field.
func hasFaultIn(err error, field string) bool {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return slices.ContainsFunc(joined.Unwrap(), func(part error) bool { return hasFaultIn(part, field) })
	}
	fault, ok := errors.AsType[*header.FormatError](err)
	return ok && fault.Field == field
}

// damagedSPEStreams returns a new state for each stream that has bytes outside whole records.
func damagedSPEStreams(f *perfdata.File) map[uint32]*speRewrite {
	reader := f.Records(perfdata.FileOrder)
	defer reader.Close()

	decoders := map[uint32]*spe.Decoder{}
	var piece records.Auxtrace
	var operation spe.Record
	for reader.Next() { // damage to the framing shows when the records are read again
		rec := reader.Record()
		if rec.Type() != records.TypeAuxtrace || piece.Decode(rec) != nil {
			continue
		}
		if decoders[piece.Idx] == nil {
			decoders[piece.Idx] = new(spe.Decoder)
		}
		decoder := decoders[piece.Idx]
		decoder.Feed(piece.Data)
		for decoder.Next(&operation) {
			// Only what is left over is of interest.
		}
	}

	damaged := map[uint32]*speRewrite{}
	for index, decoder := range decoders {
		if decoder.Skipped() > 0 || decoder.Unfinished() {
			damaged[index] = new(speRewrite)
		}
	}
	return damaged
}

func (m *speMender) record(rec *records.Record, next emit) error {
	if info := speInfoOf(rec); info != nil {
		if why := m.unusable(info); why != "" {
			m.note("dropped AUXTRACE_INFO, without which the SPE trace gives no samples: " + why)
			return m.drop(rec)
		}
	}

	if rec.Type() != records.TypeAuxtrace || m.piece.Decode(rec) != nil {
		return next(rec)
	}
	stream := m.damaged[m.piece.Idx]
	if stream == nil {
		return next(rec)
	}
	return m.rewritePiece(rec, stream, next)
}

// unusable says why the trace cannot be decoded with the given description, or returns "".
func (m *speMender) unusable(body *records.AuxtraceInfo) string {
	var info spe.Info
	if err := info.Decode(body); err != nil {
		return err.Error()
	}
	if !slices.ContainsFunc(m.meta.Events, func(e header.Event) bool { return e.Attr.Type == info.PMUType }) {
		return fmt.Sprintf("no event has the SPE unit's type %d", info.PMUType)
	}
	return ""
}

// rewritePiece passes on the current piece with the records that end in it.
func (m *speMender) rewritePiece(rec *records.Record, stream *speRewrite, next emit) error {
	const alignment = 8 // of a piece; a zero is a packet of padding

	m.data = m.data[:0]
	stream.decoder.Feed(m.piece.Data)
	var operation spe.Record
	for stream.decoder.Next(&operation) {
		m.data = operation.Append(m.data)
	}
	if len(m.data) == 0 {
		return m.drop(rec)
	}
	for len(m.data)%alignment != 0 {
		m.data = append(m.data, 0)
	}

	m.piece.Data = m.data
	m.piece.AuxOffset = stream.offset
	stream.offset += uint64(len(m.data))
	return m.out.emit(rec, &m.piece, next)
}

func (m *speMender) finish(emit) error {
	for _, index := range slices.Sorted(maps.Keys(m.damaged)) {
		decoder := &m.damaged[index].decoder
		lost := fmt.Sprintf("%d bytes that are no packet", decoder.Skipped())
		if decoder.Unfinished() {
			lost += " and its unfinished last record"
		}
		m.note(fmt.Sprintf("rewrote SPE stream %d from its whole records, without %s", index, lost))
	}
	return nil
}
