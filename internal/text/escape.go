// Package text makes strings from a recording safe to show, and lays them out for a terminal.
package text

import (
	"fmt"
	"unicode"
	"unicode/utf8"
)

// Quote appends s as a JSON string that is also safe on a terminal.
// Bytes that are not UTF-8 become U+FFFD.
func Quote[T ~string | ~[]byte](dst []byte, s T) []byte {
	dst = append(dst, '"')

	// Bytes that need no escape are copied in stretches. The current one begins at start.
	start := 0
	for i := 0; i < len(s); {
		if b := s[i]; printableASCII(b) && b != '"' && b != '\\' {
			i++
			continue
		}

		dst = append(dst, s[start:i]...)
		end := min(i+utf8.UTFMax, len(s))
		r, size := utf8.DecodeRuneInString(string(s[i:end]))
		dst = appendQuotedRune(dst, r)
		i += size
		start = i
	}

	dst = append(dst, s[start:]...)
	return append(dst, '"')
}

// appendQuotedRune appends r as it is written inside a JSON string.
func appendQuotedRune(dst []byte, r rune) []byte {
	switch r {
	case '"', '\\':
		return append(dst, '\\', byte(r))
	case '\n':
		return append(dst, `\n`...)
	case '\t':
		return append(dst, `\t`...)
	}
	return appendSafeRune(dst, r)
}

// appendSafeRune appends r, as a JSON escape if a terminal would act on it.
func appendSafeRune(dst []byte, r rune) []byte {
	if unsafeRune(r) {
		return fmt.Appendf(dst, `\u%04x`, r)
	}
	return utf8.AppendRune(dst, r)
}

// Escape appends s with control characters and bytes that are not UTF-8
// spelled out, so that it can neither drive a terminal nor start a line.
func Escape(dst []byte, s string) []byte {
	start := 0 // of the bytes that have not been copied yet
	for i := 0; i < len(s); {
		if printableASCII(s[i]) {
			i++
			continue
		}

		// A single byte that gets here is a control character or not UTF-8.
		r, size := utf8.DecodeRuneInString(s[i:])
		if size == 1 || unsafeRune(r) {
			dst = append(dst, s[start:i]...)
			for j := range size {
				dst = fmt.Appendf(dst, `\x%02x`, s[i+j])
			}
			start = i + size
		}
		i += size
	}
	return append(dst, s[start:]...)
}

// EscapeJSON makes compact, valid JSON as safe on a terminal as Quote's strings are.
func EscapeJSON(text []byte) []byte {
	var out []byte
	for _, r := range string(text) {
		out = appendSafeRune(out, r)
	}
	return out
}

func printableASCII(b byte) bool { return b >= ' ' && b <= '~' }

// unsafeRune reports whether r can drive a terminal or reorder the text around it.
func unsafeRune(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }
