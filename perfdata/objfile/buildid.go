package objfile

import (
	"encoding/binary"
	"encoding/hex"
	"strings"
)

// recordedIDDigits is the length of the longest build id that a recording holds.
const recordedIDDigits = 40

// sameBuildID allows for the zeros that old recordings pad an id with, and for
// ids that are longer than a record holds.
func sameBuildID(recorded, found string) bool {
	if found == "" {
		return false
	}
	return recorded == found || recorded == paddedBuildID(found)
}

// paddedBuildID returns an id as a recording without a size field has it.
func paddedBuildID(id string) string {
	if len(id) >= recordedIDDigits {
		return id[:recordedIDDigits]
	}
	return id + strings.Repeat("0", recordedIDDigits-len(id))
}

// buildIDSpellings returns what a recorded id may be called in a path: itself,
// and itself without perf's padding. An id that is not hexadecimal has no spelling.
func buildIDSpellings(id string) []string {
	const shortest = 4
	if len(id) < shortest || strings.Trim(id, "0123456789abcdef") != "" {
		return nil
	}

	spellings := []string{id}
	if len(id) != recordedIDDigits {
		return spellings
	}
	// Linkers write 16 bytes for MD5 and UUIDs, and 8 for xxHash.
	for _, digits := range []int{32, 16} {
		if paddedBuildID(id[:digits]) == id {
			spellings = append(spellings, id[:digits])
		}
	}
	return spellings
}

// noteBuildID returns the id of the NT_GNU_BUILD_ID among ELF notes, or "".
func noteBuildID(notes []byte, order binary.ByteOrder) string {
	const (
		sizeAt     = 4 // after that of the name
		typeAt     = 8
		headerSize = 12
		gnuBuildID = 3
	)
	align := func(n uint64) uint64 { return (n + 3) &^ 3 }

	for len(notes) >= headerSize {
		nameSize := uint64(order.Uint32(notes))
		size := uint64(order.Uint32(notes[sizeAt:]))
		start := headerSize + align(nameSize)
		if start+size > uint64(len(notes)) {
			break
		}

		name := notes[headerSize : headerSize+nameSize]
		if order.Uint32(notes[typeAt:]) == gnuBuildID && string(name) == "GNU\x00" {
			return hex.EncodeToString(notes[start : start+size])
		}
		notes = notes[min(start+align(size), uint64(len(notes))):]
	}
	return ""
}

// HasBuildID reports whether the file has the build id that a recording gives, in hex.
// A recording may have padded the id with zeros, or cut it short.
func (f *File) HasBuildID(recorded string) bool {
	return sameBuildID(recorded, f.BuildID())
}
