package symbolize

import (
	"errors"

	"github.com/goperfdata/go-perfdata/internal/private"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

var (
	errNoEntries   = errors.New("no line has an address, a size and a name")
	errSeveralMaps = errors.New("several perf maps fit")
)

// perfMaps names the generated code that no jitdump describes. For a process it tries, in this order:
//
//   - The perf map with its pid.
//   - If there is none, the other perf maps of a container, where it has another pid. See guess.
//   - The perf maps of its parent, for memory that it got by a fork.
type perfMaps struct {
	z         *Symbolizer
	processes map[*session.Object]processMap

	others       []*perfMap
	othersLoaded bool
}

// A processMap is the perf map with the pid of a process, or the reason why there is none.
type processMap struct {
	table *perfMap
	err   error
}

func (z *Symbolizer) perfMapSource() *perfMaps {
	if z.perfMaps == nil {
		z.perfMaps = &perfMaps{z: z, processes: map[*session.Object]processMap{}}
	}
	return z.perfMaps
}

// maxAncestors bounds the chain of parents, which reused pids can close to a ring.
const maxAncestors = 64

func (p *perfMaps) lookup(f session.Frame) []Location {
	entry, err := p.find(f.Map, f.Address)
	if err != nil {
		p.z.report(f.Map.Object, err)
	}
	if entry == nil {
		return nil
	}
	return []Location{{Linkage: entry.name, Offset: f.Address - entry.start, Start: entry.start, Size: entry.end - entry.start}}
}

// find returns neither an entry nor an error if there is a perf map that lacks the address.
func (p *perfMaps) find(m *session.Map, addr uint64) (*perfMapEntry, error) {
	var err error
	for range maxAncestors {
		var entry *perfMapEntry
		own := p.of(m)
		if own.table != nil {
			entry = own.table.find(addr)
		}

		err = own.err
		if errors.Is(err, objfile.ErrNotFound) {
			entry, err = p.guess(m, addr)
		}
		if entry != nil || errors.Is(err, errSeveralMaps) {
			return entry, err
		}

		_, inherited := private.Of(p.z.session).Owner(m.Object)
		m = inherited.Find(records.ModeUser, addr)
		if m == nil || m.Object.Kind != session.ObjectGenerated {
			break
		}
	}
	return nil, err
}

// of returns the perf map with the pid of a map's process.
func (p *perfMaps) of(m *session.Map) processMap {
	if own, ok := p.processes[m.Object]; ok {
		return own
	}

	file, err := p.z.finder.PerfMap(m)
	own := processMap{err: err}
	if err == nil {
		own.table = objfile.Parsed(file, parsePerfMap)
		own.err = own.table.err
	}
	p.processes[m.Object] = own
	return own
}

// guess tries the perf maps that have other pids. One fits if its oldest entry and the entry for the address both
// lie in memory that the process has mapped, which the randomized addresses of another process hardly do. A parent
// and its children do share addresses, so all maps that fit must agree.
func (p *perfMaps) guess(m *session.Map, addr uint64) (*perfMapEntry, error) {
	maps, _ := private.Of(p.z.session).Owner(m.Object)
	err := objfile.ErrNotFound

	var found *perfMapEntry
	for _, other := range p.loadOthers(m) {
		if !isMapped(maps, &other.entries[0]) {
			continue
		}
		entry := other.find(addr)
		if entry == nil || !isMapped(maps, entry) {
			continue
		}

		if found != nil && *found != *entry {
			return nil, errSeveralMaps
		}
		found = entry
		err = nil
	}
	return found, err
}

func isMapped(maps session.Maps, entry *perfMapEntry) bool {
	return maps.Find(records.ModeUser, entry.start) != nil && maps.Find(records.ModeUser, entry.end-1) != nil
}

// loadOthers reads the candidates once. They are the same for every process.
func (p *perfMaps) loadOthers(m *session.Map) []*perfMap {
	if p.othersLoaded {
		return p.others
	}
	p.othersLoaded = true

	for _, file := range p.z.finder.OtherPerfMaps(m) {
		if table := objfile.Parsed(file, parsePerfMap); table.err == nil {
			p.others = append(p.others, table)
		}
		_ = file.Close() // it was only read
	}
	return p.others
}
