package firefox

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/perfdata/internal/timeline"
)

const (
	// untimedStep is the distance at which samples are drawn if the recording has no times at all.
	untimedStep = nanosPerMilli
	// resourceLibrary is the type of a resource that is a binary.
	resourceLibrary = "1"
)

// A trackView is a track with what is written of its thread and process.
type trackView struct {
	*track
	thread  *thread
	process processSummary
	name    string
	isMain  bool
}

// views lists the tracks to write. Their names tell the event if the profile has several.
func (p *profile) views() []trackView {
	events := map[int]bool{}
	for _, t := range p.threads {
		for _, track := range t.tracks {
			events[track.event] = true
		}
		if t.process == nil {
			p.join(t, timeline.Unknown)
		}
		t.finishTracks()
	}

	var views []trackView
	summaries := map[*process]processSummary{}
	for _, t := range p.threads {
		if _, ok := summaries[t.process]; !ok {
			summaries[t.process] = t.process.summary()
		}

		for i, track := range t.tracks {
			view := trackView{track: track, thread: t, process: summaries[t.process], name: cmp.Or(t.name, unknown)}
			view.isMain = i == 0 && t.tid == t.process.pid
			if len(events) > 1 && track.event != noEvent {
				view.name += " (" + p.reader.EventName(track.event) + ")"
			}
			views = append(views, view)
		}
	}

	// The profiler cannot open a profile without threads.
	if len(views) == 0 {
		const name = "no samples"
		empty := trackView{track: &track{event: noEvent}, thread: new(thread), name: name, isMain: true}
		empty.process = processSummary{id: "0", name: name}
		views = append(views, empty)
	}
	return views
}

func (p *profile) encode(w io.Writer) error {
	views := p.views()

	e := &encoder{out: w}
	e.object(func() {
		e.key("meta").marshal(p.meta())
		e.key("libs").marshal(p.libraries())
		e.key("threads").array(func() {
			for i := 0; i < len(views) && e.err == nil; i++ {
				e.object(func() { p.encodeTrack(e, &views[i]) })
			}
		})
		e.key("counters").array(func() {
			for i := range views {
				if views[i].groupMember {
					e.object(func() { p.encodeCounter(e, &views[i], i) })
				}
			}
		})

		// The strings come last, since the tracks add some.
		e.key("shared").object(func() {
			e.key("stringArray").array(func() {
				for _, s := range p.strings.values {
					e.string(s)
				}
			})
		})
	})
	e.flush()
	return e.err
}

func (p *profile) encodeTrack(e *encoder, v *trackView) {
	e.key("name").string(v.name)
	e.key("isMainThread").raw(strconv.FormatBool(v.isMain))
	e.key("tid").string(uniqueID(v.thread.tid, p.tidUses[v.thread.tid]))
	p.tidUses[v.thread.tid]++
	e.key("registerTime").millis(p.elapsed(v.thread.start))
	p.encodeEnd(e.key("unregisterTime"), v.thread.end)
	e.key("pausedRanges").raw("[]")
	e.key("showMarkersInTimeline").raw("true")

	e.key("pid").string(v.process.id)
	e.key("processName").string(v.process.name)
	e.key("processType").string("default")
	e.key("processStartupTime").millis(p.elapsed(v.process.start))
	p.encodeEnd(e.key("processShutdownTime"), v.process.end)

	// Each table fills those that it refers to, so the order matters.
	tables := &trackTables{set: p.stacks, rows: map[int]int{}}
	p.encodeSamples(e, v.track, tables)
	p.encodeMarkers(e, v.markers, tables)
	encodeStacks(e, tables)
	encodeFrames(e, tables)
	encodeFunctions(e, tables)
	p.encodeResources(e, tables)
	e.key("nativeSymbols").raw(`{"length":0,"libIndex":[],"address":[],"name":[],"functionSize":[]}`)
}

// encodeEnd writes null for an end that was not seen.
func (p *profile) encodeEnd(e *encoder, time uint64) {
	if time == 0 {
		e.raw("null")
		return
	}
	e.millis(p.elapsed(time))
}

func (p *profile) encodeSamples(e *encoder, t *track, tables *trackTables) {
	weightType := "samples"
	weigh := e.count
	if t.event != noEvent && replay.CountsNanoseconds(&p.session.Events()[t.event]) {
		weightType = "tracing-ms"
		weigh = e.millis
	}

	t.samples.sort()
	e.key("samples").table(t.samples.length, func() {
		e.key("stack").array(func() {
			for s := range t.samples.all {
				e.integer(tables.row(s.stack))
			}
		})
		p.encodeTimes(e, &t.samples)
		e.key("weightType").string(weightType)
		e.key("weight").array(func() {
			for s := range t.samples.all {
				weigh(s.period)
			}
		})
	})
}

