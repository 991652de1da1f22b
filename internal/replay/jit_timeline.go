package replay

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/goperfdata/go-perfdata/records/jitdump"
)

// A jitChange is a load or a move.
type jitChange struct {
	time    uint64
	load    *jitdump.Load
	address uint64 // where the code is afterwards
	moved   bool
	from    uint64 // where moved code was
}

// A jitTimeline has the changes of one dump that the replay has not reached yet, oldest first.
type jitTimeline struct {
	object  *Object
	changes []jitChange
	closed  uint64 // the time of the dump's end, or 0

	// unproven says that no time ties the dump to this run of the process.
	unproven bool
	outcome  *jitOutcome
}

// newJITTimeline keeps the dump's own times if clock is nil.
func newJITTimeline(object *Object, dump *jitdump.Dump, clock func(uint64) uint64) *jitTimeline {
	changes := make([]jitChange, 0, len(dump.Loads)+len(dump.Moves))
	for i := range dump.Loads {
		load := &dump.Loads[i]
		changes = append(changes, jitChange{time: load.Time, load: load, address: load.Address})
	}

	if len(dump.Moves) > 0 {
		changes = appendMoves(changes, dump)
	}
	slices.SortStableFunc(changes, func(a, b jitChange) int { return cmp.Compare(a.time, b.time) })

	t := &jitTimeline{object: object, changes: changes}
	if clock == nil {
		return t
	}
	for i := range changes {
		changes[i].time = clock(changes[i].time)
	}
	if dump.CloseTime != 0 {
		t.closed = clock(dump.CloseTime)
	}
	return t
}

// appendMoves leaves out a move whose load is lost, or whose index is that of several pieces of code.
func appendMoves(changes []jitChange, dump *jitdump.Dump) []jitChange {
	byIndex := make(map[uint64]*jitdump.Load, len(dump.Loads))
	for i := range dump.Loads {
		load := &dump.Loads[i]
		other, seen := byIndex[load.Index]
		if !seen {
			byIndex[load.Index] = load
		} else if other != nil && other.Name != load.Name {
			byIndex[load.Index] = nil
		}
	}

	for _, m := range dump.Moves {
		if load := byIndex[m.Index]; load != nil {
			changes = append(changes, jitChange{time: m.Time, load: load, address: m.NewAddress, moved: true, from: m.OldAddress})
		}
	}
	return changes
}

// predates reports whether the dump was begun before the program that announced it. Either time may be 0.
func (t *jitTimeline) predates(started, announced uint64) bool {
	first := t.changes[0].time
	if first == 0 {
		return false // the compiler writes no times
	}
	if started != 0 {
		return first < started
	}

	// A compiler announces its dump as it creates it.
	const maxDelay = uint64(time.Second)
	return announced > maxDelay && first < announced-maxDelay
}

// mapAt returns the map of a load's code at an address.
func (t *jitTimeline) mapAt(address uint64, load *jitdump.Load) *Map {
	size := min(uint64(len(load.Code)), math.MaxUint64-address)
	return &Map{Start: address, End: address + size, Offset: load.CodeOffset, Object: t.object}
}
