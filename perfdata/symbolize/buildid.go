package symbolize

import (
	"debug/elf"
	byteorder "encoding/binary"
	"encoding/hex"
	"strings"
)

// recordedIDDigits is the length in hex of the longest build id that a record holds.
const recordedIDDigits = 40

// elfBuildID returns a file's build id in hex, or "" if it has none.
func elfBuildID(f *elf.File) string {
	for _, s := range f.Sections {
		if s.Type != elf.SHT_NOTE {
			continue
		}
		notes, _ := s.Data() // a broken section has no id
		if id := noteBuildID(notes, f.ByteOrder); id != "" {
			return id
		}
	}
	return ""
}

// noteBuildID returns the build id among ELF notes in hex, or "" if there is none.
//
// A note starts with three words: the size of its name, the size of its
// content, and its type. The name and the content follow, each padded to a word.
func noteBuildID(notes []byte, order byteorder.ByteOrder) string {
	const (
		word        = 4
		headerSize  = 3 * word
		typeBuildID = 3 // NT_GNU_BUILD_ID
	)
	for len(notes) >= headerSize {
		nameSize := uint64(order.Uint32(notes))
		contentSize := uint64(order.Uint32(notes[word:]))
		noteType := order.Uint32(notes[2*word:])

		contentStart := headerSize + alignUp(nameSize, word)
		contentEnd := contentStart + contentSize
		if contentEnd > uint64(len(notes)) {
			break
		}

		name := notes[headerSize : headerSize+nameSize]
		if noteType == typeBuildID && string(name) == "GNU\x00" {
			return hex.EncodeToString(notes[contentStart:contentEnd])
		}

		next := min(alignUp(contentEnd, word), uint64(len(notes))) // the last note may lack its padding
		notes = notes[next:]
	}
	return ""
}

// sameBuildID reports whether the id that was found in a file is the recorded one.
func sameBuildID(recorded, found string) bool {
	if len(found) > recordedIDDigits {
		found = found[:recordedIDDigits]
	}
	if recorded == found {
		return true
	}

	// Old recordings pad a short id with zeros.
	padded := found + strings.Repeat("0", recordedIDDigits-len(found))
	return found != "" && recorded == padded
}

// unpaddedBuildID returns the id of 8 or 16 bytes that a recorded one may be a padded form of.
func unpaddedBuildID(recorded string) (string, bool) {
	const (
		minDigits    = 9
		xxhashDigits = 16
		md5Digits    = 32
	)
	if len(recorded) != recordedIDDigits {
		return "", false
	}

	digits := len(strings.TrimRight(recorded, "0"))
	switch {
	case digits < minDigits || digits > md5Digits:
		return "", false
	case digits <= xxhashDigits:
		return recorded[:xxhashDigits], true
	default:
		return recorded[:md5Digits], true
	}
}
