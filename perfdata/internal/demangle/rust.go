package demangle

import (
	"regexp"
	"strconv"
	"strings"
)

// legacyRust matches a Rust name in the form of a C++ one. Its last part is a hash.
var legacyRust = regexp.MustCompile(`^_ZN.*17h[0-9a-f]{16}E(\.|$)`)

// keepUnderscores doubles the underscore that starts a part of a legacy Rust
// name, as in _mm_set1_epi8. Package demangle drops one, which is right only before a "$".
func keepUnderscores(mangled string) string {
	const prefix = "_ZN"
	if !legacyRust.MatchString(mangled) {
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
