package export

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"path"
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/records"
)

// A Profile is the samples of a recording, added up by event, thread name and stack.
type Profile struct {
	meta        perfdata.Meta
	threads     bool
	series      []series // those with samples, or else the first
	locations   []location
	entries     []*entry
	first, last uint64 // sample times
}

// A location is a frame with its names.
type location struct {
	session.Frame
	lines []symbolize.Location
}

// An owner is what keeps samples with the same stack apart.
type owner struct {
	event    int
	pid, tid int32
	comm     string
}

type entry struct {
	owner
	stack           []uint32 // indexes of locations, innermost first
	series          int
	samples, period uint64
}

// Events returns the names of the events that have samples. The halves of a hybrid event are one.
func (p *Profile) Events() []string {
	names := make([]string, len(p.series))
	for i, s := range p.series {
		names[i] = s.name
	}
	return names
}

// A seen is a sample as it was recorded, and the entry that it resolved to.
type seen struct {
	owner
	maps   session.Maps
	mode   records.Misc
	length int // of the callchain, which chain extends by the ip if it is short
	chain  records.Callchain
	entry  *entry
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
	*source
	profile     *Profile
	seen        map[uint64]*seen
	seenWords   int
	seed        maphash.Seed
	locationIDs map[locationKey]uint32
	recent      frameCache[uint32]
	entries     map[entryKey]*entry
	short       records.Callchain
	frames      []session.Frame
	stack       []uint32
	key         []byte
}

// Collect adds up the samples of a session. Its memory grows with the number of distinct stacks, not of samples.
func Collect(s *session.Session, opts *Options) (*Profile, error) {
	src, err := newSource(s, opts)
	if err != nil {
		return nil, err
	}
	p := &Profile{threads: src.opts.Threads}
	c := &collector{
		source: src, profile: p, seed: maphash.MakeSeed(),
		seen: map[uint64]*seen{}, locationIDs: map[locationKey]uint32{}, entries: map[entryKey]*entry{},
	}
	for sample := s.Sample(); c.next(); {
		e := c.entry(sample)
		e.samples++
		e.period += sample.Period
		// Neither a stream's SPE samples nor those that perf flushed late are in order.
		if t := sample.Time; t != 0 && (p.first == 0 || t < p.first) {
			p.first = t
		}
		p.last = max(p.last, sample.Time)
	}
	p.meta = s.Meta()
	if p.series = groupSeries(p.meta.Events); src.only != nil {
		p.series = []series{*src.only}
	}
	p.assignSeries()
	return p, nil
}

func (c *collector) entry(s *session.Sample) *entry {
	who, mode, chain := owner{event: s.Event, comm: s.Comm}, s.Record.Misc.Mode(), s.Callchain
	if c.opts.Threads {
		who.pid, who.tid = s.PID, s.TID
	}
	// Two markers may be all that a chain has, and then the stack is the ip.
	if len(chain) <= 2 {
		c.short = append(append(c.short[:0], chain...), s.Record.IP)
		chain = c.short
	}
	hash := maphash.Comparable(c.seed, s.Maps) + uint64(s.Event)<<32 + uint64(s.TID)
	var odd uint64
	for i := 0; i+1 < len(chain); i += 2 { // two lanes, so that the multiplications overlap
		hash = bits.RotateLeft64(hash^chain[i], 29) * 0x9e3779b97f4a7c15
		odd = bits.RotateLeft64(odd^chain[i+1], 31) * 0xc2b2ae3d27d4eb4f
	}
	hash ^= odd + chain[len(chain)-1]
	if old := c.seen[hash]; old != nil && old.owner == who && old.maps == s.Maps && old.mode == mode && old.length == len(s.Callchain) && slices.Equal(old.chain, chain) {
		return old.entry
	}
	const maxWords, overhead = 6 << 20, 24
	if c.seenWords += len(chain) + overhead; c.seenWords > maxWords {
		clear(c.seen)
		c.seenWords = 0
	}
	e := c.resolve(who, s)
	if slices.ContainsFunc(chain, func(pc uint64) bool { return records.Context(pc) < records.ContextMax }) {
		c.seen[hash] = &seen{who, s.Maps, mode, len(s.Callchain), slices.Clone(chain), e}
	}
	return e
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
		c.locationIDs[key], c.profile.locations = id, append(c.profile.locations, location{f, c.lookup(f)})
	}
	return id
}

// assignSeries drops the series without samples and gives each entry its own.
func (p *Profile) assignSeries() {
	sampled, index := map[int]bool{}, map[int]int{}
	for _, e := range p.entries {
		sampled[e.event] = true
	}
	if len(p.entries) == 0 {
		p.series = p.series[:min(len(p.series), 1)]
		return
	}
	p.series = slices.DeleteFunc(p.series, func(s series) bool {
		return !slices.ContainsFunc(s.events, func(event int) bool { return sampled[event] })
	})
	for i, s := range p.series {
		for _, event := range s.events {
			index[event] = i
		}
	}
	for _, e := range p.entries {
		e.series = index[e.event]
	}
}

func (p *Profile) attr(s series) *header.Attr { return &p.meta.Events[s.events[0]].Attr }

// functions returns the names of a location, innermost first. Without a symbol it has the name of its file, in brackets.
func (l *location) functions() []string {
	var names []string
	for _, line := range l.lines {
		names = append(names, line.Function)
	}
	switch {
	case names != nil:
		return names
	case l.Map == nil:
		return []string{unknown}
	}
	return []string{"[" + strings.Trim(path.Base(l.Map.Object.Name), "[]") + "]"}
}

// clock returns what ties sample times to the time of day, or nil.
func clock(meta perfdata.Meta) *features.ClockData {
	if c := new(features.ClockData); meta.Features.Get(c) == nil {
		return c
	}
	return nil
}
