package placecache

import (
	"math/rand/v2"
	"testing"
)

func TestAKeyHasItsLastNumberOrNone(t *testing.T) {
	var cache Cache
	want := map[Key]uint32{}
	random := rand.New(rand.NewPCG(1, 2))
	randomKey := func() Key { return Key{Offset: random.Uint64N(Capacity), Group: random.Uint32N(3)} }

	for number := uint32(1); number < 3*Capacity; number++ {
		key := randomKey()
		cache.Put(key, number)
		want[key] = number
		if got := cache.Get(key); got != number {
			t.Fatalf("%v has %d just after it got %d", key, got, number)
		}

		key = randomKey()
		if got := cache.Get(key); got != 0 && got != want[key] {
			t.Fatalf("%v has %d, want %d", key, got, want[key])
		}
	}

	cache.Clear()
	for key := range want {
		if cache.Get(key) != 0 {
			t.Fatalf("%v outlives Clear", key)
		}
	}
}

func TestKeysInUseOutlastThoseThatAreMetOnce(t *testing.T) {
	const inUse = 100
	var cache Cache
	for offset := range uint64(inUse) {
		cache.Put(Key{Offset: offset}, 1)
	}

	for i := range uint64(4 * Capacity) {
		cache.Put(Key{Offset: i, Group: 1}, 2)
		if key := (Key{Offset: i % inUse}); cache.Get(key) != 1 {
			t.Fatalf("%v is forgotten after %d other keys", key, i)
		}
	}
}
