package session

import (
	"math/rand/v2"

	"github.com/goperfdata/go-perfdata/records"
)

// A Map is a range of addresses that holds part of an [Object]. It never changes.
type Map struct {
	Start, End uint64 // End is not included
	Offset     uint64 // of Start in the object
	Object     *Object
}

// FileOffset returns the offset in the object of an address in the map. For the
// kernel and for generated code, which have no file, it is the address itself.
func (m *Map) FileOffset(addr uint64) uint64 { return addr - m.Start + m.Offset }

// Maps is the address space of a process at one moment, with that of the kernel. It never changes, and
// two that are == resolve every address alike. The zero Maps is empty. Any goroutine may call Find,
// but see [Object].
type Maps struct {
	user, kernel, guest *node
}

// Find returns the map that an address of the given CPU mode is in, or nil.
// For the unknown mode it tries the process and then the kernel.
func (m Maps) Find(mode records.Misc, addr uint64) *Map {
	switch mode.Mode() {
	case records.ModeUser:
		return m.user.find(addr)
	case records.ModeKernel:
		return m.kernel.find(addr)
	case records.ModeGuestKernel:
		return m.guest.find(addr)
	case 0:
		if found := m.user.find(addr); found != nil {
			return found
		}
		return m.kernel.find(addr)
	}
	return nil
}

// A node is the root of a treap of maps that do not overlap. Nodes never
// change, so a fork shares its parent's tree and a sample keeps that of its time.
type node struct {
	start       uint64
	m           *Map
	left, right *node
	priority    uint32
}

func (n *node) find(addr uint64) *Map {
	var below *node
	for n != nil {
		if addr < n.start {
			n = n.left
		} else {
			below, n = n, n.right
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
		if below, rest = n.right.split(addr); rest == nil {
			return n, nil
		}
		return n.with(n.left, below), rest
	}
	if below, rest = n.left.split(addr); below == nil {
		return nil, n
	}
	return below, n.with(rest, n.right)
}

func (n *node) with(left, right *node) *node {
	return &node{n.start, n.m, left, right, n.priority}
}

// concat joins two trees, of which a has the lower addresses.
func concat(a, b *node) *node {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	case a.priority > b.priority:
		return a.with(a.left, concat(a.right, b))
	}
	return b.with(concat(a, b.left), b.right)
}

func leaf(m *Map) *node { return &node{start: m.Start, m: m, priority: rand.Uint32()} }

// replace returns the tree with middle in place of the range from start to end. Maps that reach into it are trimmed.
func (n *node) replace(start, end uint64, middle *node) *node {
	if start >= end {
		return n
	}
	if m := n.find(end - 1); m != nil && m.End > end {
		middle = concat(middle, leaf(&Map{end, m.End, m.FileOffset(end), m.Object}))
	}
	if m := n.find(start); m != nil && m.Start < start {
		middle, start = concat(leaf(&Map{m.Start, start, m.Offset, m.Object}), middle), m.Start
	}
	below, rest := n.split(start)
	_, above := rest.split(end)
	return concat(concat(below, middle), above)
}

func (n *node) insert(m *Map) *node { return n.replace(m.Start, m.End, leaf(m)) }
