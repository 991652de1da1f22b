package input

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"sync"

	"github.com/goperfdata/go-perfdata/header"
)

// headSize is how much of an input is looked at to tell what it is.
const headSize = 4096

const (
	perfMagic = "PERFILE2"
	gzipMagic = "\x1f\x8b"
	zstdMagic = "\x28\xb5\x2f\xfd"
)

// IsPacked reports whether an input that starts with head is packed with gzip or zstd.
func IsPacked(head []byte) bool {
	return bytes.HasPrefix(head, []byte(gzipMagic)) || bytes.HasPrefix(head, []byte(zstdMagic))
}

// IsText reports whether b has no control characters but those that a terminal's output has.
func IsText(b []byte) bool {
	const escape = 0x1b
	for _, c := range b {
		if c < ' ' && c != '\n' && c != '\r' && c != '\t' && c != escape {
			return false
		}
	}
	return true
}

// DecodeHeader decodes the start of an input. If it is no recording, the error says what it is.
func DecodeHeader(h *header.File, head []byte, name string) error {
	err := h.Decode(head)
	if errors.Is(err, header.ErrNotPerfData) {
		return Damage(header.Position{File: name}, "", header.ErrNotPerfData, identify(head))
	}

	// Package header does no I/O, and so does not know the name.
	if formatErr, ok := errors.AsType[*header.FormatError](err); ok {
		formatErr.Pos.File = name
	}
	return err
}

// otherFormats are the files that are mistaken for recordings and have a magic number.
var otherFormats = []struct {
	offset  int
	magic   string
	message string
}{
	{offset: 257, magic: "ustar", message: "it is a tar archive; unpack it and open the recording inside"},
	{magic: "version https://git-lfs", message: "it is a Git LFS pointer; run git lfs pull to get the recording"},
	{magic: "PK\x03\x04", message: "it is a zip archive; unpack it and open the recording inside"},
	{magic: "BZh", message: "it is packed with bzip2; unpack it first (perf archive packs binaries, not the recording)"},
	{magic: "\xfd7zXZ", message: "it is packed with xz; unpack it first"},
	{magic: gzipMagic, message: "it is packed twice; unpack it once first"},
	{magic: zstdMagic, message: "it is packed twice; unpack it once first"},
	{magic: "\x7fELF", message: "it is an ELF binary"},
	{
		magic:   "\xff\xfeP\x00E\x00R\x00F\x00",
		message: "it is a recording that was converted to UTF-16, as > does in Windows PowerShell; copy it again as binary",
	},
	{magic: "SIMPLEPERF", message: "it is the output of simpleperf report-sample"},
}

// identify says what an input is that is no recording, and what to do about it.
func identify(head []byte) string {
	if len(head) == 0 {
		return "the file is empty"
	}
	for _, format := range otherFormats {
		if len(head) > format.offset && bytes.HasPrefix(head[format.offset:], []byte(format.magic)) {
			return format.message
		}
	}

	if IsText(head) {
		return identifyText(head)
	}
	if at := bytes.Index(head, []byte(perfMagic)); at > 0 {
		return fmt.Sprintf("a recording starts after %d other bytes; tail -c +%d removes them", at, at+1)
	}
	if isPprof(head) {
		return "it is a pprof profile; open it with go tool pprof"
	}

	start := head[:min(len(head), len(perfMagic))]
	return fmt.Sprintf("it starts with %q instead of %q", start, perfMagic)
}

// scriptText matches what perf script prints.
var scriptText = sync.OnceValue(func() *regexp.Regexp {
	const (
		timestamp  = `\s\d+\.\d{6,9}:\s`
		headerLine = `^# (captured on|========)`
		stackFrame = `^\t *[0-9a-f]+ .* \(.*\)\r?$`
	)
	return regexp.MustCompile(`(?m)` + timestamp + `|` + headerLine + `|` + stackFrame)
})

func identifyText(head []byte) string {
	switch {
	case scriptText().Match(head):
		return "it is the text that perf script prints; open the recording that it was made from"
	case bytes.Contains(head, []byte(`{"perfdata"`)):
		return "it is the text form of a recording; perfdump asm turns it into one"
	}
	return "it is text"
}

// isPprof looks for the first field of a profile.proto, which has no magic number.
func isPprof(b []byte) bool {
	// The protobuf tags of the fields that a profile starts with.
	const (
		sampleTypeTag = 0x0a
		periodTypeTag = 0x5a
		timeTag       = 0x48
		typeTag       = 0x08 // the first field of a sample type or period type

		maxValueTypeSize = 12
		varintGoesOn     = 0x80
	)
	if len(b) <= 10 {
		return false
	}

	switch b[0] {
	case sampleTypeTag, periodTypeTag:
		return b[1] <= maxValueTypeSize && b[2] == typeTag
	case timeTag:
		// The Go runtime writes the time first. It is a varint of nine bytes.
		return b[8] >= varintGoesOn && b[9] < varintGoesOn
	}
	return false
}
