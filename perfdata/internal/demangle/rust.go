package demangle

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// legacyRust matches a Rust name in the form of a C++ one. Its last part is a hash.
var legacyRust = regexp.MustCompile(`^_ZN.*17h[0-9a-f]{16}E(\.|$)`)

func isLegacyRust(mangled string) bool {
	return strings.Contains(mangled, "17h") && legacyRust.MatchString(mangled) // the first test is much quicker
}

func rust(mangled string, style Style) string {
	plain := inFull(keepUnderscores(mangled))
	if style == Short {
		return dropGenerics(plain)
	}
	return plain
}

// dropGenerics removes the brackets that follow a name, as in "Vec<T>" and "swap::<T>".
// Those that are a part of the path stay, as in "<Vec as Drop>::drop" and "slice::<impl [T]>::sort".
func dropGenerics(name string) string {
	var out []byte
	depth := 0 // of the brackets being dropped
	for i := range len(name) {
		c := name[i]
		isArrow := c == '>' && i > 0 && name[i-1] == '-'
		switch {
		case c == '<' && depth > 0:
			depth++
		case c == '<' && startsGenerics(name[:i], name[i:]):
			depth++
			out = bytes.TrimSuffix(out, []byte("::"))
		case c == '>' && depth > 0 && !isArrow:
			depth--
		case depth == 0:
			out = append(out, c)
		}
	}
	return string(out)
}

func startsGenerics(before, rest string) bool {
	if strings.HasSuffix(before, "::") {
		return !strings.HasPrefix(rest, "<impl ")
	}
	last, _ := utf8.DecodeLastRuneInString(before)
	return unicode.IsLetter(last) || unicode.IsDigit(last) || last == '_'
}

// keepUnderscores doubles the underscore that starts a part of a legacy Rust
// name, as in _mm_set1_epi8. The library drops one, which is right only before a "$".
func keepUnderscores(mangled string) string {
	const prefix = "_ZN"
	if !isLegacyRust(mangled) {
		return mangled
	}

	var out strings.Builder
	out.WriteString(prefix)
	rest := mangled[len(prefix):]
	for {
		part, after, ok := cutNamePart(rest)
		if !ok {
			return out.String() + rest
		}
		if strings.HasPrefix(part, "_") && !strings.HasPrefix(part, "_$") {
			part = "_" + part
		}
		out.WriteString(strconv.Itoa(len(part)))
		out.WriteString(part)
		rest = after
	}
}

// cutNamePart reads one part of a mangled name: its length in decimal, and then its text.
func cutNamePart(s string) (part, after string, ok bool) {
	text := strings.TrimLeft(s, "0123456789")
	digits := s[:len(s)-len(text)]
	length, err := strconv.Atoi(digits)
	if err != nil || length > len(text) {
		return "", "", false
	}
	return text[:length], text[length:], true
}
