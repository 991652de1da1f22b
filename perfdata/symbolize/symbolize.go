// Package symbolize turns the frames of a session into function names and, on
// request, source lines and inlined calls.
//
// It reads ELF symbol tables, Go's pclntab, DWARF, separate debug files, perf's
// build-id cache, kallsyms, perf-PID.map files and the symbols that simpleperf
// embeds. A file whose build id differs from the recorded one is never used;
// [Symbolizer.Problems] says what was missing or refused. Paths in a recording
// are not trusted: only regular files are opened, and nothing is fetched.
package symbolize

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/features"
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
}

// A Location is a place in a function.
type Location struct {
	Function string
	Linkage  string // the name before demangling
	Offset   uint64 // from the start of the function; 0 for an inlined one
	// With [Options.Lines], where the binary has them:
	File      string
	Line      int
	StartLine int // of the function
}

// A Problem is an object that has no symbols, and why.
type Problem struct {
	Name   string
	Reason string // such as "not found" or "build id differs"
}

// A module has the symbols of one object.
type module interface {
	// lookup returns the locations of a frame, innermost first.
	lookup(f session.Frame) []Location
}

type cacheKey struct {
	object *session.Object
	offset uint64
	ret    bool
}

// A Symbolizer resolves the frames of one session. It is not safe for concurrent use.
type Symbolizer struct {
	opts     Options
	session  *session.Session
	features features.Set
	embedded map[string]*features.EmbeddedFile

	modules   map[*session.Object]module
	cache     map[cacheKey][]Location
	kernel    *kernel
	kernelErr error
	problems  []Problem
}

// New returns a symbolizer for the frames of s. It reads a file when a frame first needs it.
func New(s *session.Session, opts *Options) *Symbolizer {
	z := &Symbolizer{
		opts: *cmp.Or(opts, &Options{}), session: s, features: s.Meta().Features,
		embedded: map[string]*features.EmbeddedFile{}, modules: map[*session.Object]module{}, cache: map[cacheKey][]Location{},
	}
	if home, err := os.UserHomeDir(); err == nil && z.opts.BuildIDCache == "" {
		z.opts.BuildIDCache = filepath.Join(home, ".debug")
	}
	files, err := z.features.EmbeddedFiles()
	if err != nil {
		z.problems = append(z.problems, Problem{"the embedded symbols", "damaged"})
	}
	for i := range files {
		z.embedded[files[i].Path] = &files[i]
	}
	return z
}

// Lookup returns the function that a frame is in, last, after any that were inlined into it. It
// returns nil if it has no name. The result must not be changed. It stays valid after later calls.
func (z *Symbolizer) Lookup(f session.Frame) []Location {
	if f.Map == nil {
		return nil
	}
	key := cacheKey{f.Map.Object, f.Map.FileOffset(f.Address), f.Return && z.opts.Lines}
	if isJIT(key.object.Name) {
		key.offset = f.Address
	}
	locations, ok := z.cache[key]
	if ok {
		return locations
	}
	m, ok := z.modules[key.object]
	if !ok {
		m = z.load(f.Map)
		z.modules[key.object] = m
	}
	if m != nil {
		locations = m.lookup(f)
	}
	for i := range locations {
		l := &locations[i]
		if l.Function = cmp.Or(l.Function, l.Linkage); !z.opts.Mangled {
			l.Function = cmp.Or(demangled(l.Linkage), l.Function)
		}
	}
	const maxCached = 1 << 18
	if len(z.cache) == maxCached {
		clear(z.cache)
	}
	z.cache[key] = locations
	return locations
}

func (z *Symbolizer) load(m *session.Map) module {
	obj := m.Object
	var found module
	var err error
	if file := z.embedded[obj.Path]; file != nil && len(file.Symbols) > 0 {
		return newEmbedded(file)
	}
	switch obj.Kind {
	case session.ObjectAnonymous:
		return nil
	case session.ObjectKsymbol:
		return single(obj.Name)
	case session.ObjectGenerated:
		found, err = z.loadPerfMap(obj.Name)
	case session.ObjectKernel:
		if err = errNotFound; !strings.HasPrefix(obj.Name, "[guest") {
			found, err = z.loadKernel()
		}
	case session.ObjectModule:
		found, err = z.loadModule(obj)
	default:
		found, err = z.loadBinary(obj, z.binaryPaths(obj))
	}
	if err != nil {
		if p := (Problem{obj.Name, err.Error()}); len(z.problems) > 1000 || !slices.Contains(z.problems, p) {
			z.problems = append(z.problems, p)
		}
		return nil
	}
	return found
}

// Problems lists the objects that frames were in and that have no symbols.
func (z *Symbolizer) Problems() []Problem { return slices.Clone(z.problems) }

// Summary describes the Problems in one line. It is empty if there are none.
func (z *Symbolizer) Summary() string {
	const most = 5
	var reasons []string
	names := map[string][]string{}
	for _, p := range z.problems {
		if names[p.Reason] = append(names[p.Reason], p.Name); len(names[p.Reason]) == 1 {
			reasons = append(reasons, p.Reason)
		}
	}
	for i, reason := range reasons {
		list := names[reason]
		if len(list) > most {
			list = append(list[:most], fmt.Sprintf("and %d more", len(list)-most))
		}
		reasons[i] = fmt.Sprintf("%s (%s)", strings.Join(list, ", "), reason)
	}
	if len(reasons) == 0 {
		return ""
	}
	return "no symbols for " + strings.Join(reasons, "; ")
}

// A single is an object that is one function.
type single string

func (s single) lookup(f session.Frame) []Location {
	return []Location{{Linkage: string(s), Offset: f.Map.FileOffset(f.Address)}}
}
