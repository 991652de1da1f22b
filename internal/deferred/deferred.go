// Package deferred joins deferred user callchains to their samples without changing the order of anything.
package deferred

import (
	"iter"
	"slices"

	"github.com/goperfdata/go-perfdata/records"
)

const (
	// maxQueued is how many bytes wait behind a sample whose thread sleeps in the
	// kernel. Beyond that the sample steps aside, and comes late.
	maxQueued = 16 << 20
	// maxAside is how many bytes may step aside. Beyond that, samples go without their user part.
	maxAside = 32 << 20
	itemCost = 256
)

// An Item is something in a Queue.
type Item[T any] struct {
	Value T
	// User is the deferred chain that the item waited for, or nil.
	User records.Callchain

	shared         *shared // holds User
	size           int
	cookie         uint64
	waiting, aside bool
}

// A shared is a deferred chain, which any number of samples may end in.
type shared struct {
	ips   records.Callchain
	users int
}

func (i *Item[T]) use(c *shared) {
	i.User, i.shared = c.ips, c
	c.users++
}

type thread[T any] struct {
	cookie  uint64
	last    *shared // kept because a sample may come after its chain
	waiting []*Item[T]
}

// A Queue holds samples that wait for their chain, and all that follows them. The zero Queue is ready to use.
type Queue[T any] struct {
	items, late   fifo[Item[T]]
	steppedAside  []*Item[T]
	queued, aside int
	threads       map[int32]*thread[T]
	spareItems    fifo[Item[T]]
	spareChains   fifo[shared]
}

// Empty reports whether the next thing can bypass the queue.
func (q *Queue[T]) Empty() bool { return q.items.len()+q.late.len() == 0 }

func (q *Queue[T]) thread(tid int32) *thread[T] {
	t := q.threads[tid]
	if t == nil {
		if t = new(thread[T]); q.threads == nil {
			q.threads = map[int32]*thread[T]{}
		}
		q.threads[tid] = t
	}
	return t
}

// Push adds a value of size bytes. If chain ends in a cookie, it waits for the rest of that chain.
func (q *Queue[T]) Push(v T, size int, tid int32, chain records.Callchain) {
	item := q.spareItems.popOrNew()
	*item = Item[T]{Value: v, size: size + itemCost}
	if cookie, ok := chain.Cookie(); ok {
		if t := q.thread(tid); t.last != nil && t.cookie == cookie {
			item.use(t.last)
		} else {
			item.cookie, item.waiting, t.waiting = cookie, true, append(t.waiting, item)
		}
	}
	q.items.push(item)
	q.queued += item.size
}

// Waiting yields the values that a call of Resolve with the same tid and cookie would complete.
func (q *Queue[T]) Waiting(tid int32, cookie uint64) iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for _, item := range q.thread(tid).waiting {
			if item.waiting && item.cookie == cookie && !yield(&item.Value) {
				return
			}
		}
	}
}

// Resolve takes a thread's deferred chain. The thread is back in user mode, so no older cookie will be answered.
func (q *Queue[T]) Resolve(tid int32, cookie uint64, chain records.Callchain) {
	t := q.thread(tid)
	q.drop(t.last)
	t.cookie, t.last = cookie, q.spareChains.popOrNew()
	t.last.ips, t.last.users = append(t.last.ips[:0], chain...), 1
	q.release(t)
}

// Exit stops the waiting of a thread that has ended.
func (q *Queue[T]) Exit(tid int32) {
	if t := q.threads[tid]; t != nil {
		q.release(t)
		q.drop(t.last)
		delete(q.threads, tid)
	}
}

func (q *Queue[T]) release(t *thread[T]) {
	for _, item := range t.waiting {
		if item.waiting && t.last != nil && item.cookie == t.cookie {
			item.use(t.last)
		}
		q.stopWaiting(item)
	}
	clear(t.waiting)
	t.waiting = t.waiting[:0]
}

func (q *Queue[T]) drop(c *shared) {
	if c == nil {
		return
	}
	if c.users--; c.users == 0 {
		q.spareChains.push(c)
	}
}

// Recycle takes back an item from Pop that the caller is done with, which saves allocations.
func (q *Queue[T]) Recycle(item *Item[T]) {
	q.drop(item.shared)
	if !item.aside { // otherwise a list may still point to it
		*item = Item[T]{}
		q.spareItems.push(item)
	}
}

func (q *Queue[T]) stopWaiting(item *Item[T]) {
	if item.waiting && item.aside {
		q.late.push(item)
		q.aside -= item.size
	}
	item.waiting = false
}

// Drain stops all waiting, at the end of the input.
func (q *Queue[T]) Drain() {
	for _, item := range slices.Concat(q.steppedAside, q.items.all()) {
		q.stopWaiting(item)
	}
	q.steppedAside, q.threads = nil, nil
}

// Pop returns the next item that waits for nothing, or nil.
func (q *Queue[T]) Pop() *Item[T] {
	if q.late.len() > 0 {
		return q.late.pop()
	}
	for q.items.len() > 0 && (!q.items.all()[0].waiting || q.queued > maxQueued) {
		item := q.items.pop()
		if q.queued -= item.size; !item.waiting || q.aside > maxAside {
			item.waiting, item.aside = false, item.waiting
			return item
		}
		if len(q.steppedAside) == cap(q.steppedAside) {
			q.steppedAside = slices.DeleteFunc(q.steppedAside, func(i *Item[T]) bool { return !i.waiting })
			q.steppedAside = slices.Grow(q.steppedAside, len(q.steppedAside)+1)
		}
		item.aside, q.aside, q.steppedAside = true, q.aside+item.size, append(q.steppedAside, item)
	}
	return nil
}

// Join replaces the cookie at the end of chain by user, which may be empty.
func Join(chain, user records.Callchain) records.Callchain {
	if _, ok := chain.Cookie(); !ok {
		return chain
	}
	chain = chain[:len(chain)-2]
	if len(user) == 0 {
		return chain
	}
	return append(append(chain, uint64(records.ContextUser)), user...)
}
