package export

import (
	"encoding/binary"
	"hash/maphash"
	"slices"
	"sync"

	"github.com/goperfdata/go-perfdata/internal/wire"
	"github.com/goperfdata/go-perfdata/perfdata/internal/pipeline"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

const (
	// batchesInFlight is how far reading may run ahead of counting.
	batchesInFlight = 8
	// maxContexts bounds the contexts that a collector remembers, since each keeps its maps alive.
	maxContexts = 1 << 14
)

// Collect adds up the samples of a session, on several cores. Its memory grows
// with the number of distinct stacks, not of samples. If the session's context is
// done before it has finished, it returns an error and no profile.
func Collect(s *session.Session, opts *Options) (*Profile, error) {
	src, err := newSource(s, opts)
	if err != nil {
		return nil, err
	}

	c := newCollector()
	times := c.run(src)
	src.nameAll(c.locations)
	if err := src.cancelled(); err != nil {
		return nil, err
	}

	return src.newProfile(c.locations, c.entries, times), nil
}

// newProfile returns the profile of entries whose events are those of the source.
func (s *source) newProfile(locations []location, entries []*entry, times timeSpan) *Profile {
	p := &Profile{
		ctx:       s.Context(),
		name:      s.Name(),
		meta:      s.Meta(),
		threads:   s.opts.Threads,
		series:    s.series(),
		locations: locations,
		entries:   entries,
		duration:  int64(times.last - times.first),
	}
	if clock := wallClock(p.meta); clock != nil && times.first != 0 {
		p.start = clock.Wall(times.first).UnixNano()
	}

	for i := range p.series {
		firstEvent := p.series[i].events[0]
		p.series[i].unit = periodUnit(&p.meta.Events[firstEvent])
	}

	sampled := map[int]bool{}
	for _, e := range entries {
		sampled[e.event] = true
	}
	p.dropUnsampledSeries(sampled)
	p.assignSeries()
	return p
}

// series returns what the events are counted in.
func (s *source) series() []series {
	if s.selected != nil {
		return []series{*s.selected}
	}
	return groupSeries(s.Meta().Events)
}

// A collector adds up samples by owner and stack.
//
// Finding the map of every frame is the costly part, and most samples repeat an
// earlier callchain. So a sample is first counted in a tally, under a hash of its
// raw callchain and its context. Only the first sample of a tally is resolved
// to locations, which gives the entry that the tally belongs to. Several tallies
// can belong to one entry: the same code may be at another address in another
// process, and every new map of a process starts a new context.
//
// While run lasts, all of a collector belongs to the goroutine that counts.
type collector struct {
	// The result.
	locations []location
	entries   []*entry

	tallies       tallyTable
	seeds         [2]maphash.Seed // one for each half of a tallyKey
	contextIDs    map[sampleContext]uint64
	lastContextID uint64

	locationIDs    map[locationKey]uint32
	recentFrames   pipeline.FrameCache[uint32] // a shortcut to locationIDs
	entriesByStack map[entryKey]*entry

	// Buffers that are reused from sample to sample.
	frames   []session.Frame
	stack    []uint32
	keyBytes []byte
}

// A locationKey is a place in a file, so that processes with the same code at
// other addresses share their locations. Without a file, offset is the address.
type locationKey struct {
	object   *session.Object
	offset   uint64
	kernel   bool
	isReturn bool
}

// An entryKey identifies an entry.
type entryKey struct {
	owner
	stack string // the indexes of the locations, as varints
}

func newCollector() *collector {
	return &collector{
		seeds:          [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()},
		contextIDs:     map[sampleContext]uint64{},
		locationIDs:    map[locationKey]uint32{},
		entriesByStack: map[entryKey]*entry{},
	}
}

// run counts all samples of src, and returns the times that they span.
//
// The caller's goroutine reads the session, and a second one counts. A fixed
// set of batches circles between them. The second has ended when run returns.
func (c *collector) run(src *source) timeSpan {
	filled := make(chan *sampleBatch, batchesInFlight)
	free := make(chan *sampleBatch, batchesInFlight)
	for range batchesInFlight {
		free <- new(sampleBatch)
	}

	var counting sync.WaitGroup
	counting.Go(func() {
		for b := range filled {
			c.count(b)
			free <- b
		}
		c.tallies.flush()
	})
	// These are deferred so that the goroutine also ends if reading panics.
	defer counting.Wait()
	defer close(filled)

	var times timeSpan
	for {
		b := <-free
		more := b.fill(src, &times)
		filled <- b
		if !more {
			return times
		}
	}
}

// count adds the samples of a batch to their tallies.
//
// A large table does not fit the processor's caches. Touching all slots in a
// loop of its own lets those cache misses overlap, so there are three passes.
func (c *collector) count(b *sampleBatch) {
	c.computeKeys(b)

	c.tallies.reserve(len(b.samples))
	for i := range b.samples {
		c.tallies.warm(b.samples[i].key)
	}

	chainStart := 0
	for i := range b.samples {
		s := &b.samples[i]
		t := c.tallies.find(s.key)
		if t.entry == nil {
			chain := b.words[chainStart:s.chainEnd]
			t.entry = c.entryFor(&b.contexts[s.context], s.ip, chain)
		}
		t.samples++
		t.period += s.period
		t.squares += square(s.period)
		chainStart = s.chainEnd
	}
}

// computeKeys gives each sample of a batch the key of its tally.
func (c *collector) computeKeys(b *sampleBatch) {
	chainStart := 0
	context := -1
	var contextID uint64
	key := c.keyBytes

	for i := range b.samples {
		s := &b.samples[i]
		if s.context != context {
			context = s.context
			contextID = c.contextID(b.contexts[context])
		}

		// The ip is part of the key because it is the stack if the chain has no frames.
		key = wire.AppendWords(key[:0], b.words[chainStart:s.chainEnd])
		key = binary.LittleEndian.AppendUint64(key, s.ip)
		key = binary.LittleEndian.AppendUint64(key, contextID)

		s.key = tallyKey{
			index: maphash.Bytes(c.seeds[0], key),
			check: maphash.Bytes(c.seeds[1], key),
		}
		chainStart = s.chainEnd
	}
	c.keyBytes = key
}

// contextID returns a number that no other context has had. A context that was
// forgotten gets a new one, which only means that its stacks are resolved again.
func (c *collector) contextID(context sampleContext) uint64 {
	if id, ok := c.contextIDs[context]; ok {
		return id
	}
	if len(c.contextIDs) >= maxContexts {
		clear(c.contextIDs)
	}

	c.lastContextID++
	c.contextIDs[context] = c.lastContextID
	return c.lastContextID
}

// entryFor resolves a callchain, and returns its entry, which may be new.
func (c *collector) entryFor(context *sampleContext, ip uint64, chain records.Callchain) *entry {
	sample := session.Sample{
		Callchain: chain,
		Maps:      context.maps,
		Record:    &records.Sample{Misc: context.mode, IP: ip},
	}
	c.frames = sample.AppendStack(c.frames[:0])

	c.stack = c.stack[:0]
	c.keyBytes = c.keyBytes[:0]
	for _, f := range c.frames {
		id, cached := c.recentFrames.Get(f)
		if !cached {
			*id = c.locationID(f)
		}
		c.stack = append(c.stack, *id)
		c.keyBytes = binary.AppendUvarint(c.keyBytes, uint64(*id))
	}

	// The key is spelled out twice because a conversion inside a lookup does not allocate.
	if e := c.entriesByStack[entryKey{owner: context.owner, stack: string(c.keyBytes)}]; e != nil {
		return e
	}
	e := &entry{owner: context.owner, stack: slices.Clone(c.stack)}
	c.entriesByStack[entryKey{owner: context.owner, stack: string(c.keyBytes)}] = e
	c.entries = append(c.entries, e)
	return e
}

// locationID returns the index of a frame's location, which may be new.
func (c *collector) locationID(f session.Frame) uint32 {
	key := locationKey{offset: f.Address, kernel: f.Kernel(), isReturn: f.Return}
	if f.Map != nil {
		key.object = f.Map.Object
		key.offset = f.Map.FileOffset(f.Address)
	}
	if id, ok := c.locationIDs[key]; ok {
		return id
	}

	id := uint32(len(c.locations))
	c.locationIDs[key] = id
	c.locations = append(c.locations, location{Frame: f})
	return id
}
