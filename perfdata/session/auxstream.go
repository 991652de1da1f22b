package session

import (
	"cmp"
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
	streams, writers := map[uint32]AuxStream{}, map[uint32]io.Writer{}
	var piece records.Auxtrace
	var err error
	for err == nil && r.Next() {
		if r.Record().Type() != records.TypeAuxtrace {
			continue
		}
		if err = piece.Decode(r.Record()); err != nil {
			break
		}
		st, known := streams[piece.Idx]
		if !known {
			if st = (AuxStream{Idx: piece.Idx, CPU: piece.CPU, TID: piece.TID}); open != nil {
				writers[piece.Idx] = open(st)
			}
		}
		st.Bytes += int64(len(piece.Data))
		if streams[piece.Idx] = st; writers[piece.Idx] != nil {
			_, err = writers[piece.Idx].Write(piece.Data)
		}
	}
	return slices.SortedFunc(maps.Values(streams), func(a, b AuxStream) int { return cmp.Compare(a.Idx, b.Idx) }), cmp.Or(err, r.Err())
}
