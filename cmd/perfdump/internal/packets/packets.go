// Package packets lists the packets of a recording's hardware trace, for perfdump aux.
package packets

import (
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/pt"
)

// badName is perf's name for bytes that are no packet.
const badName = "Bad packet!"

// A Packet is one line of the list.
type Packet struct {
	Idx     uint32 `json:"idx"`
	Offset  uint64 `json:"offset"` // in the stream's pieces, end to end
	Name    string `json:"packet"`
	Size    int    `json:"size"`
	Bytes   string `json:"bytes"`
	Payload string `json:"payload,omitempty"`
	IP      string `json:"ip,omitempty"`
	Text    string `json:"text"` // as perf report -D has it
}

func newPacket(offset uint64, bytes []byte, name, text string) Packet {
	return Packet{Offset: offset, Name: name, Size: len(bytes), Bytes: hex.EncodeToString(bytes), Text: text}
}

// String returns the line of text.
func (p Packet) String() string {
	line := fmt.Sprintf("%3d %08x  %-32s  %s", p.Idx, p.Offset, p.Bytes, p.Text)
	if p.IP != "" {
		line += " ip=" + p.IP
	}
	return line
}

// A decoder splits one stream into packets. Its methods are those of [pt.Decoder].
type decoder interface {
	Feed(piece []byte)
	End()
	next() (Packet, bool)
}

type stream struct {
	decoder
	end uint64 // the AuxOffset after the last piece
}

// A lister has the state of [List].
type lister struct {
	only *uint32
	emit func(Packet) error

	kind    records.AuxtraceType // 0 until the AUXTRACE_INFO record
	streams map[uint32]*stream   // by Idx

	badBytes int64
	firstBad Packet
}

// ErrNoStream says that a recording has no trace, or not the stream that was asked for.
var ErrNoStream = errors.New("no hardware trace stream")

// List calls emit for each packet, piece by piece in the order of the file. If only is not nil, it is the
// index of the one stream to list. Bytes that are no packet are listed too, and counted in the error.
func List(f *perfdata.File, only *uint32, emit func(Packet) error) error {
	r := f.Records(perfdata.FileOrder)
	defer r.Close()

	l := lister{only: only, emit: emit, streams: map[uint32]*stream{}}
	for r.Next() {
		if err := l.add(r.Record()); err != nil {
			return err
		}
	}
	for _, idx := range slices.Sorted(maps.Keys(l.streams)) {
		l.streams[idx].End()
		if err := l.drain(idx); err != nil {
			return err
		}
	}

	if r.Err() == nil && len(l.streams) == 0 {
		return ErrNoStream
	}
	return errors.Join(l.damage(r.Options().Name), r.Err())
}

func (l *lister) damage(name string) error {
	if l.badBytes == 0 {
		return nil
	}
	return fmt.Errorf("%s: %w: %d bytes of trace are in no packet, the first at offset %#x of stream %d",
		name, header.ErrCorrupt, l.badBytes, l.firstBad.Offset, l.firstBad.Idx)
}

func (l *lister) add(rec *records.Record) error {
	switch rec.Type() {
	case records.TypeAuxtraceInfo:
		var info records.AuxtraceInfo
		if err := info.Decode(rec); err != nil {
			return err
		}
		l.kind = info.AuxtraceType
	case records.TypeAuxtrace:
		var piece records.Auxtrace
		if err := piece.Decode(rec); err != nil {
			return err
		}
		if l.only == nil || *l.only == piece.Idx {
			return l.addPiece(&piece)
		}
	}
	return nil
}

func (l *lister) addPiece(piece *records.Auxtrace) error {
	s := l.streams[piece.Idx]
	if s == nil {
		d, err := newDecoder(l.kind)
		if err != nil {
			return err
		}
		s = &stream{decoder: d}
		l.streams[piece.Idx] = s
	}

	// No packet goes on across trace that was lost.
	if piece.AuxOffset > s.end {
		s.End()
		if err := l.drain(piece.Idx); err != nil {
			return err
		}
	}

	s.end = piece.AuxOffset + uint64(len(piece.Data))
	s.Feed(piece.Data)
	return l.drain(piece.Idx)
}

// drain emits the packets that a stream has ready.
func (l *lister) drain(idx uint32) error {
	s := l.streams[idx]
	for {
		p, ok := s.next()
		if !ok {
			return nil
		}
		p.Idx = idx

		if p.Name == badName {
			if l.badBytes == 0 {
				l.firstBad = p
			}
			l.badBytes += int64(p.Size)
		}
		if err := l.emit(p); err != nil {
			return err
		}
	}
}

func newDecoder(kind records.AuxtraceType) (decoder, error) {
	const advice = "only Intel PT and Arm SPE are decoded; --idx N -o OUT writes the bytes"

	switch kind {
	case records.AuxtraceIntelPT:
		return &ptDecoder{}, nil
	case records.AuxtraceArmSPE:
		return &speDecoder{}, nil
	case 0:
		return nil, errors.New("no AUXTRACE_INFO record says what kind of trace this is: " + advice)
	}
	return nil, fmt.Errorf("the trace is of type %s: %s", wire.EnumName(uint64(kind), undecodedNames), advice)
}

var undecodedNames = []string{
	records.AuxtraceIntelBTS:   "Intel BTS",
	records.AuxtraceCoreSight:  "CoreSight",
	records.AuxtraceS390CPUMSF: "s390 CPUMSF",
	records.AuxtraceHisiPTT:    "HiSilicon PTT",
	records.AuxtraceVPADTL:     "VPA DTL",
}

type ptDecoder struct{ pt.Decoder }

func (d *ptDecoder) next() (Packet, bool) {
	var p pt.Packet
	if !d.Next(&p) {
		return Packet{}, false
	}

	out := newPacket(p.Offset, p.Bytes, p.Kind.String(), p.String())
	if hasPayload(&p) {
		out.Payload = fmt.Sprintf("%#x", p.Payload)
	}
	if p.HasIP {
		out.IP = fmt.Sprintf("%#x", p.IP)
	}
	return out, true
}

func hasPayload(p *pt.Packet) bool {
	switch p.Kind {
	case pt.Bad, pt.PAD, pt.PSB, pt.PSBEND, pt.OVF, pt.TraceStop, pt.EXSTOP, pt.BEP:
		return false
	case pt.TIP, pt.TIPPGE, pt.TIPPGD, pt.FUP:
		return p.Detail != 0
	}
	return true
}
