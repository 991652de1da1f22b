package edit

import (
	"cmp"
	"slices"
	"sort"

	"github.com/goperfdata/go-perfdata/records"
)

// crashNote is for a recording that makes perf crash on a machine with the debug package of a library.
const crashNote = "a system library with samples is not at its path in the output, " +
	"and perf 6.12 and 7.3 crash if they then find its debug package; " +
	"if so, give perf --symfs DIR, or scrub with --build-ids, or with --keep-library-dirs and without --names"

// maxLibraryRanges bounds the maps that are kept of one library. With that many processes, an early one is sampled.
const maxLibraryRanges = 1 << 12

// A libraryRange is where a library is mapped. It does not include its end.
type libraryRange struct{ start, end uint64 }

// surveyLibraryMap notes where a file is mapped, if it is a system library.
func (f *recordedFile) surveyLibraryMap(m *records.Mmap2) {
	if f.isLibrary && len(f.ranges) < maxLibraryRanges {
		f.ranges = append(f.ranges, libraryRange{start: m.Addr, end: m.Addr + m.Len})
	}
}

// A crashWatch finds out whether [crashNote] applies.
//
// perf crashes when it names a frame in a file that it cannot find, if the file's build id leads
// it to debug information. So the watch looks for a frame in a system library that keeps its
// build id and loses its path. It does not tell processes apart, which errs towards the note.
type crashWatch struct {
	ranges  []libraryRange // sorted and apart; nil once there is nothing more to find out
	applies bool
}

func newCrashWatch(files []*recordedFile) crashWatch {
	var all []libraryRange
	for _, f := range files {
		if f.scrubbed != f.name && (f.listed || f.mappedWithID) {
			all = append(all, f.ranges...)
		}
	}
	slices.SortFunc(all, func(a, b libraryRange) int { return cmp.Compare(a.start, b.start) })

	var w crashWatch
	for _, r := range all {
		last := len(w.ranges) - 1
		if last >= 0 && r.start <= w.ranges[last].end {
			w.ranges[last].end = max(w.ranges[last].end, r.end)
		} else {
			w.ranges = append(w.ranges, r)
		}
	}
	return w
}

// seeSample looks at a scrubbed sample.
func (w *crashWatch) seeSample(sample *records.Sample) {
	// perf unwinds a stack copy, and nearly every stack starts in the C library.
	if len(sample.StackUser.Data) > 0 && w.ranges != nil {
		w.conclude()
	}
	w.seeFrames(sample.IP)
	w.seeFrames(sample.Callchain...)
}

func (w *crashWatch) seeFrames(addrs ...uint64) {
	if w.ranges == nil {
		return
	}

	// This runs for every frame until one is found, so the bounds spare most of them the search.
	low := w.ranges[0].start
	span := w.ranges[len(w.ranges)-1].end - low
	for _, addr := range addrs {
		if addr-low < span && w.contains(addr) {
			w.conclude()
			return
		}
	}
}

func (w *crashWatch) contains(addr uint64) bool {
	i := sort.Search(len(w.ranges), func(i int) bool { return w.ranges[i].end > addr })
	return i < len(w.ranges) && w.ranges[i].start <= addr
}

func (w *crashWatch) conclude() {
	w.applies = true
	w.ranges = nil
}
