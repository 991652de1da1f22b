package perfdata

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"sync"

	"github.com/goperfdata/go-perfdata/header"
)

// sniffSize is how much of an input is looked at to tell what it is.
const sniffSize = 4096

const (
	gzipMagic = "\x1f\x8b"
	zstdMagic = "\x28\xb5\x2f\xfd"
)

func packed(head []byte) bool {
	return bytes.HasPrefix(head, []byte(gzipMagic)) || bytes.HasPrefix(head, []byte(zstdMagic))
}

// decodeHeader decodes the start of an input and, if it is no recording, says what it is.
func decodeHeader(h *header.File, head []byte, name string) error {
	err := named(h.Decode(head), name)
	if errors.Is(err, ErrNotPerfData) {
		return damage(header.Position{File: name}, "", ErrNotPerfData, identify(head))
	}
	return err
}

var scriptText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)\s\d+\.\d{6,9}:\s|^# (captured on|========)|^\t *[0-9a-f]+ .* \(.*\)\r?$`)
})

func identify(head []byte) string {
	for _, kind := range []struct {
		offset       int
		magic, story string
	}{
		{257, "ustar", "it is a tar archive; unpack it and open the recording inside"},
		{0, "version https://git-lfs", "it is a Git LFS pointer; run git lfs pull to get the recording"},
		{0, "PK\x03\x04", "it is a zip archive; unpack it and open the recording inside"},
		{0, "BZh", "it is packed with bzip2; unpack it first (perf archive packs binaries, not the recording)"},
		{0, "\xfd7zXZ", "it is packed with xz; unpack it first"},
		{0, gzipMagic, "it is packed twice; unpack it once first"},
		{0, zstdMagic, "it is packed twice; unpack it once first"},
		{0, "\x7fELF", "it is an ELF binary"},
		{0, "\xff\xfeP\x00E\x00R\x00F\x00", "it is a recording that was converted to UTF-16, as > does in Windows PowerShell; copy it again as binary"},
		{0, "SIMPLEPERF", "it is the output of simpleperf report-sample"},
	} {
		if len(head) > kind.offset && bytes.HasPrefix(head[kind.offset:], []byte(kind.magic)) {
			return kind.story
		}
	}
	switch at := bytes.Index(head, []byte("PERFILE2")); {
	case len(head) == 0:
		return "the file is empty"
	case isText(head) && scriptText().Match(head):
		return "it is the text that perf script prints; open the recording that it was made from"
	case isText(head) && bytes.Contains(head, []byte(`{"perfdata"`)):
		return "it is the text form of a recording; perfdump asm turns it into one"
	case isText(head):
		return "it is text"
	case at > 0:
		return fmt.Sprintf("a recording starts after %d other bytes; tail -c +%d removes them", at, at+1)
	case isPprof(head):
		return "it is a pprof profile; open it with go tool pprof"
	}
	return fmt.Sprintf("it starts with %q instead of \"PERFILE2\"", head[:min(len(head), 8)])
}

// isPprof looks for the first field of a profile.proto: a sample type, or the
// time that the Go runtime writes first, which takes nine bytes.
func isPprof(b []byte) bool {
	return len(b) > 10 && ((b[0] == 0x0a || b[0] == 0x5a) && b[1] <= 12 && b[2] == 0x08 || b[0] == 0x48 && b[8] >= 0x80 && b[9] < 0x80)
}
