package edit

import (
	"strings"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/records"
)

// needs is the result of a survey: it says of any record whether a Filter keeps it.
//
// Samples, and the records that are judged like them, have a bit each. The fate of a name or
// a map depends on samples that come after it, so that is worked out from tasks and touched.
type needs struct {
	selection *sampleChoice
	events    []header.Event // with those that are declared in mid-stream

	chosen  indexSet // samples, deferred callchains and records of activity
	tasks   taskNeeds
	touched touchedMaps

	// Names and maps of guests are kept together or not at all.
	ofGuests indexSet
	guests   bool

	// everything is set if the recording has a trace, whose samples a survey does not see.
	everything bool

	// userMaps has an element for each record in isUserMap. It saves decoding those records again.
	userMaps  []mappedObject
	isUserMap indexSet
	mapped    map[int32]bool // the processes that have mapped something since their last exec

	files map[string]bool // the paths of the files that are kept; set by complete
}

// A mappedObject is what a map record of one of the host's processes is about.
type mappedObject struct {
	object *replay.Object
	pid    int32
	// A program is the first map after an exec. It is kept even if no sample is in it.
	isProgram bool
}

func newNeeds(s *sampleChoice) *needs {
	return &needs{
		selection: s,
		tasks:     newTaskNeeds(),
		touched:   newTouchedMaps(),
		mapped:    map[int32]bool{},
		files:     map[string]bool{},
	}
}

// noteMap takes note of a map record of one of the host's processes.
func (n *needs) noteMap(mapper task, object *replay.Object, index int64) {
	n.tasks.noteMapper(mapper)

	isProgram := !n.mapped[mapper.pid]
	if isProgram {
		n.mapped[mapper.pid] = true
	}
	n.userMaps = append(n.userMaps, mappedObject{object: object, pid: mapper.pid, isProgram: isProgram})
	n.isUserMap.add(index)
}

func (n *needs) noteComm(comm *records.Comm, index int64) {
	n.tasks.noteRename(comm.TID, index)

	isExec := comm.PID == comm.TID && comm.Misc&records.MiscCommExec != 0
	if isExec {
		delete(n.mapped, comm.PID)
	}
}

// complete ends the survey.
func (n *needs) complete(events []header.Event) {
	n.events = events
	n.tasks.addAncestors()
	n.touched.sort()

	for object := range n.touched.objects {
		n.files[object.Path] = true
	}
	for _, m := range n.userMaps {
		if (m.isProgram || n.touched.all) && n.tasks.mapsNeededAfter(m.pid, beforeAll) {
			n.files[m.object.Path] = true
		}
	}
}

// record says whether to keep a record that is neither a sample nor a deferred callchain.
func (n *needs) record(rec *records.Record, body records.Body, index int64) bool {
	if n.everything {
		return true
	}
	if n.ofGuests.has(index) {
		return n.guests || replay.IsKernelMode(rec.Misc())
	}
	if m, isMap := replay.AsMap(body); isMap {
		return n.mapRecord(&m, index)
	}

	switch body := body.(type) {
	case *records.Switch, *records.SwitchCPUWide, *records.Throttle, *records.Unthrottle, *records.Read:
		return n.chosen.has(index)
	case *records.Comm:
		return n.tasks.neededAfter(body.TID, index)
	case *records.Namespaces:
		return n.tasks.neededAfter(body.TID, index)
	case *records.Fork:
		return n.tasks.keptForks.has(index)
	case *records.Exit:
		return n.tasks.exitNeeded(body)
	case *records.Ksymbol, *records.BPFEvent:
		return n.touched.anyBPF()
	case *records.Cgroup:
		return n.touched.cgroup(body.ID)
	case *records.BuildID:
		return n.buildID(body.Misc, string(body.Filename))
	case *records.Lost, *records.LostSamples:
		// What was lost may have been of any thread, and without a time, of any moment.
		time, _ := rec.Time()
		return replay.Time(time) == 0 || n.selection.HasTime(time)
	}
	return true
}

// fileMap keeps every map of a needed file, since perf takes the file's base from the first.
func (n *needs) fileMap(pid int32, path string, index int64) bool {
	if n.everything {
		return true
	}
	if !n.tasks.mapsNeededAfter(pid, index) {
		return false
	}
	// No sample is in the map of a jitdump, but it is what names the process's generated code.
	return n.touched.all || n.files[path] || replay.IsJITDump([]byte(path))
}

// mapRecord says whether to keep a map record of the host.
func (n *needs) mapRecord(m *records.Mmap2, index int64) bool {
	switch replay.KindOf(m) {
	case replay.MapFile:
		return n.fileMap(m.PID, string(m.Filename), index)
	case replay.MapGenerated, replay.MapAnonymous:
		return n.tasks.mapsNeededAfter(m.PID, index) && n.touched.anonymousWithin(m.Addr, m.Len)
	case replay.MapModule:
		// A path that is not a module's is the kernel's own.
		name := string(m.Filename)
		isKernel := !isModuleFile(name) && !strings.HasPrefix(name, "[")
		return isKernel || n.touched.all || n.files[name]
	}
	return true
}

// buildID says whether to keep the build id of a file.
func (n *needs) buildID(misc records.Misc, name string) bool {
	switch {
	case n.everything || n.files[name]:
		return true
	case replay.IsGuestMode(misc):
		return n.guests || replay.IsKernelMode(misc)
	case replay.IsKernelMode(misc):
		// A module's map may have its short name, where its build id has its path.
		return !isModuleFile(name) || n.touched.all || n.files[replay.ModuleName(name)]
	}
	return false
}

func isModuleFile(name string) bool { return strings.Contains(name, ".ko") }

// An indexSet holds indexes of records, in a bit each. The zero indexSet is empty.
type indexSet []uint64

func (s *indexSet) add(index int64) {
	word, bit := placeOfIndex(index)
	for uint64(len(*s)) <= word {
		*s = append(*s, 0)
	}
	(*s)[word] |= bit
}

func (s indexSet) has(index int64) bool {
	word, bit := placeOfIndex(index)
	return word < uint64(len(s)) && s[word]&bit != 0
}

func placeOfIndex(index int64) (word, bit uint64) {
	const perWord = 64
	return uint64(index) / perWord, 1 << (uint64(index) % perWord)
}
