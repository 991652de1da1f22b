package export

import (
	"cmp"
	"path"
	"regexp"
	"strings"
)

var (
	// v8Name matches "JS:*fib /a/n.js:1:13". The mark before the function is its compiler's tier.
	v8Name = regexp.MustCompile(`^(?:JS|LazyCompile|Function|InterpretedFunction|Script|Eval):[*~^+]?'?` +
		`((?:[gs]et )?\S*)(?: (.*))?$`)
	// v8Stub matches the names of V8's own generated code.
	v8Stub = regexp.MustCompile(`^(?:Builtin:|Builtins_|BytecodeHandler:|Stub:|Handler:)(.+)`)
	// pythonName matches "py::fib:/a/p.py".
	pythonName = regexp.MustCompile(`^py::([^:]+):`)
	// operatorName matches a C++ operator, whose brackets need not pair up.
	operatorName = regexp.MustCompile(`^operator(\(\)|\[\]| [^(]+|[^\w\s(]+)`)
	// dependentPart matches a part of a name that says nothing without the part before it.
	dependentPart = regexp.MustCompile(`^(\{.*|\d+|(func|gowrap|deferwrap)\d+|h[0-9a-f]{16}|operator\(\)|\$_\d+` +
		`|abi0|isra|constprop|part|cold|llvm|lto_priv|localalias|__uniq|new)$`)
)

// shortLabel returns the function's own name, for a frame that has no room for all of its label.
// Packages, namespaces, arguments and files go, since they are what neighbours have in common.
func shortLabel(name string) string {
	if strings.HasPrefix(name, "[") || strings.HasPrefix(name, "RegExp:") {
		return name
	}
	if match := v8Name.FindStringSubmatch(name); match != nil {
		function := match[1]
		file := cmp.Or(match[2], name)
		return cmp.Or(function, path.Base(file))
	}
	if match := v8Stub.FindStringSubmatch(name); match != nil {
		return match[1]
	}
	if match := pythonName.FindStringSubmatch(name); match != nil {
		return match[1]
	}

	parts := nameParts(name)
	if len(parts) == 0 {
		return name
	}
	first := len(parts) - 1
	for first > 0 && dependentPart.MatchString(parts[first]) {
		first--
	}

	separator := "."
	if strings.Contains(name, "::") {
		separator = "::"
	}
	return strings.Join(parts[first:], separator)
}

// nameParts splits a name at its colons and dots, and leaves out what is in brackets other than braces.
func nameParts(name string) []string {
	var parts []string
	var part []byte
	endPart := func() {
		word := strings.TrimSuffix(strings.TrimSpace(string(part)), " const")
		if word != "" {
			parts = append(parts, word)
		}
		part = part[:0]
	}

	depth := 0
	for i := 0; i < len(name); i++ {
		if len(part) == 0 && depth == 0 {
			operator := operatorName.FindString(name[i:])
			part = append(part, operator...)
			i += len(operator)
			if i == len(name) {
				break
			}
		}

		switch c := name[i]; {
		case c == '<' || c == '(' || c == '[':
			depth++
		case c == '>' && strings.HasSuffix(name[:i], "-"):
			// The arrow before a Rust return type closes nothing.
		case c == '>' || c == ')' || c == ']':
			depth = max(0, depth-1)
		case depth > 0:
			// It is within brackets.
		case c == ':' || c == '.':
			endPart()
		default:
			part = append(part, c)
		}
	}
	endPart()
	return parts
}

// fitted returns as much of a label as a number of letters can show. The page's script does the same.
func (l flameLabel) fitted(room int) string {
	if len([]rune(l.Name)) <= room {
		return l.Name
	}
	short := []rune(cmp.Or(l.Short, l.Name))
	if len(short) <= room {
		return string(short)
	}
	return string(short[:room-1]) + "…"
}
