package symbolize

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// demangled returns a C++ or Rust name as perf 7.3 prints it, or "" for any other.
func demangled(linkage string) (name string) {
	if !strings.HasPrefix(linkage, "_Z") && !strings.HasPrefix(linkage, "_R") {
		return ""
	}
	const maxLengthLog2 = 16
	mangled, _, _ := strings.Cut(linkage, "@") // what follows is "plt" or a version
	_ = survive(func() error {
		plain, err := demangle.ToString(keepUnderscores(mangled), demangle.MaxLength(maxLengthLog2))
		if err == nil {
			name = plain + linkage[len(mangled):]
		}
		return err
	})
	return name
}

var legacyRust = regexp.MustCompile(`^_ZN.*17h[0-9a-f]{16}E(\.|$)`)

// keepUnderscores doubles the underscore that starts a part of a legacy Rust
// name, as in _mm_set1_epi8. Package demangle drops one, which is right only before a "$".
func keepUnderscores(mangled string) string {
	if !legacyRust.MatchString(mangled) {
		return mangled
	}
	out, rest := []byte("_ZN"), mangled[len("_ZN"):]
	for {
		after := strings.TrimLeft(rest, "0123456789")
		n, err := strconv.Atoi(rest[:len(rest)-len(after)])
		if err != nil || n > len(after) {
			return string(out) + rest
		}
		part := after[:n]
		if strings.HasPrefix(part, "_") && !strings.HasPrefix(part, "_$") {
			part = "_" + part
		}
		out, rest = append(strconv.AppendInt(out, int64(len(part)), 10), part...), after[n:]
	}
}
