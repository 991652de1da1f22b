package edit

import (
	"slices"

	"github.com/goperfdata/go-perfdata/records"
)

// beforeAll is an index before that of any record.
const beforeAll = -1

// taskNeeds says until when the name of each thread of the host, and the maps of each process, are needed.
//
// A kept sample needs those of its own task up to its index. A task got its first name and maps
// from its parent, so it needs the parent's up to the index of the fork, and so on up the family.
// Ids are not told apart when they are reused. That keeps a little too much, but never too little.
type taskNeeds struct {
	names lastNeeds // by tid
	maps  lastNeeds // by pid

	forks     []fork        // in time order
	mappers   map[task]bool // the threads that have mapped something
	keptForks indexSet      // set by addAncestors
}

type task struct{ pid, tid int32 }

type fork struct {
	index         int64
	parent, child task
	// The child of a FORK that perf made up for a running task gets its name and maps from records of its own.
	ownName, ownMaps bool
}

func newTaskNeeds() taskNeeds {
	return taskNeeds{mappers: map[task]bool{}}
}

func (t *taskNeeds) needName(tid int32, until int64) { t.names.extend(tid, until) }
func (t *taskNeeds) needMaps(pid int32, until int64) { t.maps.extend(pid, until) }

func (t *taskNeeds) noteMapper(mapper task) { t.mappers[mapper] = true }

func (t *taskNeeds) noteFork(f *records.Fork, index int64) {
	t.forks = append(t.forks, fork{
		index:   index,
		parent:  task{pid: f.PPID, tid: f.PTID},
		child:   task{pid: f.PID, tid: f.TID},
		ownMaps: f.Misc&records.MiscForkExec != 0,
	})
}

// noteRename sees whether a COMM record replaces an inherited name before anything could use it.
func (t *taskNeeds) noteRename(tid int32, index int64) {
	if len(t.forks) == 0 {
		return
	}
	last := &t.forks[len(t.forks)-1]
	if last.child.tid == tid && last.index == index-1 {
		last.ownName = true
	}
}

// addAncestors passes the needs of tasks on to their parents. It goes from the last
// fork to the first, so all that a task needs is known when its own fork is reached.
func (t *taskNeeds) addAncestors() {
	for _, f := range slices.Backward(t.forks) {
		newProcess := f.child.pid != f.parent.pid
		mapsNeeded := t.mapsNeededAfter(f.child.pid, f.index)

		// The fork of a thread that maps something says which process that is for.
		shapesMaps := newProcess || t.mappers[f.child]
		needed := t.neededAfter(f.child.tid, f.index) || (mapsNeeded && shapesMaps)
		if !needed {
			continue
		}

		t.keptForks.add(f.index)
		if !f.ownName || !f.ownMaps {
			t.needName(f.parent.tid, f.index)
		}
		if mapsNeeded && !f.ownMaps {
			t.needMaps(f.parent.pid, f.index)
		}
	}
}

func (t *taskNeeds) mapsNeededAfter(pid int32, index int64) bool { return t.maps.after(pid, index) }

// neededAfter reports whether a thread's name is needed. That of a main thread is also its process's.
func (t *taskNeeds) neededAfter(tid int32, index int64) bool {
	return t.names.after(tid, index) || t.maps.after(tid, index)
}

// exitNeeded reports whether the output has other records of the thread that an EXIT ends.
func (t *taskNeeds) exitNeeded(exit *records.Exit) bool {
	if t.neededAfter(exit.TID, beforeAll) {
		return true
	}
	return t.mappers[task{pid: exit.PID, tid: exit.TID}] && t.mapsNeededAfter(exit.PID, beforeAll)
}

// lastNeeds holds, for each id, the index of the last record that needs it. The zero value is empty.
type lastNeeds struct {
	byID map[int32]*int64

	// Each kept sample extends a need, often the same as the sample before. That saves a lookup.
	recentID int32
	recent   *int64
}

func (l *lastNeeds) extend(id int32, until int64) {
	if l.recent == nil || l.recentID != id {
		l.recentID = id
		l.recent = l.entry(id)
	}
	*l.recent = max(*l.recent, until)
}

func (l *lastNeeds) entry(id int32) *int64 {
	if last := l.byID[id]; last != nil {
		return last
	}
	if l.byID == nil {
		l.byID = map[int32]*int64{}
	}
	last := new(int64)
	l.byID[id] = last
	return last
}

func (l *lastNeeds) after(id int32, index int64) bool {
	last := l.byID[id]
	return last != nil && *last > index
}
