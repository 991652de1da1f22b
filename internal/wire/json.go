package wire

import (
	"bytes"
	"encoding/json"
)

// A Member is a key and its value in a JSON object, or an element of an array.
type Member struct {
	Key   string
	Value []byte
}

// Members splits a valid JSON object or array. Unlike package json, it keeps the order and repeated keys.
func Members(v []byte) []Member { return appendMembers(nil, v) }

// appendMembers appends the members of v.
//
// It walks v once and counts brackets. Only punctuation directly inside the outermost pair divides
// members: a colon ends a key, and a comma or the closing bracket ends a value.
func appendMembers(members []Member, v []byte) []Member {
	var key string
	depth := 0
	start := 1 // of the key or value being read

	for i := 0; i < len(v); i++ {
		switch v[i] {
		case '"':
			i = closingQuote(v, i)
		case '{', '[':
			depth++
		case ':':
			if depth == 1 {
				key = nextKey(members, unquote(trimSpace(v[start:i])))
				start = i + 1
			}
		case ',', '}', ']':
			if depth == 1 {
				// An empty object or array has nothing before its bracket.
				if value := trimSpace(v[start:i]); len(value) > 0 {
					members = append(members, Member{Key: key, Value: value})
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

// nextKey returns key as a string. Lines mostly have the keys of the line before,
// so the member that is about to be overwritten often has that string already.
func nextKey(members []Member, key []byte) string {
	if spare := members[len(members):cap(members)]; len(spare) > 0 && spare[0].Key == string(key) {
		return spare[0].Key
	}
	return string(key)
}

// trimSpace is bytes.TrimSpace for a part of valid JSON, and is inlined.
func trimSpace(v []byte) []byte {
	for len(v) > 0 && v[0] <= ' ' {
		v = v[1:]
	}
	for len(v) > 0 && v[len(v)-1] <= ' ' {
		v = v[:len(v)-1]
	}
	return v
}

// sameKey is a == b. The keys of an object mostly differ in length or first letter, which saves a call.
func sameKey(a, b string) bool {
	return len(a) == len(b) && (a == "" || a[0] == b[0]) && a == b
}

// closingQuote returns the index of the quote that ends the string which starts at v[opening].
func closingQuote(v []byte, opening int) int {
	i := opening + 1
	for v[i] != '"' {
		if v[i] == '\\' {
			i++
		}
		i++
	}
	return i
}

// unquote returns the text of a valid JSON string.
func unquote(v []byte) []byte {
	inside := v[1 : len(v)-1]
	if bytes.IndexByte(inside, '\\') < 0 {
		return inside
	}

	var s string
	if err := json.Unmarshal(v, &s); err != nil {
		return inside
	}
	return []byte(s)
}

// hasKey reports whether one of members has the key.
func hasKey(members []Member, key string) bool {
	for i := range members {
		if sameKey(members[i].Key, key) {
			return true
		}
	}
	return false
}
