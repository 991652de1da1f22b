package session

import (
	"io"
	"maps"
	"slices"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// An AuxStream is the hardware trace of one CPU or thread, such as Intel PT or CoreSight.
type AuxStream struct {
	Idx   uint32 `json:"idx"`
	CPU   int32  `json:"cpu"` // -1 for any
	TID   int32  `json:"tid"` // -1 for any
	Bytes int64  `json:"bytes"`
}

// AuxStreams lists the trace streams of a recording. If open is not nil, it is
// called once for each, and the stream's bytes go to the writer that it returns, unless that is nil.
func AuxStreams(f *perfdata.File, open func(AuxStream) io.Writer) ([]AuxStream, error) {
	r := f.Records(perfdata.FileOrder)
	defer r.Close()

	splitter := auxSplitter{open: open, streams: map[uint32]*auxOutput{}}
	err := splitter.readAll(r)
	return splitter.list(), err
}

// An auxSplitter sorts the pieces of trace into their streams.
type auxSplitter struct {
	open    func(AuxStream) io.Writer // may be nil
	streams map[uint32]*auxOutput     // by Idx
}

// An auxOutput is a stream with the place that its bytes go to.
type auxOutput struct {
	stream AuxStream
	writer io.Writer // nil if they are only counted
}

func (s *auxSplitter) readAll(r *perfdata.Reader) error {
	var piece records.Auxtrace
	for r.Next() {
		if r.Record().Type() != records.TypeAuxtrace {
			continue
		}
		if err := piece.Decode(r.Record()); err != nil {
			return err
		}
		if err := s.add(&piece); err != nil {
			return err
		}
	}
	return r.Err()
}

func (s *auxSplitter) add(piece *records.Auxtrace) error {
	out := s.streams[piece.Idx]
	if out == nil {
		out = &auxOutput{stream: AuxStream{Idx: piece.Idx, CPU: piece.CPU, TID: piece.TID}}
		if s.open != nil {
			out.writer = s.open(out.stream)
		}
		s.streams[piece.Idx] = out
	}

	out.stream.Bytes += int64(len(piece.Data))
	if out.writer == nil {
		return nil
	}
	_, err := out.writer.Write(piece.Data)
	return err
}

// list returns the streams in the order of their Idx.
func (s *auxSplitter) list() []AuxStream {
	var list []AuxStream
	for _, idx := range slices.Sorted(maps.Keys(s.streams)) {
		list = append(list, s.streams[idx].stream)
	}
	return list
}
