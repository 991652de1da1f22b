package export

import (
	"encoding/binary"
	"hash/maphash"
	"slices"
	"sync"

	"github.com/goperfdata/go-perfdata/internal/wire"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

// A setting is all but the callchain that decides which entry a sample belongs to.
type setting struct {
	owner
	maps session.Maps
	mode records.Misc
}

// A sighting is a sample on its way to be counted.
type sighting struct {
	setting    int // an index into its batch's settings
	end        int // of its callchain in the batch's words
	ip, period uint64
	key        tallyKey
}

// A batch takes samples from the goroutine that reads the session to the one that counts.
type batch struct {
	settings  []setting
	sightings []sighting
	words     []uint64
}

// fill reports whether the session may have more samples.
func (b *batch) fill(src *source, p *Profile) bool {
	const maxSightings, maxWords = 2048, 32 << 10
	b.settings, b.sightings, b.words = b.settings[:0], b.sightings[:0], b.words[:0]
	for s := src.Sample(); len(b.sightings) < maxSightings && len(b.words) < maxWords; {
		if !src.next() {
			return false
		}
		now := setting{owner{event: s.Event, comm: s.Comm}, s.Maps, s.Record.Misc.Mode()}
		if p.threads {
			now.pid, now.tid = s.PID, s.TID
		}
		if n := len(b.settings); n == 0 || now != b.settings[n-1] {
			b.settings = append(b.settings, now)
		}
		b.words = append(b.words, s.Callchain...)
		b.sightings = append(b.sightings, sighting{setting: len(b.settings) - 1, end: len(b.words), ip: s.Record.IP, period: s.Period})
		// Neither a stream's SPE samples nor those that perf flushed late are in order.
		if s.Time != 0 && (p.first == 0 || s.Time < p.first) {
			p.first = s.Time
		}
		p.last = max(p.last, s.Time)
	}
	return true
}

type locationKey struct {
	object      *session.Object
	offset      uint64
	kernel, ret bool
}

type entryKey struct {
	owner
	stack string
}

// A collector resolves each distinct callchain once, for as long as its maps stay the same.
type collector struct {
	profile     *Profile
	tallies     tallies
	seeds       [2]maphash.Seed
	settings    map[setting]uint64
	numSettings uint64
	locationIDs map[locationKey]uint32
	recent      frameCache[uint32]
	entries     map[entryKey]*entry
	frames      []session.Frame
	stack       []uint32
	key         []byte
}

// Collect adds up the samples of a session, on two cores. Its memory grows
// with the number of distinct stacks, not of samples.
func Collect(s *session.Session, opts *Options) (*Profile, error) {
	src, err := newSource(s, opts)
	if err != nil {
		return nil, err
	}
	p := &Profile{threads: src.opts.Threads}
	c := &collector{
		profile: p, seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()},
		settings: map[setting]uint64{}, locationIDs: map[locationKey]uint32{}, entries: map[entryKey]*entry{},
	}
	c.run(src)
	for i := range p.locations {
		p.locations[i].lines = src.lookup(p.locations[i].Frame)
	}
	p.meta = s.Meta()
	if p.series = groupSeries(p.meta.Events); src.only != nil {
		p.series = []series{*src.only}
	}
	p.assignSeries()
	return p, nil
}

func (c *collector) run(src *source) {
	const batches = 8
	full, free := make(chan *batch, batches), make(chan *batch, batches)
	for range batches {
		free <- new(batch)
	}
	var counting sync.WaitGroup
	counting.Go(func() {
		for b := range full {
			c.count(b)
			free <- b
		}
		c.tallies.flush()
	})
	defer counting.Wait()
	defer close(full)
	for more := true; more; {
		b := <-free
		more = b.fill(src, c.profile)
		full <- b
	}
}

func (c *collector) settingID(s setting) uint64 {
	const most = 1 << 14 // each keeps its maps alive
	if id, ok := c.settings[s]; ok {
		return id
	}
	if len(c.settings) >= most {
		clear(c.settings)
	}
	c.numSettings++
	c.settings[s] = c.numSettings
	return c.numSettings
}

// count goes through a batch in three steps, so that the cache misses of the second overlap.
func (c *collector) count(b *batch) {
	start, setting, id := 0, -1, uint64(0)
	for i := range b.sightings {
		s := &b.sightings[i]
		if s.setting != setting {
			setting, id = s.setting, c.settingID(b.settings[s.setting])
		}
		// The ip is the stack if the chain has no frames.
		c.key = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(wire.AppendWords(c.key[:0], b.words[start:s.end]), s.ip), id)
		s.key, start = tallyKey{maphash.Bytes(c.seeds[0], c.key), maphash.Bytes(c.seeds[1], c.key)}, s.end
	}
	c.tallies.reserve(len(b.sightings))
	for i := range b.sightings {
		c.tallies.warm(b.sightings[i].key)
	}
	start = 0
	for i := range b.sightings {
		s := &b.sightings[i]
		t := c.tallies.find(s.key)
		if t.entry == nil {
			in := &b.settings[s.setting]
			t.entry = c.resolve(in.owner, &session.Sample{Callchain: b.words[start:s.end], Maps: in.maps, Record: &records.Sample{Misc: in.mode, IP: s.ip}})
		}
		t.samples, t.period, start = t.samples+1, t.period+s.period, s.end
	}
}

func (c *collector) resolve(who owner, s *session.Sample) *entry {
	c.frames, c.stack, c.key = s.AppendStack(c.frames[:0]), c.stack[:0], c.key[:0]
	for _, f := range c.frames {
		id, ok := c.recent.get(f)
		if !ok {
			*id = c.locate(f)
		}
		c.stack, c.key = append(c.stack, *id), binary.AppendUvarint(c.key, uint64(*id))
	}
	e := c.entries[entryKey{who, string(c.key)}]
	if e == nil {
		e = &entry{owner: who, stack: slices.Clone(c.stack)}
		c.entries[entryKey{who, string(c.key)}] = e
		c.profile.entries = append(c.profile.entries, e)
	}
	return e
}

// locate goes by the place in the file, so that processes with the same code at other addresses share locations.
func (c *collector) locate(f session.Frame) uint32 {
	key := locationKey{offset: f.Address, kernel: f.Kernel(), ret: f.Return}
	if f.Map != nil {
		key.object, key.offset = f.Map.Object, f.Map.FileOffset(f.Address)
	}
	id, ok := c.locationIDs[key]
	if !ok {
		id = uint32(len(c.profile.locations))
		c.locationIDs[key], c.profile.locations = id, append(c.profile.locations, location{Frame: f})
	}
	return id
}
