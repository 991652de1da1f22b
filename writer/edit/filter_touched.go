package edit

import (
	"slices"

	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/records"
)

// Beyond these, maps are a small part of the output, and not worth a lookup for each frame.
const (
	maxTouchingSamples = 4096
	maxLookups         = 1 << 18
)

// A reader may be told to clear the bits of a pointer signature. These masks leave the
// addresses of the two usual sizes of an arm64 process.
const (
	addressMask48 = 1<<48 - 1
	addressMask39 = 1<<39 - 1
)

// touchedMaps collects what the kept samples refer to, for as long as they are few.
// It looks up each address in the maps that its sample has.
type touchedMaps struct {
	// all is set if the samples are many, or may hold addresses that do not show here.
	// The other fields then mean nothing.
	all bool

	objects   map[*replay.Object]bool
	anonymous []uint64 // addresses in memory without a file, where one Object stands for many maps
	cgroups   map[uint64]bool
	bpf       bool

	samples, lookups int
}

func newTouchedMaps() touchedMaps {
	return touchedMaps{objects: map[*replay.Object]bool{}, cgroups: map[uint64]bool{}}
}

func (t *touchedMaps) assumeAll() { t.all = true }

func (t *touchedMaps) add(sample *replay.Sample) {
	if t.all {
		return
	}

	raw := sample.Record
	t.samples++
	tooMany := t.samples > maxTouchingSamples || t.lookups > maxLookups
	hasOpaqueData := len(raw.StackUser.Data) > 0 || len(raw.Raw) > 0 || len(raw.Aux) > 0 || len(raw.Extra) > 0
	if tooMany || hasOpaqueData {
		t.assumeAll()
		return
	}

	maps := &sample.Maps
	t.touch(maps, raw.IP, raw.Addr)
	for _, pc := range sample.Callchain.Frames() {
		// A return address may be looked up as the call before it.
		t.touch(maps, pc, pc-1, pc&addressMask48, pc&addressMask39)
	}
	for _, branch := range raw.BranchStack {
		t.touch(maps, branch.From, branch.To)
	}
	t.touch(maps, raw.RegsUser.Values...)
	t.touch(maps, raw.RegsIntr.Values...)
	t.cgroups[raw.Cgroup] = true
}

// touch tries both address spaces, as only frames say which one they are of.
func (t *touchedMaps) touch(maps *replay.Maps, addresses ...uint64) {
	t.lookups += len(addresses)
	for _, address := range addresses {
		t.touchMap(maps.Find(records.ModeUser, address), address)
		t.touchMap(maps.Find(records.ModeKernel, address), address)
	}
}

func (t *touchedMaps) touchMap(m *replay.Map, address uint64) {
	if m == nil {
		return
	}
	if m.Object.Kind == replay.ObjectGenerated && replay.HasOnlyStoredSymbols(m.Object.Path) {
		t.objects[m.Object] = true // its records have a file's name
		return
	}
	switch m.Object.Kind {
	case replay.ObjectGenerated, replay.ObjectAnonymous:
		t.anonymous = append(t.anonymous, address)
	case replay.ObjectKsymbol:
		t.bpf = true
	default:
		t.objects[m.Object] = true
		if m.Object.Kind == replay.ObjectFile && replay.SpansHugePages(m) { // its record may be one of memory without a file
			t.anonymous = append(t.anonymous, address)
		}
	}
}

// sort prepares for anonymousWithin, after the last sample.
func (t *touchedMaps) sort() { slices.Sort(t.anonymous) }

// anonymousWithin reports whether a sample may refer to a range of memory without a file.
func (t *touchedMaps) anonymousWithin(start, length uint64) bool {
	if t.all {
		return true
	}
	first, _ := slices.BinarySearch(t.anonymous, start)
	return first < len(t.anonymous) && t.anonymous[first]-start < length
}

func (t *touchedMaps) anyBPF() bool          { return t.all || t.bpf }
func (t *touchedMaps) cgroup(id uint64) bool { return t.all || t.cgroups[id] }
