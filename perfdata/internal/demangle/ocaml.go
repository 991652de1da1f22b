package demangle

import (
	"encoding/hex"
	"regexp"
	"strings"
)

var (
	// ocamlEscape matches the separator of modules, and a character of an operator in hexadecimal.
	ocamlEscape = regexp.MustCompile(`__|\$[2-7][0-9a-fA-F]`)

	// ocamlStamp matches the number with which the compiler makes a name unique.
	ocamlStamp = regexp.MustCompile(`_[0-9]+$`)
)

// ocaml reads a name such as camlStdlib__List__map_123. It returns "" for any other kind.
func ocaml(mangled string, style Style) string {
	path, ok := strings.CutPrefix(mangled, "caml")
	startsWithModule := ok && path != "" && 'A' <= path[0] && path[0] <= 'Z'
	if !startsWithModule {
		return ""
	}

	if style == Short {
		path = ocamlStamp.ReplaceAllString(path, "")
	}
	return ocamlEscape.ReplaceAllStringFunc(path, func(escape string) string {
		if escape == "__" {
			return "."
		}
		character, _ := hex.DecodeString(escape[1:]) // the pattern has checked the digits
		return string(character)
	})
}
