package wire

import (
	"fmt"
	"strings"
)

// ParseEnum reads a value of width bits that is given as a number or as one of names, which is indexed
// by value. Case does not count, and "_" is the same as "-". Call it only if c is Parsing.
func (c *Codec) ParseEnum(name string, width int, names []string) uint64 {
	value := c.member(name)
	word, isName := Name(value)
	if !isName {
		return c.parseInteger(name, value, width)
	}

	hyphenated := strings.ReplaceAll(word, "_", "-")
	for i, known := range names {
		if strings.EqualFold(strings.ReplaceAll(known, "_", "-"), hyphenated) {
			return uint64(i)
		}
	}
	c.reject(name, fmt.Sprintf("%.40q is neither a number nor one of %s", word, strings.Join(names, ", ")))
	return 0
}

// Name returns the text of a valid JSON value if that is a string, and not one that holds an integer.
func Name(value []byte) (string, bool) {
	if !startsWith(value, '"') {
		return "", false
	}
	word := string(unquote(value))
	_, isNumber := parseNumber(word, 64)
	return word, !isNumber
}
