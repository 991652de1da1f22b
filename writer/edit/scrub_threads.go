package edit

import (
	"bytes"
	"strconv"

	"github.com/goperfdata/go-perfdata/internal/selection"
)

// A threadRenamer holds the one rule for the names of threads, wherever they
// are: in COMM and THREAD_MAP records, and in the fields of tracepoints.
//
// A name stays, unless names are to go, and then it becomes "task1" and so on. A path in a name
// loses its directories, as that of a file does. Different names stay different.
type threadRenamer struct {
	scrubbed map[string]string // by original, for the names that may change
	taken    map[string]bool   // the names of the input's COMM records, and those that were given
	standIns standIns
}

func newThreadRenamer() *threadRenamer {
	return &threadRenamer{
		scrubbed: map[string]string{},
		taken:    map[string]bool{},
		standIns: standIns{},
	}
}

func (r *threadRenamer) survey(name []byte) {
	if !r.taken[string(name)] { // the lookup does not allocate
		r.taken[string(name)] = true
	}
}

// dirsInThreadName returns where the directories of a path start and end in a name, which may be a
// whole command line. The kernel's own threads, such as "kworker/0:1", have one slash inside a word.
func dirsInThreadName(name []byte) (start, end int, found bool) {
	const wordBreaks = " \t=:"

	firstSlash := bytes.IndexByte(name, '/')
	if firstSlash < 0 {
		return 0, 0, false
	}
	lastSlash := bytes.LastIndexByte(name, '/')
	start = bytes.LastIndexAny(name[:firstSlash], wordBreaks) + 1

	startsLikePath := len(bytes.Trim(name[start:firstSlash], ".~")) == 0
	return start, lastSlash + 1, startsLikePath || lastSlash > firstSlash
}

// withoutDirs returns a name without the directories in it, or "" if only a stand-in will do.
func (r *threadRenamer) withoutDirs(name []byte) string {
	if len(name) == selection.MaxCommLength {
		return "" // it may have been cut, and then it ends in a directory
	}
	start, end, _ := dirsInThreadName(name)
	short := string(name[:start]) + string(name[end:])
	if r.taken[short] {
		return ""
	}
	return short
}

// rename returns the scrubbed form of a name that must change.
func (r *threadRenamer) rename(name []byte, whole bool) string {
	if scrubbed, ok := r.scrubbed[string(name)]; ok {
		return scrubbed
	}

	scrubbed := ""
	if !whole {
		scrubbed = r.withoutDirs(name)
	}
	for scrubbed == "" || r.taken[scrubbed] {
		scrubbed = "task" + strconv.Itoa(r.standIns.fresh("task"))
	}

	r.taken[scrubbed] = true
	r.scrubbed[string(name)] = scrubbed
	return scrubbed
}

// threadName returns the scrubbed name of a thread.
func (s *scrubber) threadName(name []byte) []byte {
	start, end, hasDirs := dirsInThreadName(name)
	losesDirs := hasDirs && s.takeText(ClassPaths, string(name[start:end]))
	losesAll := s.removes[ClassNames] && s.takeText(ClassNames, string(name))
	if !losesDirs && !losesAll {
		return name
	}
	return []byte(s.threads.rename(name, losesAll))
}
