package wire

// Checking a line with package json takes longer than all the rest of parsing it. Nearly all lines are in a
// subset of JSON that is quick to recognize: objects, lists, integers and true, strings of printable ASCII
// without escapes, and spaces. Whatever is not in the subset is left to package json, valid or not.

const (
	// notPlain is returned in place of an index where the text leaves the subset.
	notPlain = -1
	// maxPlainDepth bounds the recursion.
	maxPlainDepth = 8
)

// isPlainJSON reports whether b is one value of the subset, and so is valid JSON and UTF-8.
func isPlainJSON(b []byte) bool { return skipPlainValue(b, 0, 0) == len(b) }

// skipPlainValue returns the index after the value that starts at b[i].
func skipPlainValue(b []byte, i, depth int) int {
	if i >= len(b) || depth > maxPlainDepth {
		return notPlain
	}

	switch b[i] {
	case '"':
		return skipPlainString(b, i)
	case '{':
		return skipPlainMembers(b, i, '}', depth)
	case '[':
		return skipPlainMembers(b, i, ']', depth)
	case 't':
		if end := i + len("true"); end <= len(b) && string(b[i:end]) == "true" {
			return end
		}
		return notPlain
	case '-':
		return skipDigits(b, i+1)
	}
	return skipDigits(b, i)
}

// skipPlainMembers skips the object or list that starts at b[i].
func skipPlainMembers(b []byte, i int, closing byte, depth int) int {
	i = skipSpaces(b, i+1)
	if hasAt(b, i, closing) {
		return i + 1
	}

	for {
		if closing == '}' {
			i = skipPlainString(b, i)
			if !hasAt(b, i, ':') {
				return notPlain
			}
			i = skipSpaces(b, i+1)
		}

		i = skipPlainValue(b, i, depth+1)
		if hasAt(b, i, closing) {
			return i + 1
		}
		if !hasAt(b, i, ',') {
			return notPlain
		}
		i = skipSpaces(b, i+1)
	}
}

func skipPlainString(b []byte, i int) int {
	if !hasAt(b, i, '"') {
		return notPlain
	}

	for n, char := range b[i+1:] {
		if char == '"' {
			return i + n + len(`""`)
		}
		if char < ' ' || char > '~' || char == '\\' {
			break
		}
	}
	return notPlain
}

// skipDigits skips a number. JSON allows no digit after a leading zero.
func skipDigits(b []byte, start int) int {
	if hasAt(b, start, '0') {
		return start + 1
	}

	i := start
	for i < len(b) && b[i] >= '0' && b[i] <= '9' {
		i++
	}
	if i == start {
		return notPlain
	}
	return i
}

func skipSpaces(b []byte, i int) int {
	for hasAt(b, i, ' ') {
		i++
	}
	return i
}

// hasAt reports whether b[i] is char. The index may be notPlain, or the end of b.
func hasAt(b []byte, i int, char byte) bool { return uint(i) < uint(len(b)) && b[i] == char }
