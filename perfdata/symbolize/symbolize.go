package symbolize

import (
	"errors"
	"runtime"
	"sync"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/internal/private"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/perfdata/internal/locate"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/unwind"
)

// Options say where to look and how much to find. nil is the same as the zero value.
type Options struct {
	// Symfs is a folder that stands for the root of the recorded machine. A binary is also found directly in it.
	Symfs string
	// Kallsyms is a copy of /proc/kallsyms of the recorded kernel. It is shifted to the recorded load address.
	Kallsyms string
	// BuildIDCache is perf's cache of binaries. The default is ~/.debug.
	BuildIDCache string
	// Lines also finds source lines and inlined calls, which takes longer.
	Lines bool
	// Unwind has the session unwind the user stacks of --call-graph dwarf, from the same files.
	// Make the symbolizer before the first sample is read, and close it after the last.
	Unwind bool
	// Mangled leaves C++ and Rust names as they are.
	Mangled bool
	// Short leaves parameters and return types out of C++ and Rust names. Mangled overrides it.
	Short bool
	// Hermetic reads nothing of this machine but what the other options name: no binary at its
	// recorded path, no /proc and no ~/.debug. Set it for a recording that you do not trust.
	Hermetic bool
	// Files, if not nil, is the only way to files, and Symfs and BuildIDCache are unused.
	// Symbolizers that share it load each build once. The caller closes it.
	Files *objfile.Cache
}

// A Location is a place in a function.
type Location struct {
	Function string
	Linkage  string // the name before demangling
	Offset   uint64 // from the start of the function; 0 for an inlined one
	// Start is the address that the function has in its file, or at run time if it has no file.
	// Size is its length in bytes. Both are 0 for an inlined one.
	Start, Size uint64
	// With [Options.Lines], where the binary has them:
	File      string
	Line      int
	StartLine int // of the function
}

// A symbolSource has the symbols of one object.
type symbolSource interface {
	// lookup returns the locations of a frame, innermost first. It may leave out their Function.
	// The frame is never a return address: locateFrame has stepped back into the call.
	lookup(f session.Frame) []Location
}

// A cacheKey has all of a frame that its locations depend on.
type cacheKey struct {
	object   *session.Object
	offset   uint64 // in the object's file; for a module, which may be loaded twice, the address
	isReturn bool
}

// maxCachedFrames bounds the cache, which starts afresh when it is full.
const maxCachedFrames = 1 << 18

// A Symbolizer resolves the frames of one session. Several goroutines may look up frames at once,
// but not during [session.Session.Next]. Close it after all have ended.
type Symbolizer struct {
	privatePart

	// mu guards what follows, and every symbolSource. A lookup lets go of it for its slow steps; see unlocked.
	mu sync.Mutex

	opts     Options
	session  *session.Session
	features features.Set
	stored   *storedSymbols

	finder  *locate.Finder
	files   openFiles
	cleanup runtime.Cleanup // closes files if the symbolizer is dropped without Close
	closed  bool

	unwinder *unwind.Unwinder // nil without Options.Unwind

	// An object is searched for once. If it has no symbols, its source is nil and problems says why.
	sources  map[*session.Object]symbolSource
	kernel   *result[*kernel] // of the host; nil before the search
	preload  *kallsymsLoad    // nil unless preloadKernel has started one
	perfMaps *perfMaps        // of all processes; nil before the first frame in generated code

	liveDumps []liveDump // empty unless the recording is a stream

	cache map[cacheKey][]Location
	names map[string]string // demangled, by linkage name
	seen  seenFilter        // the frames that were looked up, but not cached

	problems problemList
}

// New returns a symbolizer for the frames of s. It reads a file when a frame first needs it.
func New(s *session.Session, opts *Options) *Symbolizer {
	z := &Symbolizer{
		session:  s,
		features: s.Meta().Features,
		sources:  map[*session.Object]symbolSource{},
		cache:    map[cacheKey][]Location{},
		names:    map[string]string{},
		problems: newProblemList(),
	}
	z.privatePart = private.NewPart(privateSide{z: z})
	if opts != nil {
		z.opts = *opts
	}

	cache := z.opts.Files
	if cache == nil {
		cache = objfile.NewCache(z.opts.Source(), nil)
		z.files.ownCache = cache
	}
	z.finder = locate.New(s, cache)
	z.files.finder = z.finder
	z.cleanup = runtime.AddCleanup(z, func(files openFiles) {
		_ = files.close() // they were only read, and nobody is left to tell
	}, z.files)

	stored, err := newStoredSymbols(z.features)
	if err != nil {
		z.problems.add("", Problem{Name: "the embedded symbols", Reason: "damaged"})
	}
	z.stored = stored

	private.Of(s).ReadJITDumps(z.openJITDump)
	if z.opts.Unwind {
		z.unwinder = unwind.New(s, cache)
		s.UnwindWith(z.unwinder)
	}
	return z
}

// Lookup returns the function that a frame is in, last, after any that were inlined into it. It
// returns nil if it has no name. The result must not be changed. It stays valid after later calls.
func (z *Symbolizer) Lookup(f session.Frame) []Location { return z.lookupAt(f, 0) }

// lookupAt takes a position as [privateSide.LookupAt] does, or 0.
func (z *Symbolizer) lookupAt(f session.Frame, position uint64) []Location {
	if f.Map == nil {
		return nil
	}

	z.mu.Lock()
	defer z.mu.Unlock()
	if position != 0 {
		z.problems.noteUse(f.Map.Object.Name, position)
	}

	key := cacheKey{
		object:   f.Map.Object,
		offset:   f.Map.FileOffset(f.Address),
		isReturn: f.Return,
	}
	if key.object.Kind == session.ObjectModule {
		key.offset = f.Address
	}
	if locations, ok := z.cache[key]; ok {
		return locations
	}

	if z.closed {
		return nil
	}

	locations := z.resolve(f)
	z.remember(key, locations)
	return locations
}

// unlocked runs a slow step of a lookup, which touches nothing that mu guards, while other lookups go on.
func (z *Symbolizer) unlocked(step func()) {
	z.mu.Unlock()
	defer z.mu.Lock()
	step()
}

// Close gives back the files that the symbolizer holds. Locations and Problems stay valid, but Lookup
// finds nothing more. Without Close, the files stay open until the symbolizer is garbage collected,
// and those that it unwound with stay open for good.
func (z *Symbolizer) Close() error {
	z.reportGrownDumps()
	z.liveDumps = nil

	z.cleanup.Stop()
	z.closed = true
	clear(z.cache)
	if z.preload != nil {
		<-z.preload.done // it reads the files
	}

	var err error
	if z.unwinder != nil {
		err = z.unwinder.Close()
	}
	return errors.Join(err, z.files.close())
}

// CutSummary says in one line how many of the stacks that [Options.Unwind] gave so far
// end early, why, and what would help. It is empty if none does.
func (z *Symbolizer) CutSummary() string {
	if z.unwinder == nil {
		return ""
	}
	return z.unwinder.Summary()
}

// sourceOf returns the symbols of a map's object, or nil if it has none.
func (z *Symbolizer) sourceOf(m *session.Map) symbolSource {
	obj := m.Object
	if source, ok := z.sources[obj]; ok {
		return source
	}

	source, err := z.load(m)
	if err != nil {
		z.report(obj, err)
		source = nil
	}
	z.sources[obj] = source
	return source
}

// load finds the symbols of an object. Anonymous memory has none, which is no error.
func (z *Symbolizer) load(m *session.Map) (symbolSource, error) {
	obj := m.Object
	switch obj.Kind {
	case session.ObjectAnonymous:
		return nil, nil
	case session.ObjectKsymbol:
		return singleFunction(obj.Name), nil
	case session.ObjectGenerated:
		return z.perfMapSource(), nil
	case session.ObjectJITDump:
		return newJITCode(z), nil
	case session.ObjectKernel:
		if obj.Guest {
			return z.searchKernel(obj)
		}
		if obj.Name != replay.KernelName {
			return nil, locate.ErrGuest // a guest's image in a record of the host's mode
		}
		return z.hostKernel()
	case session.ObjectModule:
		return z.loadModule(obj), nil
	default:
		return z.loadBinary(m)
	}
}

// A singleFunction is the name of an object that is one function, such as a BPF program.
type singleFunction string

func (name singleFunction) lookup(f session.Frame) []Location {
	offset := f.Map.FileOffset(f.Address)
	return []Location{{Linkage: string(name), Offset: offset, Start: f.Address - offset, Size: f.Map.FileOffset(f.Map.End)}}
}