// encodeTimes writes differences, which are shorter than times and compress better.
func (p *profile) encodeTimes(e *encoder, samples *sampleLog) {
	e.key("timeDeltas").array(func() {
		var previous uint64
		for s := range samples.all {
			time := p.elapsed(s.time)
			if p.last == 0 {
				time = previous + untimedStep
			}
			e.millis(time - previous)
			previous = time
		}
	})
}

// encodeCounter writes the periods of a group's member, for a graph beside its track.
func (p *profile) encodeCounter(e *encoder, v *trackView, trackIndex int) {
	event := p.reader.EventName(v.event)
	e.key("name").string(event)
	e.key("category").string("perf")
	e.key("description").string(fmt.Sprintf("%s in thread %d", event, v.thread.tid))
	e.key("pid").string(v.process.id)
	e.key("mainThreadIndex").integer(trackIndex)

	e.key("samples").table(v.samples.length, func() {
		p.encodeTimes(e, &v.samples)
		e.key("count").array(func() {
			for s := range v.samples.all {
				e.count(s.period)
			}
		})
	})
}

func (p *profile) encodeMarkers(e *encoder, markers []marker, tables *trackTables) {
	slices.SortStableFunc(markers, compareStarts)

	n := len(markers)
	e.key("markers").table(n, func() {
		e.column("name", n, func(i int) int { return markers[i].name })
		e.column("phase", n, func(i int) int { return int(markers[i].phase) })
		e.column("category", n, func(i int) int { return int(markers[i].category) })
		e.key("startTime").array(func() {
			for i := range markers {
				e.millis(p.elapsed(markers[i].start))
			}
		})
		e.key("endTime").array(func() {
			for i := range markers {
				if markers[i].phase == phaseInstant {
					e.raw("null")
				} else {
					e.millis(p.elapsed(markers[i].end))
				}
			}
		})
		e.key("data").array(func() {
			for i := range markers {
				e.object(func() { encodeMarkerData(e, &markers[i], tables) })
			}
		})
	})
}

func encodeMarkerData(e *encoder, m *marker, tables *trackTables) {
	e.raw(m.data)
	if m.stack != none {
		e.key("cause").object(func() { e.key("stack").integer(tables.row(m.stack)) })
	}
}

func encodeStacks(e *encoder, tables *trackTables) {
	nodes := tables.nodes.values
	n := len(nodes)
	e.key("stackTable").table(n, func() {
		e.column("prefix", n, func(i int) int { return int(nodes[i].prefix) })
		e.column("frame", n, func(i int) int { return int(nodes[i].frame) })
	})
}

func encodeFrames(e *encoder, tables *trackTables) {
	at := func(i int) frame { return tables.set.frames.values[tables.frames.values[i]] }
	n := len(tables.frames.values)
	e.key("frameTable").table(n, func() {
		e.column("func", n, func(i int) int { return tables.functions.number(at(i).function) })
		e.column("line", n, func(i int) int { return at(i).line })
		e.column("inlineDepth", n, func(i int) int { return at(i).inlineDepth })
		e.column("category", n, func(i int) int { return at(i).category })
		e.constant("subcategory", n, "0")
		e.constant("address", n, "-1")
		e.constant("nativeSymbol", n, "null")
		e.constant("innerWindowID", n, "0")
		e.constant("column", n, "null")
	})
}

func encodeFunctions(e *encoder, tables *trackTables) {
	set := tables.set
	ids := tables.functions.values
	n := len(ids)
	e.key("funcTable").table(n, func() {
		e.column("name", n, func(i int) int { return set.functions.values[ids[i]].name })
		e.column("fileName", n, func(i int) int { return set.sources[ids[i]].file })
		e.column("lineNumber", n, func(i int) int { return set.sources[ids[i]].line })
		e.constant("columnNumber", n, "null")
		e.constant("isJS", n, "false")
		e.constant("relevantForJS", n, "false")

		// In this column a missing index is -1, not null.
		e.key("resource").array(func() {
			for _, id := range ids {
				if library := set.functions.values[id].library; library == none {
					e.raw("-1")
				} else {
					e.integer(tables.libraries.number(library))
				}
			}
		})
	})
}

func (p *profile) encodeResources(e *encoder, tables *trackTables) {
	ids := tables.libraries.values
	n := len(ids)
	e.key("resourceTable").table(n, func() {
		e.column("lib", n, func(i int) int { return ids[i] })
		e.column("name", n, func(i int) int {
			object := tables.set.libraries.values[ids[i]]
			return p.strings.number(libraryName(object))
		})
		e.constant("host", n, "null")
		e.constant("type", n, resourceLibrary)
	})
}
