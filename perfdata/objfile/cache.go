package objfile

import (
	"cmp"
	"container/list"
	"context"
	"errors"
	"io/fs"
	"math"
	"slices"
	"sync"
)

// CacheOptions limit what a Cache keeps of the files that nobody has open at the moment.
// A field that is zero has its default.
type CacheOptions struct {
	// MaxBytes limits the size of those files and of their unpacked sections.
	// What was parsed of a file goes with it. The default is 2 GiB, and 512 MiB on 32 bits.
	MaxBytes int64

	// MaxFiles limits their number. The default is 1024.
	MaxFiles int
}

const (
	defaultMaxBytes = min(2<<30, math.MaxInt/4+1)
	defaultMaxFiles = 1024

	// maxRequests limits the requests that an entry remembers, since recordings choose the paths.
	maxRequests = 64
)

// A Cache opens files, and loads each build once, however many paths or
// recordings name it. It is safe for concurrent use.
type Cache struct {
	sources  []Source
	maxBytes int64
	maxFiles int

	// A file gets into the cache in two steps. A search asks the sources for a
	// Ref, which is cheap since files are only mapped. What it finds is then
	// exchanged for an entry with the same content, if there is one, so that
	// nothing is parsed twice. A Ref with a build id is searched for once. One
	// without is searched for each time, as the file at its path may have changed.
	mu        sync.Mutex
	byRequest map[request]*entry
	bySize    map[int][]*entry
	searching map[request]chan struct{} // closed when the search ends
	idle      list.List                 // of the entries that nobody holds, the least recently used first
	idleBytes int64
	closed    bool
}

// A request is the part of a Ref with a build id that decides what is found.
// Without path and link it stands for the best copy of the build so far.
type request struct {
	kind       Kind
	buildID    string
	path, link string
}

// An entry is a file in the cache. Its fields are guarded by Cache.mu.
type entry struct {
	content  *content
	holders  int
	requests []request     // its keys in byRequest
	idleAt   *list.Element // its place in idle, while it has no holders
	idleSize int64         // what it has added to idleBytes
}

// NewCache returns a cache of the files of source. opts may be nil.
func NewCache(source Source, opts *CacheOptions) *Cache {
	if opts == nil {
		opts = new(CacheOptions)
	}
	return &Cache{
		sources:   flatten(source),
		maxBytes:  cmp.Or(opts.MaxBytes, defaultMaxBytes),
		maxFiles:  cmp.Or(opts.MaxFiles, defaultMaxFiles),
		byRequest: map[request]*entry{},
		bySize:    map[int][]*entry{},
		searching: map[request]chan struct{}{},
	}
}

