package replay

import (
	"math/rand/v2"
	"testing"
)

// The model is an array with an entry for each address. Every earlier tree must stay as it was.
func TestTreapAgreesWithAnArray(t *testing.T) {
	type cell struct {
		object *Object
		offset uint64
	}
	const size = 200
	rng := rand.New(rand.NewPCG(1, 2))
	trees, models := []*node{nil}, [][size]cell{{}}
	for range 2000 {
		from := max(len(trees)-1-rng.IntN(3), 0)
		tree, model := trees[from], models[from]
		start := rng.Uint64N(size)
		m := &Map{Start: start, End: min(start+rng.Uint64N(40), size), Offset: rng.Uint64N(1000), Object: new(Object)}
		if rng.IntN(5) == 0 {
			tree = tree.replace(m.Start, m.End, nil)
			clear(model[m.Start:m.End])
		} else {
			tree = tree.insert(m)
			for i := range m.End - m.Start {
				model[m.Start+i] = cell{m.Object, m.Offset + i}
			}
		}
		trees, models = append(trees, tree), append(models, model)
	}
	for i, tree := range trees {
		for addr, want := range models[i] {
			var got cell
			if m := tree.find(uint64(addr)); m != nil {
				got = cell{m.Object, m.FileOffset(uint64(addr))}
			}
			if got != want {
				t.Fatalf("step %d, address %d: %v, want %v", i, addr, got, want)
			}
		}
	}
}
