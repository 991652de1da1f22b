package replay

import (
	"bytes"
	"encoding/base64"
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
)

// A pipe cannot carry stored symbols in a FEATURE record: they are often too large for one, and perf
// report before 7.3 stops at a feature that it does not know. The one record that every perf skips is
// the obsolete EVENT_TYPE. So the little-endian FILE2 section goes in pieces, each an EVENT_TYPE whose
// config is a mark and the piece's number, and whose name is the piece in base64.
const (
	pieceMark       = 0x46494c45_32000000 // "FILE2"
	pieceNumberMask = 1<<24 - 1
	pieceSize       = 48000

	// perf 7.3 demands a name of the full size, so a short one is filled up.
	minPieceName = 64
	pieceFiller  = "."
)

// SymbolPieces returns the records that stand for the FILE2 feature in a pipe.
func SymbolPieces(set features.Set) ([]records.Body, error) {
	section, _ := set.Section(features.IDSimpleperfFile2)
	if section.ByteOrder != header.LittleEndian {
		if err := set.Reencode(section.ID, header.LittleEndian); err != nil {
			return nil, err
		}
		section, _ = set.Section(section.ID)
	}

	var pieces []records.Body
	for data := range slices.Chunk(section.Data, pieceSize) {
		name := base64.StdEncoding.AppendEncode(nil, data)
		for len(name) < minPieceName {
			name = append(name, pieceFiller...)
		}
		pieces = append(pieces, &records.EventType{Config: pieceMark | uint64(len(pieces)), Name: name})
	}
	return pieces, nil
}

// IsSymbolPiece reports whether a record is one that [SymbolPieces] returns.
func IsSymbolPiece(r *records.EventType) bool { return r.Config&^pieceNumberMask == pieceMark }

// A PieceJoiner puts the result of [SymbolPieces] together. The zero value is ready to use.
type PieceJoiner struct {
	data []byte // only ever appended to, since the sections so far share it
	next uint64 // the number of the piece that has to follow
}

// Add takes a piece, and returns the section as far as it has come.
func (j *PieceJoiner) Add(piece *records.EventType, pos header.Position) features.Section {
	number := piece.Config & pieceNumberMask
	if number == 0 {
		*j = PieceJoiner{}
	}

	data, err := base64.StdEncoding.AppendDecode(nil, bytes.TrimRight(piece.Name, pieceFiller))
	if err == nil && number == j.next {
		j.data = append(j.data, data...)
		j.next++
		return features.Section{ID: features.IDSimpleperfFile2, Data: slices.Clip(j.data), Pos: pos}
	}

	// Nothing after a lost piece can be used. The section ends with the size of a message that never
	// comes, so that whoever decodes it learns of the loss.
	if j.next != afterLoss {
		j.data = j.data[:wholeMessages(j.data)]
		j.data = slices.Concat(j.data, []byte{1, 0, 0, 0})
		j.next = afterLoss
	}
	return features.Section{ID: features.IDSimpleperfFile2, Data: slices.Clip(j.data), Pos: pos}
}

// afterLoss is a number that no piece has.
const afterLoss = pieceNumberMask + 1

// wholeMessages returns how many bytes of a section its complete messages take.
func wholeMessages(data []byte) int {
	const sizeField = 4

	var set features.Set
	set.PutSection(features.Section{ID: features.IDSimpleperfFile2, Data: data})
	var feature features.SimpleperfFile2
	_ = set.Get(&feature) // a section that is cut still has its first messages

	total := 0
	for _, message := range feature.Messages {
		total += sizeField + len(message)
	}
	return min(total, len(data))
}

// Fork returns a joiner that goes on by itself.
func (j *PieceJoiner) Fork() PieceJoiner { return PieceJoiner{data: slices.Clip(j.data), next: j.next} }
