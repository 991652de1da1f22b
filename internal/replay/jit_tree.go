package replay

// part returns as much of a map as lies between start and end, which must overlap it.
func (m *Map) part(start, end uint64) *Map {
	if start <= m.Start && end >= m.End {
		return m
	}

	part := *m
	part.Start = max(start, m.Start)
	part.End = min(end, m.End)
	part.Offset = m.FileOffset(part.Start)
	return &part
}

// sameContent reports whether two maps are parts of one.
func sameContent(a, b *Map) bool {
	return a.Object == b.Object && a.Offset-a.Start == b.Offset-b.Start
}

// overlapping returns the parts of the tree's maps that lie between start and end, in order.
func (n *node) overlapping(start, end uint64) []*Map {
	if start >= end {
		return nil
	}
	return n.appendOverlapping(nil, start, end)
}

func (n *node) appendOverlapping(dst []*Map, start, end uint64) []*Map {
	if n == nil {
		return dst
	}

	if start < n.m.Start {
		dst = n.left.appendOverlapping(dst, start, end)
	}
	if start < n.m.End && end > n.m.Start {
		dst = append(dst, n.m.part(start, end))
	}
	if end > n.m.End {
		dst = n.right.appendOverlapping(dst, start, end)
	}
	return dst
}

// treeOf builds the tree of maps that are in order and do not overlap, in linear time.
// It keeps the path from the root to the last node. A new node goes as far up
// that path as its priority takes it, and what it passes becomes its left subtree.
func treeOf(maps []*Map) *node {
	var path []*node
	for _, m := range maps {
		n := leaf(m)
		for len(path) > 0 && path[len(path)-1].priority < n.priority {
			n.left = path[len(path)-1]
			path = path[:len(path)-1]
		}
		if len(path) > 0 {
			path[len(path)-1].right = n
		}
		path = append(path, n)
	}

	if len(path) == 0 {
		return nil
	}
	return path[0]
}
