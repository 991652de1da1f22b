package edit

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/goperfdata/go-perfdata/internal/wire"
)

// compareValues compares two JSON values down to their leaves. field is their path, and an absent value is empty.
func (d *differ) compareValues(where, field string, a, b []byte) {
	if bytes.Equal(a, b) {
		return
	}

	foundBefore := len(d.found)
	if areSameComposite(a, b) {
		for _, pair := range pairMembers(field, a, b) {
			d.compareValues(where, pair.field, pair.a, pair.b)
		}
	}

	// Either these are leaves, or no single member explains why they differ.
	if len(d.found) == foundBefore {
		d.add(where, field, string(a), string(b))
	}
}

// areSameComposite reports whether two values are both JSON objects or both JSON arrays.
func areSameComposite(a, b []byte) bool {
	if len(a) == 0 || len(b) == 0 || a[0] != b[0] {
		return false
	}
	isComposite := a[0] == '{' || a[0] == '['
	return isComposite && json.Valid(a) && json.Valid(b)
}

// A memberPair holds what two objects have under one key, or two arrays at one index.
type memberPair struct {
	field string
	a, b  []byte
}

// pairMembers returns the members of a in their order, and then those that only b has.
func pairMembers(parent string, a, b []byte) []*memberPair {
	isArray := a[0] == '['
	var pairs []*memberPair
	byField := map[string]*memberPair{}

	pairFor := func(index int, key string) *memberPair {
		field := key
		if isArray {
			field = fmt.Sprintf("%s[%d]", parent, index)
		} else if parent != "" {
			field = parent + "." + key
		}
		if byField[field] == nil {
			byField[field] = &memberPair{field: field}
			pairs = append(pairs, byField[field])
		}
		return byField[field]
	}

	for i, member := range wire.Members(a) {
		pairFor(i, member.Key).a = member.Value
	}
	for i, member := range wire.Members(b) {
		pairFor(i, member.Key).b = member.Value
	}
	return pairs
}

// add lists a difference, unless the limit is reached.
func (d *differ) add(where, field, a, b string) {
	if d.full() {
		return
	}
	a, b = abbreviateValues(a, b)
	d.found = append(d.found, Difference{Where: where, Field: field, A: a, B: b})
}

// abbreviateValues cuts long values so that they show where they part.
func abbreviateValues(a, b string) (shortA, shortB string) {
	const (
		longest = 80 // bytes of a value that are shown
		leadIn  = 20 // of those, the bytes before the first that differs
	)

	common := 0
	for common < min(len(a), len(b)) && a[common] == b[common] {
		common++
	}
	if common > longest/2 && max(len(a), len(b)) > longest {
		a = "..." + a[common-leadIn:]
		b = "..." + b[common-leadIn:]
	}

	if len(a) > longest {
		a = a[:longest] + "..."
	}
	if len(b) > longest {
		b = b[:longest] + "..."
	}
	return a, b
}
