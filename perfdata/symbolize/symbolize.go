package symbolize

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
	"github.com/goperfdata/go-perfdata/perfdata/session"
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
	lookup(f session.Frame) []Location
}

// A cacheKey has all of a frame that its locations depend on.
type cacheKey struct {
	object   *session.Object
	offset   uint64 // in the object's file
	isReturn bool
}

// maxCachedFrames bounds the cache, which starts afresh when it is full.
const maxCachedFrames = 1 << 18

// A Symbolizer resolves the frames of one session. It is not safe for concurrent use.
type Symbolizer struct {
	opts     Options
	session  *session.Session
	features features.Set
	stored   *storedSymbols

	// An object is searched for once. If it has no symbols, its source is nil and problems says why.
	sources  map[*session.Object]symbolSource
	problems []Problem
	cache    map[cacheKey][]Location

	// The result of the search for the host's kernel. Both are nil before it.
	kernel    *kernel
	kernelErr error
}

// New returns a symbolizer for the frames of s. It reads a file when a frame first needs it.
func New(s *session.Session, opts *Options) *Symbolizer {
	z := &Symbolizer{
		session:  s,
		features: s.Meta().Features,
		sources:  map[*session.Object]symbolSource{},
		cache:    map[cacheKey][]Location{},
	}
	if opts != nil {
		z.opts = *opts
	}
	if z.opts.BuildIDCache == "" {
		if home, err := os.UserHomeDir(); err == nil {
			z.opts.BuildIDCache = filepath.Join(home, ".debug")
		}
	}

	stored, err := newStoredSymbols(z.features)
	if err != nil {
		z.addProblem(Problem{Name: "the embedded symbols", Reason: "damaged"})
	}
	z.stored = stored

	s.ReadJITDumps(z.openJITDump)
	return z
}

// Lookup returns the function that a frame is in, last, after any that were inlined into it. It
// returns nil if it has no name. The result must not be changed. It stays valid after later calls.
func (z *Symbolizer) Lookup(f session.Frame) []Location {
	if f.Map == nil {
		return nil
	}

	key := cacheKey{
		object:   f.Map.Object,
		offset:   f.Map.FileOffset(f.Address),
		isReturn: f.Return,
	}
	if locations, ok := z.cache[key]; ok {
		return locations
	}

	locations := z.resolve(f)
	if len(z.cache) == maxCachedFrames {
		clear(z.cache)
	}
	z.cache[key] = locations
	return locations
}

// resolve is Lookup without the cache.
func (z *Symbolizer) resolve(f session.Frame) []Location {
	locations := z.locateWithStored(f, z.locateInFiles)
	for i := range locations {
		l := &locations[i]
		l.Function = cmp.Or(l.Function, l.Linkage)
		if !z.opts.Mangled {
			l.Function = cmp.Or(demangled(l.Linkage), l.Function)
		}
	}
	return locations
}

// locateInFiles returns the locations of a frame without regard to stored symbols.
func (z *Symbolizer) locateInFiles(f session.Frame) []Location {
	source := z.sourceOf(f.Map.Object)
	if source == nil {
		return nil
	}
	return source.lookup(f)
}

// sourceOf returns the symbols of an object, or nil if it has none.
func (z *Symbolizer) sourceOf(obj *session.Object) symbolSource {
	if source, ok := z.sources[obj]; ok {
		return source
	}

	source, err := z.load(obj)
	if err != nil {
		z.addProblem(Problem{Name: obj.Name, Reason: err.Error()})
		source = nil
	}
	z.sources[obj] = source
	return source
}

// load finds the symbols of an object. Anonymous memory has none, which is no error.
func (z *Symbolizer) load(obj *session.Object) (symbolSource, error) {
	switch obj.Kind {
	case session.ObjectAnonymous:
		return nil, nil
	case session.ObjectKsymbol:
		return singleFunction(obj.Name), nil
	case session.ObjectGenerated:
		return z.loadPerfMap(obj.Name)
	case session.ObjectKernel:
		if strings.HasPrefix(obj.Name, "[guest") {
			return nil, errNotFound // the host's symbols would give wrong names
		}
		return z.loadKernel()
	case session.ObjectModule:
		return z.loadModule(obj)
	default:
		return z.loadBinary(obj, z.binaryPaths(obj))
	}
}

// A singleFunction is the name of an object that is one function, such as a BPF program.
type singleFunction string

func (name singleFunction) lookup(f session.Frame) []Location {
	return []Location{{Linkage: string(name), Offset: f.Map.FileOffset(f.Address), Start: f.Map.Start, Size: f.Map.End - f.Map.Start}}
}

// Close gives back the files that the symbolizer holds. Locations stay valid.
func (z *Symbolizer) Close() error { return nil }