// Open returns the file that ref means, which the caller must close. Of several
// copies of a build it returns one with symbols, if there is one. For a binary
// of which there is nothing else, that may be a debug file.
//
// The error is the context's, a source's own, or wraps one of this package's.
// Failures are not remembered.
func (c *Cache) Open(ctx context.Context, ref Ref) (*File, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	// The search has a goroutine of its own, as a file system or a source may block.
	type result struct {
		file *File
		err  error
	}
	done := make(chan result)
	go func() {
		var r result
		r.err = guard(func() (err error) {
			r.file, err = c.open(ctx, ref.normalized())
			return err
		})
		select {
		case done <- r:
		case <-ctx.Done():
			if r.file != nil {
				_ = r.file.Close() // nobody is left to tell
			}
		}
	}()

	select {
	case r := <-done:
		return r.file, r.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *Cache) open(ctx context.Context, ref Ref) (*File, error) {
	// The build id of a kernel says nothing of its kallsyms, which differs from boot to boot.
	identified := ref.BuildID != "" && ref.Kind.isELF()
	build := request{kind: ref.Kind, buildID: ref.BuildID}
	exact := request{kind: ref.Kind, buildID: ref.BuildID, path: ref.Path, link: ref.Link}

	turn := exact
	if identified {
		turn = build
	}
	endTurn, err := c.takeTurn(ctx, turn)
	if err != nil {
		return nil, err
	}
	defer endTurn()

	if !identified {
		found, err := choose(ctx, c.sources, ref, gradeNone)
		if err != nil {
			return nil, err
		}
		return c.reference(c.adopt(found)), nil
	}

	best, atHand := c.holdBest(build)
	if atHand == gradeWhole || (best != nil && c.answered(exact, best)) {
		return c.reference(best), nil
	}

	// The copy at hand is stripped, if there is one, and this path may lead to a better one.
	found, err := choose(ctx, c.sources, ref, atHand)
	if best != nil && (err == nil || ctx.Err() != nil) {
		_ = c.release(best) // it was only read
		best = nil
	}
	if err == nil {
		best = c.adopt(found)
	}
	if best == nil {
		return nil, err
	}
	c.remember(best, build, exact)
	return c.reference(best), nil
}

// takeTurn waits until no other goroutine searches for key. Each searches with
// its own context, so one that is cancelled leaves nothing behind for the next.
func (c *Cache) takeTurn(ctx context.Context, key request) (end func(), err error) {
	mine := make(chan struct{})
	end = func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.searching, key)
		close(mine)
	}

	for {
		c.mu.Lock()
		if c.closed {
			c.mu.Unlock()
			return nil, fs.ErrClosed
		}
		other, busy := c.searching[key]
		if !busy {
			c.searching[key] = mine
			c.mu.Unlock()
			return end, nil
		}
		c.mu.Unlock()

		select {
		case <-other:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// holdBest returns the best copy of a build that the cache has, or nil.
func (c *Cache) holdBest(build request) (*entry, grade) {
	c.mu.Lock()
	e := c.byRequest[build]
	if e != nil {
		c.hold(e)
	}
	c.mu.Unlock()

	if e == nil {
		return nil, gradeNone
	}
	if !e.content.unchanged() {
		_ = c.release(e) // it was only read
		return nil, gradeNone
	}
	return e, e.content.grade(build.kind)
}

// answered reports whether a search for key has ended with e before.
func (c *Cache) answered(key request, e *entry) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byRequest[key] == e
}

// remember makes e the best copy of a build, and the answer to a request for it.
func (c *Cache) remember(e *entry, build, exact request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, key := range []request{build, exact} {
		hasRoom := key == build || len(e.requests) < maxRequests
		if hasRoom && c.byRequest[key] != e {
			c.byRequest[key] = e
			e.requests = append(e.requests, key)
		}
	}
}

// adopt returns a held entry for a file that a search has found: an old one
// with the same content, or else a new one. Files are compared outside the
// lock, so it goes round until no entry of that size is left to compare.
func (c *Cache) adopt(found *content) *entry {
	size := len(found.data)
	compared := map[*entry]bool{}
	for {
		c.mu.Lock()
		next := slices.IndexFunc(c.bySize[size], func(e *entry) bool {
			return e.content.buildID == found.buildID && !compared[e]
		})
		if next < 0 {
			e := &entry{content: found, holders: 1}
			c.bySize[size] = append(c.bySize[size], e)
			c.mu.Unlock()
			return e
		}
		e := c.bySize[size][next]
		c.hold(e)
		c.mu.Unlock()

		if e.content.equal(found) {
			found.discard()
			return e
		}
		compared[e] = true
		_ = c.release(e) // it was only read
	}
}

// equal reports whether c can stand for another file of its size and build id.
func (c *content) equal(other *content) bool {
	sameParts := c.hasSymtab == other.hasSymtab && c.hasDWARF == other.hasDWARF && c.debugOnly == other.debugOnly
	if !sameParts || (c.elf == nil) != (other.elf == nil) || !c.unchanged() {
		return false
	}
	return c.buildID != "" || sameContent(c.blob, other.blob)
}

// unchanged reports whether the file is as it was when it was loaded. A mapping
// shows what is written over a file in place, as cp does, and what was parsed does not.
func (c *content) unchanged() bool {
	mapping := mappingOf(c.blob)
	return mapping == nil || mapping.unchanged()
}

func (c *Cache) reference(e *entry) *File {
	return &File{c: e.content, release: func() error { return c.release(e) }}
}

// hold adds a holder to e. The caller has the lock.
func (c *Cache) hold(e *entry) {
	e.holders++
	c.leaveIdle(e)
}

func (c *Cache) leaveIdle(e *entry) {
	if e.idleAt != nil {
		c.idle.Remove(e.idleAt)
		c.idleBytes -= e.idleSize
		e.idleAt = nil
	}
}

func (c *Cache) release(e *entry) error {
	c.mu.Lock()
	e.holders--
	if e.holders == 0 {
		e.idleAt = c.idle.PushBack(e)
		e.idleSize = e.content.size()
		c.idleBytes += e.idleSize
	}
	c.mu.Unlock()
	return c.trim()
}

// trim closes idle files until the cache is within its bounds. It closes them
// outside the lock, since what was parsed of one may hold another.
func (c *Cache) trim() error {
	var errs []error
	for e := c.evict(); e != nil; e = c.evict() {
		errs = append(errs, e.content.close())
	}
	return errors.Join(errs...)
}

// evict removes and returns the least recently used entry, if the cache holds too much.
func (c *Cache) evict() *entry {
	c.mu.Lock()
	defer c.mu.Unlock()

	tooMuch := c.closed || c.idleBytes > c.maxBytes || c.idle.Len() > c.maxFiles
	if !tooMuch || c.idle.Len() == 0 {
		return nil
	}
	e := c.idle.Front().Value.(*entry)
	c.leaveIdle(e)

	for _, key := range e.requests {
		if c.byRequest[key] == e {
			delete(c.byRequest, key)
		}
	}
	size := len(e.content.data)
	c.bySize[size] = slices.DeleteFunc(c.bySize[size], func(other *entry) bool { return other == e })
	if len(c.bySize[size]) == 0 {
		delete(c.bySize, size)
	}
	return e
}

// Close closes the files that nobody has open, and each of the others when its
// last reference is closed. Open then fails with [fs.ErrClosed]. Sources are not closed.
func (c *Cache) Close() error {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	return c.trim()
}
