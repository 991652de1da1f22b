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
	start := 0
	for i := 0; i < len(s); {
		if b := s[i]; b >= ' ' && b < 0x7f && b != '"' && b != '\\' {
			i++
			continue
		}
		dst = append(dst, s[start:i]...)
		r, n := utf8.DecodeRuneInString(string(s[i:min(i+utf8.UTFMax, len(s))]))
		switch {
		case r == '"' || r == '\\':
			dst = append(dst, '\\', byte(r))
		case r == '\n':
			dst = append(dst, `\n`...)
		case r == '\t':
			dst = append(dst, `\t`...)
		case unsafeRune(r):
			dst = fmt.Appendf(dst, `\u%04x`, r)
		default:
			dst = utf8.AppendRune(dst, r)
		}
		i += n
		start = i
	}
	return append(append(dst, s[start:]...), '"')
}

// Escape appends s with control characters and bytes that are not UTF-8
// spelled out, so that it can neither drive a terminal nor start a line.
func Escape(dst []byte, s string) []byte {
	start := 0
	for i := 0; i < len(s); {
		if s[i] >= ' ' && s[i] < 0x7f {
			i++
			continue
		}
		r, n := utf8.DecodeRuneInString(s[i:])
		if unsafeRune(r) || n == 1 {
			dst = append(dst, s[start:i]...)
			for j := range n {
				dst = fmt.Appendf(dst, `\x%02x`, s[i+j])
			}
			start = i + n
		}
		i += n
	}
	return append(dst, s[start:]...)
}

// EscapeJSON makes compact, valid JSON as safe on a terminal as Quote's strings are.
func EscapeJSON(text []byte) (out []byte) {
	for _, r := range string(text) {
		if unsafeRune(r) {
			out = fmt.Appendf(out, `\u%04x`, r)
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	return out
}

func unsafeRune(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }
