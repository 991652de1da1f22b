package symbolize

import (
	"cmp"
	"math"
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// storedSymbols are those that a recording carries, as simpleperf or an edit stored them.
// They cover only the functions that had samples.
type storedSymbols struct {
	byPath   map[string][]*features.EmbeddedFile // each with its symbols in the order of their addresses
	byObject map[*session.Object]*features.EmbeddedFile

	exactFrames bool // the recorder has moved return addresses into their calls
}

// newStoredSymbols returns what is readable, even with an error.
func newStoredSymbols(set features.Set) (*storedSymbols, error) {
	s := &storedSymbols{
		byPath:   map[string][]*features.EmbeddedFile{},
		byObject: map[*session.Object]*features.EmbeddedFile{},

		exactFrames: replay.StepsBackItself(set),
	}

	files, err := set.EmbeddedFiles()
	for i := range files {
		file := &files[i]
		slices.SortStableFunc(file.Symbols, func(a, b features.EmbeddedSymbol) int { return cmp.Compare(a.Vaddr, b.Vaddr) })
		s.byPath[file.Path] = append(s.byPath[file.Path], file)
	}
	return s, err
}

// locateWithStored returns the locations of a frame from the stored symbols, and from
// inFiles if those lack the frame or if its lines are wanted.
func (z *Symbolizer) locateWithStored(f session.Frame, inFiles func(session.Frame) []Location) []Location {
	stored := z.stored.lookup(f)
	hasNoFile := f.Map.Object.Kind == session.ObjectGenerated && replay.HasOnlyStoredSymbols(f.Map.Object.Path)
	if hasNoFile || (stored != nil && !z.opts.Lines) {
		return stored
	}

	z.problems.noteNeed(f.Map.Object.Name, stored == nil)
	found := inFiles(f)
	if stored == nil {
		return found
	}

	// The stored name was found where the right file was. A file that disagrees with it is another.
	if len(found) > 0 {
		outermost := found[len(found)-1]
		if outermost.Linkage == stored[0].Linkage || outermost.Function == stored[0].Linkage {
			return found
		}
	}
	return stored
}

// lookup returns the one location of the instruction at a frame's address, or nil.
func (s *storedSymbols) lookup(f session.Frame) []Location {
	obj := f.Map.Object
	if len(s.byPath) == 0 || obj.Guest {
		return nil
	}

	file := s.fileOf(obj)
	if file != nil {
		if found := locateStored(file, storedAddress(file, f)); found != nil {
			return found
		}
	}
	if obj.Kind != session.ObjectModule {
		return nil
	}

	// Older versions of simpleperf store run-time addresses for a module. All put
	// BPF code, and modules whose file they lack, among the kernel's symbols.
	if file != nil {
		if found := locateStored(file, f.Address); found != nil {
			return found
		}
	}
	if kernel := s.byPath[replay.KernelName]; len(kernel) == 1 {
		return locateStored(kernel[0], f.Address)
	}
	return nil
}

// fileOf returns the symbols that were stored for an object, or nil.
func (s *storedSymbols) fileOf(obj *session.Object) *features.EmbeddedFile {
	if file, ok := s.byObject[obj]; ok {
		return file
	}

	candidates := s.byPath[obj.Path]
	if candidates == nil && obj.Kind == session.ObjectGenerated {
		candidates = s.byPath[path.Base(obj.Path)] // simpleperf stores a perf map without its folder
	}

	var best *features.EmbeddedFile
	bestLikeness := 0
	for _, file := range candidates {
		switch n := likeness(file, obj); {
		case n > bestLikeness:
			best = file
			bestLikeness = n
		case n == bestLikeness:
			best = nil // nothing tells which of the two is meant
		}
	}
	s.byObject[obj] = best
	return best
}

// likeness says how well a stored file with an object's path fits the object. It is 0 if they are different files.
//
// What only one of them states is no difference: simpleperf stores none of it,
// and an edit may drop the one map record that had an inode's generation.
func likeness(file *features.EmbeddedFile, obj *session.Object) int {
	// An old perf pads a short build id with zeros.
	storedID := strings.TrimRight(file.BuildID, "0")
	objectID := strings.TrimRight(obj.BuildID, "0")
	sameInode := file.Major == obj.Major && file.Minor == obj.Minor && file.Inode == obj.Inode

	// The more telling facts come first, and each outweighs all that follow it.
	facts := [...]struct{ same, bothState bool }{
		{same: storedID == objectID, bothState: storedID != "" && objectID != ""},
		{same: sameInode, bothState: file.Inode != 0 && obj.Inode != 0},
		{same: file.Generation == obj.Generation, bothState: file.Generation != 0 && obj.Generation != 0},
	}

	score := 1
	for _, fact := range facts {
		score *= 2
		if fact.same {
			score++
		} else if fact.bothState {
			return 0
		}
	}
	return score
}

// storedAddress translates a frame's address to the one that the symbols of a file use.
func storedAddress(file *features.EmbeddedFile, f session.Frame) uint64 {
	const unknownOffset = math.MaxUint64
	hasSegments := file.Kind == features.FileELF || file.Kind == features.FileModule
	offsetKnown := file.HasOffset && file.Offset != unknownOffset

	switch {
	case f.Map.Object.Kind == session.ObjectGenerated:
		return f.Address
	case hasSegments && offsetKnown:
		// Offset is where in the file the code at MinVaddr is.
		return f.Map.FileOffset(f.Address) - file.Offset + file.MinVaddr
	case file.Kind == features.FileELF:
		// Without it, the map is taken to start at MinVaddr.
		return f.Address - f.Map.Start + file.MinVaddr
	case file.Kind == features.FileDEX, file.Kind == features.FileKernel, f.Map.Object.Kind == session.ObjectKsymbol:
		return f.Map.FileOffset(f.Address)
	default:
		return f.Address
	}
}

// locateStored returns the location of an address among the symbols of a file, or nil.
func locateStored(file *features.EmbeddedFile, addr uint64) []Location {
	// Small symbols may lie inside a large one, so a few earlier ones are tried too.
	const maxTried = 8
	symbols := file.Symbols
	firstAbove := sort.Search(len(symbols), func(i int) bool { return symbols[i].Vaddr > addr })
	for _, s := range slices.Backward(symbols[max(firstAbove-maxTried, 0):firstAbove]) {
		// Only symbols with samples are stored, so one without a size must not reach to the next.
		size := max(uint64(s.Len), 1)
		if addr-s.Vaddr < size {
			start := s.Vaddr - s.Skipped
			return []Location{{Linkage: s.Name, Offset: addr - start, Start: start, Size: s.Skipped + size}}
		}
	}
	return nil
}
