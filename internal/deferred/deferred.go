// Package deferred joins deferred user callchains to their samples without changing the order of anything.
//
// With perf record --call-graph fp,defer, a sample in the kernel has a cookie in place of its
// user stack. When the thread returns to user mode, one record gives the stack for that cookie.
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
	// itemOverhead is about what an item costs beyond the size that Push is given.
	itemOverhead = 256
)

// An Item is something in a Queue.
type Item[T any] struct {
	Value T
	// User is the deferred chain that the item waited for, or nil.
	User records.Callchain

	chain   *sharedChain // holds User
	size    int
	cookie  uint64
	waiting bool
	// leftEarly says that the item left the queue while it was waiting, so a list may still point to it.
	leftEarly bool
}

// A sharedChain is a deferred chain, which any number of samples may end in.
// Its storage is reused when nothing refers to it any more.
type sharedChain struct {
	ips  records.Callchain
	refs int
}

func (i *Item[T]) setChain(c *sharedChain) {
	i.User = c.ips
	i.chain = c
	c.refs++
}

// A thread has the items that wait for its next chain. It also keeps its last
// chain, because a sample may come after the chain that it refers to.
type thread[T any] struct {
	lastCookie uint64
	lastChain  *sharedChain
	waiting    []*Item[T]
}

func (t *thread[T]) hasChain(cookie uint64) bool {
	return t.lastChain != nil && t.lastCookie == cookie
}

// A Queue holds samples that wait for their chain, and all that follows them. The zero Queue is ready to use.
//
// Items leave in the order in which they came, so one that waits holds up the rest.
// If too much piles up behind it, it steps aside, and leaves once its chain has come.
type Queue[T any] struct {
	items       fifo[Item[T]]
	queuedBytes int

	aside      []*Item[T] // it may also have some that wait no longer
	asideBytes int
	late       fifo[Item[T]] // they stepped aside, and wait no longer

	threads map[int32]*thread[T]

	spareItems  fifo[Item[T]]
	spareChains fifo[sharedChain]
}

// Empty reports whether the next thing can bypass the queue.
func (q *Queue[T]) Empty() bool { return q.items.len()+q.late.len() == 0 }

func (q *Queue[T]) thread(tid int32) *thread[T] {
	if q.threads == nil {
		q.threads = map[int32]*thread[T]{}
	}

	t := q.threads[tid]
	if t == nil {
		t = new(thread[T])
		q.threads[tid] = t
	}
	return t
}

// Push adds a value of size bytes. If chain ends in a cookie, it waits for the rest of that chain.
func (q *Queue[T]) Push(v T, size int, tid int32, chain records.Callchain) {
	item := q.spareItems.popOrNew()
	*item = Item[T]{Value: v, size: size + itemOverhead}
	q.items.push(item)
	q.queuedBytes += item.size

	cookie, ok := chain.Cookie()
	if !ok {
		return
	}

	t := q.thread(tid)
	if t.hasChain(cookie) {
		item.setChain(t.lastChain)
		return
	}
	item.cookie = cookie
	item.waiting = true
	t.waiting = append(t.waiting, item)
}

// Waiting yields the values that a call of Resolve with the same tid and cookie would complete.
func (q *Queue[T]) Waiting(tid int32, cookie uint64) iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for _, item := range q.thread(tid).waiting {
			if !item.waiting || item.cookie != cookie {
				continue
			}
			if !yield(&item.Value) {
				return
			}
		}
	}
}

// Resolve takes a thread's deferred chain. The thread is back in user mode, so no older cookie will be answered.
func (q *Queue[T]) Resolve(tid int32, cookie uint64, chain records.Callchain) {
	t := q.thread(tid)
	q.unref(t.lastChain)

	shared := q.spareChains.popOrNew()
	shared.ips = append(shared.ips[:0], chain...)
	shared.refs = 1

	t.lastCookie = cookie
	t.lastChain = shared
	q.release(t)
}

// Exit stops the waiting of a thread that has ended.
func (q *Queue[T]) Exit(tid int32) {
	t := q.threads[tid]
	if t == nil {
		return
	}
	q.release(t)
	q.unref(t.lastChain)
	delete(q.threads, tid)
}

// release stops the waiting of all a thread's items. Those that waited for its last chain get that.
func (q *Queue[T]) release(t *thread[T]) {
	for _, item := range t.waiting {
		if item.waiting && t.hasChain(item.cookie) {
			item.setChain(t.lastChain)
		}
		q.stopWaiting(item)
	}

	clear(t.waiting)
	t.waiting = t.waiting[:0]
}

func (q *Queue[T]) unref(c *sharedChain) {
	if c == nil {
		return
	}
	c.refs--
	if c.refs == 0 {
		q.spareChains.push(c)
	}
}

// Recycle takes back an item from Pop that the caller is done with, which saves allocations.
func (q *Queue[T]) Recycle(item *Item[T]) {
	q.unref(item.chain)
	if !item.leftEarly {
		*item = Item[T]{}
		q.spareItems.push(item)
	}
}

func (q *Queue[T]) stopWaiting(item *Item[T]) {
	if item.waiting && item.leftEarly {
		q.late.push(item)
		q.asideBytes -= item.size
	}
	item.waiting = false
}

// Drain stops all waiting, at the end of the input.
func (q *Queue[T]) Drain() {
	for _, item := range slices.Concat(q.aside, q.items.all()) {
		q.stopWaiting(item)
	}
	q.aside = nil
	q.threads = nil
}

// Pop returns the next item that waits for nothing, or nil.
func (q *Queue[T]) Pop() *Item[T] {
	if q.late.len() > 0 {
		return q.late.pop()
	}

	for q.items.len() > 0 {
		item := q.items.all()[0]
		if item.waiting && q.queuedBytes <= maxQueued {
			return nil
		}
		q.items.pop()
		q.queuedBytes -= item.size
		if !item.waiting {
			return item
		}

		item.leftEarly = true
		if q.asideBytes > maxAside {
			item.waiting = false
			return item
		}
		q.setAside(item)
	}
	return nil
}

func (q *Queue[T]) setAside(item *Item[T]) {
	// A full list loses those that wait no longer, and gets as much room again as it then uses.
	if len(q.aside) == cap(q.aside) {
		q.aside = slices.DeleteFunc(q.aside, func(i *Item[T]) bool { return !i.waiting })
		q.aside = slices.Grow(q.aside, len(q.aside)+1)
	}

	q.aside = append(q.aside, item)
	q.asideBytes += item.size
}

// Join replaces the cookie at the end of chain by user, which may be empty.
func Join(chain, user records.Callchain) records.Callchain {
	if _, ok := chain.Cookie(); !ok {
		return chain
	}

	const markerAndCookie = 2
	chain = chain[:len(chain)-markerAndCookie]
	if len(user) == 0 {
		return chain
	}

	chain = append(chain, uint64(records.ContextUser))
	return append(chain, user...)
}
