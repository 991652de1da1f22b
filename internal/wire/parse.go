package wire

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/goperfdata/go-perfdata/internal/text"
)

// A node is an open JSON object or array. A member that the layout never asks
// for is an error, and one that is missing reads as zero.
type node struct {
	name    string
	list    bool
	members []Member
	next    int      // list: the element to read
	asked   []string // object: the keys that the layout knows
}

// A Member is a key and its value in a JSON object, or an element of an array.
type Member struct {
	Key   string
	Value []byte
}

// Parser returns a Codec that reads the members of a JSON object. Call EndObject last.
func Parser(object []byte, slack *Slack) Codec {
	c := Codec{mode: parsing, slack: slack}
	object = bytes.TrimSpace(object)
	if !json.Valid(object) {
		c.Fail("", fmt.Errorf("not JSON: %w", json.Unmarshal(object, new(json.RawMessage))))
		object = nil
	} else if !utf8.Valid(object) {
		c.Fail("", errors.New(`not UTF-8; give other bytes as {"hex": "..."}`))
	}
	c.open("", object, '{')
	return c
}

// Members splits a valid JSON object or array.
func Members(v []byte) []Member {
	var members []Member
	var key string
	depth, start := 0, 1
	for i := 0; i < len(v); i++ {
		switch v[i] {
		case '"':
			for i++; v[i] != '"'; i++ {
				if v[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			depth++
		case ':':
			if depth == 1 {
				key, start = string(unquote(bytes.TrimSpace(v[start:i]))), i+1
			}
		case ',', '}', ']':
			if value := v[min(start, i):i]; depth == 1 {
				if value = bytes.TrimSpace(value); len(value) > 0 {
					members = append(members, Member{key, value})
				}
				start = i + 1
			}
			if v[i] != ',' {
				depth--
			}
		}
	}
	return members
}

// unquote returns the text of a valid JSON string.
func unquote(v []byte) []byte {
	var s string
	if bytes.IndexByte(v, '\\') < 0 || json.Unmarshal(v, &s) != nil {
		return v[1 : len(v)-1]
	}
	return []byte(s)
}

// open enters the object or array v and returns its length.
func (c *Codec) open(name string, v []byte, bracket byte) int {
	n := node{name: c.path(name), list: bracket == '['}
	switch {
	case len(v) == 0:
	case v[0] == bracket:
		n.members = Members(v)
	case n.list:
		c.reject(name, "needs a list in [ ]")
	default:
		c.reject(name, "needs an object in { }")
	}
	c.scopes = append(c.scopes, n)
	return len(n.members)
}

func (c *Codec) close() {
	n := &c.scopes[len(c.scopes)-1]
	for i, m := range n.members {
		if n.list || c.failure != nil {
			break
		}
		if !slices.Contains(n.asked, m.Key) {
			c.reject(string(text.Escape(nil, m.Key)), "unknown key; the keys here are "+strings.Join(n.asked, ", "))
		} else if slices.ContainsFunc(n.members[:i], func(o Member) bool { return o.Key == m.Key }) {
			c.reject(m.Key, "key given twice")
		}
	}
	c.scopes = c.scopes[:len(c.scopes)-1]
}

// path names a member of the innermost node, or its current element.
func (c *Codec) path(name string) string {
	if len(c.scopes) == 0 {
		return name
	}
	switch n := &c.scopes[len(c.scopes)-1]; {
	case n.list:
		return n.name + "[" + strconv.Itoa(n.next-1) + "]"
	case n.name != "":
		return n.name + "." + name
	}
	return name
}

func (c *Codec) reject(name, cause string) { c.Fail(c.path(name), errors.New(cause)) }

// Has reports whether the object being parsed has the key.
func (c *Codec) Has(name string) bool {
	return c.mode == parsing && slices.ContainsFunc(c.scopes[len(c.scopes)-1].members, func(m Member) bool { return m.Key == name })
}

// Raw returns the JSON value of a key, or nil, for a parser outside this layout.
func (c *Codec) Raw(name string) []byte { return c.member(name) }

// member returns the named value, or the next element of a list.
func (c *Codec) member(name string) []byte {
	n := &c.scopes[len(c.scopes)-1]
	if n.list {
		n.next++
		return n.members[n.next-1].Value
	}
	n.asked = append(n.asked, name)
	for _, m := range n.members {
		if m.Key == name && string(m.Value) != "null" {
			return m.Value
		}
	}
	return nil
}

// number reads a decimal or 0x integer that fits width bits, signed or not.
func number(s string, width int) (uint64, bool) {
	if strings.HasPrefix(s, "-") {
		v, err := strconv.ParseInt(s, 10, width)
		return uint64(v) & (1<<width - 1), err == nil
	}
	base := 10
	if len(s) > 2 && strings.EqualFold(s[:2], "0x") {
		s, base = s[2:], 16
	}
	v, err := strconv.ParseUint(s, base, width)
	return v, err == nil
}

func (c *Codec) parseInteger(name string, v []byte, width int) uint64 {
	if len(v) == 0 {
		return 0
	}
	n, ok := number(string(bytes.Trim(v, `"`)), width)
	if !ok {
		c.reject(name, fmt.Sprintf(`%.40s is not an integer of %d bits, in decimal or as "0x..."`, v, width))
		return 0
	}
	return n
}

func (c *Codec) parseFloat(name string) float64 {
	v := c.member(name)
	if len(v) == 0 || bytes.HasPrefix(v, []byte(`"0x`)) {
		return math.Float64frombits(c.parseInteger(name, v, 64))
	}
	f, err := strconv.ParseFloat(string(v), 64)
	if err != nil {
		c.reject(name, fmt.Sprintf("%.40s is not a number", v))
	}
	return f
}

func (c *Codec) parseBool(name string) bool {
	switch v := c.member(name); string(v) {
	case "true", "1":
		return true
	case "", "false", "0":
	default:
		c.reject(name, fmt.Sprintf("%.40s is neither true nor false", v))
	}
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
	b, err := hex.AppendDecode(nil, c.parseString(name, c.member(name)))
	if err != nil {
		c.reject(name, "needs pairs of hex digits")
	}
	return b
}
