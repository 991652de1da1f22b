package tracefmt

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

type tokenKind uint8

const (
	tokenEnd tokenKind = iota
	tokenWord
	tokenNumber
	tokenString
	tokenChar
	tokenOperator
)

// A token is a piece of C. The text of a string or a character is its content, with escapes resolved.
type token struct {
	kind tokenKind
	text string
}

func (t token) is(operator string) bool { return t.kind == tokenOperator && t.text == operator }

var twoByteOperators = []string{"->", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++", "--"}

// tokenize splits a print format into tokens.
func tokenize(source string) ([]token, error) {
	var tokens []token
	for {
		source = strings.TrimLeft(source, " \t\r\n")
		if source == "" {
			return tokens, nil
		}

		next, size := firstToken(source)
		if size == 0 {
			return nil, fmt.Errorf("no closing quote in %.20q", source)
		}
		tokens = append(tokens, next)
		source = source[size:]
	}
}

// firstToken returns the token that source starts with and its size, which is 0 for an unclosed quote.
func firstToken(source string) (token, int) {
	kind := tokenOperator
	size := 1

	switch first := source[0]; {
	case first == '"':
		return quotedToken(tokenString, source)
	case first == '\'':
		return quotedToken(tokenChar, source)
	case isDigit(first):
		kind = tokenNumber
		size = prefixSize(source, isWordByte)
	case isWordByte(first):
		kind = tokenWord
		size = prefixSize(source, isWordByte)
	case len(source) >= 2 && slices.Contains(twoByteOperators, source[:2]):
		size = 2
	}
	return token{kind: kind, text: source[:size]}, size
}

func quotedToken(kind tokenKind, source string) (token, int) {
	quote := source[0]
	var content []byte

	rest := source[1:]
	for rest != "" {
		if rest[0] == quote {
			return token{kind: kind, text: string(content)}, len(source) - len(rest) + 1
		}

		char, size := firstChar(rest)
		content = append(content, char)
		rest = rest[size:]
	}
	return token{}, 0
}

// firstChar returns the first character in the inside of a literal, and the size of its spelling.
func firstChar(text string) (char byte, size int) {
	if text[0] != '\\' || len(text) == 1 {
		return text[0], 1
	}

	// Go has C's escapes, except for octal ones of fewer than three digits.
	decoded, _, rest, err := strconv.UnquoteChar(text, 0)
	if err == nil {
		return byte(decoded), len(text) - len(rest)
	}
	if isDigit(text[1]) {
		return text[1] - '0', 2
	}
	return text[1], 2
}

// prefixSize returns how many bytes at the start of text are accepted.
func prefixSize(text string, accept func(byte) bool) int {
	size := 0
	for size < len(text) && accept(text[size]) {
		size++
	}
	return size
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isAlphanumeric(c byte) bool {
	return isDigit(c) || ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z')
}

func isWordByte(c byte) bool { return c == '_' || isAlphanumeric(c) }
