package wire

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/goperfdata/go-perfdata/internal/text"
)

// A scope is an open JSON object or array. The layout asks it for members, in its own order. A member
// that the layout never asks for is an error when the scope closes, and one that is missing reads as zero.
type scope struct {
	name    string // its key in the scope around it
	list    bool
	members []Member
	next    int      // list: the element to read
	asked   []string // object: the keys that the layout knows
	taken   uint64   // object: a bit for each of the first members whose value the layout has got
}

// Parser returns a Codec that reads the members of a JSON object. Call EndObject last.
func Parser(object []byte, slack *Slack) Codec {
	var c Codec
	c.ResetParser(object, slack)
	return c
}

// ResetParser makes c what Parser returns, and reuses the memory of its scopes.
func (c *Codec) ResetParser(object []byte, slack *Slack) {
	*c = Codec{mode: parsing, slack: slack, scopes: c.scopes[:0]}
	object = bytes.TrimSpace(object)
	if !isPlainJSON(object) {
		object = c.checkJSON(object)
	}
	c.openScope("", object, '{')
}

// checkJSON fails unless object is valid. It returns nil for one that cannot be split into members.
func (c *Codec) checkJSON(object []byte) []byte {
	if !json.Valid(object) {
		// Only Unmarshal says what is wrong.
		cause := json.Unmarshal(object, new(json.RawMessage))
		c.Fail("", fmt.Errorf("not JSON: %w", cause))
		return nil
	}
	if !utf8.Valid(object) {
		c.Fail("", errors.New(`not UTF-8; give other bytes as {"hex": "..."}`))
	}
	return object
}

// startsWith tells the kind of a JSON value by its first byte. A missing value is of no kind.
func startsWith(value []byte, first byte) bool { return len(value) > 0 && value[0] == first }

// innermost returns the scope that is being read.
func (c *Codec) innermost() *scope { return &c.scopes[len(c.scopes)-1] }

// openScope enters the object or array v and returns its length. A missing one is empty.
func (c *Codec) openScope(name string, v []byte, bracket byte) int {
	// The slices of a scope that was closed at this depth are used again.
	depth := len(c.scopes)
	room := slices.Grow(c.scopes, 1)[:depth+1]
	s := &room[depth]
	*s = scope{name: name, list: bracket == '[', members: s.members[:0], asked: s.asked[:0]}

	switch {
	case len(v) == 0:
	case v[0] == bracket:
		s.members = appendMembers(s.members, v)
	case s.list:
		c.reject(name, "needs a list in [ ]")
	default:
		c.reject(name, "needs an object in { }")
	}

	c.scopes = room
	return len(s.members)
}

// closeScope leaves the innermost object or array.
func (c *Codec) closeScope() {
	if s := c.innermost(); !s.list && c.failure == nil {
		c.checkKeys(s)
	}
	c.scopes = c.scopes[:len(c.scopes)-1]
}

// checkKeys rejects the first key of an object that is unknown or repeated.
func (c *Codec) checkKeys(s *scope) {
	if bits.OnesCount64(s.taken) == len(s.members) {
		return
	}

	for i, m := range s.members {
		if !slices.Contains(s.asked, m.Key) {
			key := string(text.Escape(nil, m.Key))
			c.reject(key, "unknown key; the keys here are "+strings.Join(s.asked, ", "))
			return
		}
		if hasKey(s.members[:i], m.Key) {
			c.reject(m.Key, "key given twice")
			return
		}
	}
}

// pathIn names a member of the innermost of scopes, or its current element, such as "data[1].id".
func pathIn(scopes []scope, name string) string {
	if len(scopes) == 0 {
		return name
	}

	s := &scopes[len(scopes)-1]
	outer := pathIn(scopes[:len(scopes)-1], s.name)
	switch {
	case s.list:
		return outer + "[" + strconv.Itoa(s.next-1) + "]"
	case outer != "":
		return outer + "." + name
	}
	return name
}

// reject fails at a member of the innermost scope.
func (c *Codec) reject(name, cause string) { c.Fail(pathIn(c.scopes, name), errors.New(cause)) }

// Has reports whether the object being parsed has the key.
func (c *Codec) Has(name string) bool {
	return c.mode == parsing && hasKey(c.innermost().members, name)
}

// Raw returns the JSON value of a key, or nil, for a parser outside this layout.
func (c *Codec) Raw(name string) []byte { return c.member(name) }

// member returns the named value, or the next element of a list. A value that is null counts as missing.
func (c *Codec) member(name string) []byte {
	s := c.innermost()
	if s.list {
		element := s.members[s.next]
		s.next++
		return element.Value
	}

	s.asked = append(s.asked, name)
	for i := range s.members {
		if m := &s.members[i]; sameKey(m.Key, name) && string(m.Value) != "null" {
			s.taken |= 1 << i
			return m.Value
		}
	}
	return nil
}

// parseNumber reads a decimal or 0x integer that fits width bits, signed or not.
func parseNumber(s string, width int) (uint64, bool) {
	if strings.HasPrefix(s, "-") {
		v, err := strconv.ParseInt(s, 10, width)
		return uint64(v) & lowBits(width), err == nil
	}

	const hexPrefix = "0x"
	base := 10
	if len(s) > len(hexPrefix) && s[0] == '0' && (s[1] == 'x' || s[1] == 'X') {
		s = s[len(hexPrefix):]
		base = 16
	}
	v, err := strconv.ParseUint(s, base, width)
	return v, err == nil
}

// parseInteger reads v, which is a JSON number or a string that holds one.
func (c *Codec) parseInteger(name string, v []byte, width int) uint64 {
	if len(v) == 0 {
		return 0
	}

	digits := v
	if startsWith(v, '"') {
		digits = v[1 : len(v)-1]
	}
	n, ok := parseNumber(string(digits), width)
	if !ok {
		c.reject(name, fmt.Sprintf(`%.40s is not an integer of %d bits, in decimal or as "0x..."`, v, width))
		return 0
	}
	return n
}

// parseFloat reads a JSON number, or the bits of a value that JSON has no number for.
func (c *Codec) parseFloat(name string) float64 {
	v := c.member(name)
	if len(v) == 0 {
		return 0
	}
	if bytes.HasPrefix(v, []byte(`"0x`)) {
		return math.Float64frombits(c.parseInteger(name, v, 64))
	}

	f, err := strconv.ParseFloat(string(v), 64)
	if err != nil {
		c.reject(name, fmt.Sprintf("%.40s is not a number", v))
	}
	return f
}

func (c *Codec) parseBool(name string) bool {
	v := c.member(name)
	switch string(v) {
	case "true", "1":
		return true
	case "", "false", "0":
		return false
	}

	c.reject(name, fmt.Sprintf("%.40s is neither true nor false", v))
	return false
}

func (c *Codec) parseString(name string, v []byte) []byte {
	if len(v) == 0 {
		return nil
	}
	if v[0] != '"' {
		c.reject(name, fmt.Sprintf("%.40s is not a string", v))
		return nil
	}
	return unquote(v)
}

func (c *Codec) parseBytes(name string) []byte {
	digits := c.parseString(name, c.member(name))
	b, err := hex.AppendDecode(nil, digits)
	if err != nil {
		c.reject(name, "needs pairs of hex digits")
	}
	return b
}
