package firefox

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/goperfdata/go-perfdata/perfdata/internal/timeline"
)

// noEvent is the event of the track of a thread that has no samples.
const noEvent = -1

// A process is one use of a pid.
type process struct {
	pid     int32
	reuse   int // how many processes had the pid before
	threads []*thread
}

// A thread is one use of a tid.
type thread struct {
	tid        int32
	process    *process // nil while no record has told
	name       string   // its latest
	start, end uint64   // 0 if that was outside the recording

	tracks  []*track
	markers []marker // those that belong to no event

	lastSwitch *timeline.Change // nil before the first, and after the thread's death
}

// A track is what the profiler calls a thread: the samples of one event in one thread.
type track struct {
	event       int
	groupMember bool // its periods come from reading a counter when another event overflowed
	samples     sampleLog
	markers     []marker
}

// A threadKey is a tid. Those that threads share, the idle and the unknown one, also go by pid.
type threadKey struct{ pid, tid int32 }

func keyOf(pid, tid int32) threadKey {
	if tid > 0 {
		return threadKey{tid: tid}
	}
	return threadKey{pid: pid, tid: tid}
}

// thread returns the thread that has an id at present, which may be new.
func (p *profile) thread(pid, tid int32) *thread {
	key := keyOf(pid, tid)
	t := p.threadByID[key]
	if t == nil {
		t = &thread{tid: tid}
		p.threadByID[key] = t
		p.threads = append(p.threads, t)
	}

	if t.process == nil && pid != timeline.Unknown {
		p.join(t, pid)
	}
	return t
}

// join makes a thread one of the process that has a pid at present.
func (p *profile) join(t *thread, pid int32) {
	if p.processes[pid] == nil {
		p.processes[pid] = &process{pid: pid}
	}
	t.process = p.processes[pid]
	t.process.threads = append(t.process.threads, t)
}

// releaseIDs keeps a thread that starts apart from an earlier one with its id, and likewise a process.
func (p *profile) releaseIDs(pid, tid int32) {
	delete(p.threadByID, keyOf(pid, tid))
	if earlier := p.processes[pid]; earlier != nil && pid == tid {
		p.processes[pid] = &process{pid: pid, reuse: earlier.reuse + 1}
	}
}

// track returns the thread's track for an event, which may be new.
func (t *thread) track(event int) *track {
	for _, existing := range t.tracks {
		if existing.event == event {
			return existing
		}
	}

	added := &track{event: event}
	t.tracks = append(t.tracks, added)
	return added
}

// finishTracks orders the tracks by event, and gives the thread's own markers to the first.
// A thread that did nothing during the recording stays without tracks.
func (t *thread) finishTracks() {
	wasActive := len(t.markers) > 0 || t.start != 0 || t.end != 0
	if len(t.tracks) == 0 && wasActive {
		t.track(noEvent)
	}
	if len(t.tracks) == 0 {
		return
	}

	slices.SortFunc(t.tracks, func(a, b *track) int { return cmp.Compare(a.event, b.event) })
	t.tracks[0].markers = append(t.markers, t.tracks[0].markers...)
}

// A processSummary is what each track repeats of its process.
type processSummary struct {
	id, name   string
	start, end uint64 // 0 if that was outside the recording
}

// summary describes a process. It has the name of its main thread, and ends with its last thread.
func (p *process) summary() processSummary {
	summary := processSummary{id: uniqueID(p.pid, p.reuse), name: p.threads[0].name}

	running := false
	for _, t := range p.threads {
		if t.tid == p.pid {
			summary.name = t.name
			summary.start = t.start
		}
		if t.end == 0 {
			running = true
		}
		summary.end = max(summary.end, t.end)
	}

	if running {
		summary.end = 0
	}
	summary.name = cmp.Or(summary.name, unknown)
	return summary
}

// uniqueID numbers the later uses of an id, since the profiler takes equal ids for one process or thread.
func uniqueID(id int32, reuse int) string {
	text := strconv.Itoa(int(id))
	if reuse == 0 {
		return text
	}
	return text + "." + strconv.Itoa(reuse)
}
