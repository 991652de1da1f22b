package perfscript

import (
	"bytes"
	"fmt"
	"slices"
	"unicode"

	line "github.com/goperfdata/go-perfdata/perfdata/internal/scriptline"
)

// appendBPFOutput appends what a BPF program wrote as a hex dump, and again as a string if it is one.
func appendBPFOutput(b, raw []byte) []byte {
	const rowBytes, hexWidth = 8, 3

	b = append(b, '\n')
	label := "BPF output:"
	for offset := 0; offset < len(raw); offset += rowBytes {
		row := raw[offset:min(offset+rowBytes, len(raw))]
		missing := rowBytes - len(row)

		b = fmt.Appendf(b, "%17s %04x: % x  ", label, offset, row)
		b = line.AppendFill(b, missing*hexWidth, ' ')
		for _, c := range row {
			if isUnprintable(c) {
				c = '.'
			}
			b = append(b, c)
		}
		b = line.AppendFill(b, missing, ' ')
		b = append(b, '\n')
		label = ""
	}

	text := bytes.TrimRight(raw, "\x00")
	if len(text) < len(raw) && !slices.ContainsFunc(text, isUnprintable) {
		b = fmt.Appendf(b, "%17s \"%s\"\n", "BPF string:", text)
	}
	return b
}

// isUnprintable reports whether a byte is a control character in Latin-1, which perf takes the bytes for.
func isUnprintable(c byte) bool { return unicode.IsControl(rune(c)) }
