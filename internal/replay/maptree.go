package replay

import "math/rand/v2"

// A node is the root of a treap of maps that do not overlap: a search tree by
// start address that is also a heap by random priority, which keeps it balanced.
// nil is the empty tree.
//
// Nodes never change. A change copies the path to it and shares the rest, so a
// fork takes its parent's tree for free, and a sample keeps the tree of its time.
type node struct {
	start       uint64 // m.Start, which saves a load at each step of a search
	m           *Map
	left, right *node
	priority    uint32
}

func leaf(m *Map) *node {
	return &node{start: m.Start, m: m, priority: rand.Uint32()}
}

// withChildren returns a copy of n with other subtrees.
func (n *node) withChildren(left, right *node) *node {
	return &node{start: n.start, m: n.m, left: left, right: right, priority: n.priority}
}

func (n *node) find(addr uint64) *Map {
	// Only the last map that starts at or below the address can hold it.
	var below *node
	for n != nil {
		if addr < n.start {
			n = n.left
		} else {
			below = n
			n = n.right
		}
	}

	if below == nil || addr >= below.m.End {
		return nil
	}
	return below.m
}

// split returns the maps that start below addr, and the others.
func (n *node) split(addr uint64) (below, rest *node) {
	if n == nil {
		return nil, nil
	}

	if n.start < addr {
		below, rest = n.right.split(addr)
		if rest == nil {
			return n, nil
		}
		return n.withChildren(n.left, below), rest
	}

	below, rest = n.left.split(addr)
	if below == nil {
		return nil, n
	}
	return below, n.withChildren(rest, n.right)
}

// concat joins two trees, of which low has the lower addresses.
func concat(low, high *node) *node {
	switch {
	case low == nil:
		return high
	case high == nil:
		return low
	case low.priority > high.priority:
		return low.withChildren(low.left, concat(low.right, high))
	}
	return high.withChildren(concat(low, high.left), high.right)
}

// replace returns the tree with middle in place of the range from start to end.
// A map that reaches into the range keeps the part that lies outside it.
func (n *node) replace(start, end uint64, middle *node) *node {
	if start >= end {
		return n
	}

	if last := n.find(end - 1); last != nil && last.End > end {
		tail := &Map{Start: end, End: last.End, Offset: last.FileOffset(end), Object: last.Object}
		middle = concat(middle, leaf(tail))
	}
	if first := n.find(start); first != nil && first.Start < start {
		head := &Map{Start: first.Start, End: start, Offset: first.Offset, Object: first.Object}
		middle = concat(leaf(head), middle)
		start = first.Start
	}

	below, rest := n.split(start)
	_, above := rest.split(end)
	return concat(concat(below, middle), above)
}

func (n *node) insert(m *Map) *node {
	return n.replace(m.Start, m.End, leaf(m))
}

// layOver returns the tree below with all maps of n on top of its own.
func (n *node) layOver(below *node) *node {
	if n == nil {
		return below
	}
	return n.right.layOver(n.left.layOver(below).insert(n.m))
}
