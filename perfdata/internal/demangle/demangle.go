// Package demangle turns the linker's name of a C++, Rust or OCaml function into one that people read.
package demangle

import (
	"strings"

	itanium "github.com/ianlancetaylor/demangle"
)

// A Style says how much of a name is printed.
type Style uint8

const (
	// Full is what perf 7.3 prints.
	Full Style = iota

	// Short has no parameters, return type, template arguments or clone suffix.
	// Overloads and instances of one template so share a name.
	Short
)

// A short linkage name can expand without bound. The limits are far above what compilers write.
const (
	maxLinkageLength = 1 << 14
	maxLengthLog2    = 16
)

// Name returns the readable form of a linkage name. A name that is not mangled, or is
// malformed, is returned as it is. A suffix such as "@plt" or a symbol version stays.
func Name(linkage string, style Style) string {
	if len(linkage) > maxLinkageLength {
		return linkage
	}
	mangled, _, _ := strings.Cut(linkage, "@")
	suffix := linkage[len(mangled):]

	plain := demangle(mangled, style)
	if plain == "" {
		return linkage
	}
	return plain + suffix
}

// demangle returns "" for a name that it cannot read.
func demangle(mangled string, style Style) (plain string) {
	defer func() {
		if recover() != nil {
			plain = "" // the library panics on some malformed names
		}
	}()

	switch {
	case strings.HasPrefix(mangled, "_R"), isLegacyRust(mangled):
		return rust(mangled, style)
	case strings.HasPrefix(mangled, "_Z") && style == Short:
		return shortCPlusPlus(mangled)
	case strings.HasPrefix(mangled, "_Z"):
		return inFull(mangled)
	default:
		return ocaml(mangled, style)
	}
}

// inFull returns "" for a malformed C++ or Rust name, and for one that would be cut off.
func inFull(mangled string) string {
	plain, err := itanium.ToString(mangled, itanium.MaxLength(maxLengthLog2))
	if err != nil || len(plain) >= 1<<maxLengthLog2 {
		return ""
	}
	return plain
}
