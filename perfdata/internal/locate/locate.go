// Package locate finds the files behind the maps of a session.
//
// It says what the recording knows of a file, as an [objfile.Ref], and holds what the cache finds for it.
package locate

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/goperfdata/go-perfdata/internal/private"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records/arch"
)

// The reasons why a file is not looked for, or not taken.
var (
	ErrGuest         = errors.New("a guest's file without a build id")
	ErrSeveralBuilds = errors.New("several builds had this path")
	ErrOtherArch     = errors.New("of another architecture")
)

// A Finder opens the files of one recording, and keeps them open until it is closed.
// It is safe for concurrent use.
type Finder struct {
	ctx               context.Context
	cache             *objfile.Cache
	release, hostname string
	family            arch.Family
	recorded          time.Time           // when the recording was last written, or zero
	listedIDs         map[string][]string // the header's build ids of the host's files, by path

	dumps sync.Map // from the *session.Object of a jitdump to its *jitdump.Dump

	mu     sync.Mutex
	held   []*objfile.File
	closed bool
}

// New returns a Finder for the maps of s. It does not keep s.
func New(s *session.Session, cache *objfile.Cache) *Finder {
	set := s.Meta().Features
	return &Finder{
		ctx:       s.Context(),
		cache:     cache,
		release:   set.OSRelease(),
		hostname:  set.Hostname(),
		family:    s.Arch().Family,
		recorded:  private.Of(s).ModTime(),
		listedIDs: listedIDs(set),
	}
}

// Ref returns what the recording knows of the file in a map.
func (l *Finder) Ref(m *session.Map) objfile.Ref {
	obj := m.Object
	ref := objfile.Ref{Kind: kindOf(obj), Path: obj.Path, BuildID: obj.BuildID}
	if obj.Guest {
		return ref // its processes, devices and release are not those of the recorded machine
	}

	ref.Major = obj.Major
	ref.Minor = obj.Minor
	ref.Inode = obj.Inode
	if !isInjected(obj) {
		ref.Generation = obj.Generation
		ref.Recorded = l.recorded
	}
	ref.PID = obj.PID
	ref.Start = m.Start
	ref.Release = l.release
	ref.Hostname = l.hostname
	ref.SharedName = obj.SharedName
	return ref
}

func kindOf(obj *session.Object) objfile.Kind {
	switch {
	case obj.Kind == session.ObjectKernel:
		return objfile.Kernel
	case obj.Kind == session.ObjectModule:
		return objfile.Module
	case obj.Kind == session.ObjectGenerated:
		return objfile.PerfMap
	case obj.Name == replay.VDSOName:
		return objfile.VDSO
	}
	return objfile.Binary
}

// Mapped returns the file in a map or, if that is not found, its debug file.
// If neither is found, the error is about the file itself.
func (l *Finder) Mapped(m *session.Map) (*objfile.File, error) {
	obj := m.Object
	ref := l.Ref(m)
	switch {
	case obj.Guest && obj.BuildID == "":
		return nil, ErrGuest
	case obj.SharedPath:
		return l.oneOfSeveral(m, ref)
	}

	file, err := l.openOrDebug(ref)
	if err == nil && obj.BuildID == "" && !l.canRun(file) {
		return nil, ErrOtherArch
	}
	return file, err
}

// canRun reports whether a file may have run on the recorded machine. It is true if either architecture is unknown.
func (l *Finder) canRun(file *objfile.File) bool {
	if file.ELF() == nil {
		return true
	}

	// Both Arm families count as one, since a kernel of 64 bits runs programs of 32, and may tell perf that it has 32.
	families := []arch.Family{l.family, arch.FromELF(uint32(file.ELF().Machine)).Family}
	isArm := slices.Contains(families, arch.Arm) && slices.Contains(families, arch.Arm64)
	return families[0] == families[1] || isArm || slices.Contains(families, arch.Unknown)
}

func (l *Finder) openOrDebug(ref objfile.Ref) (*objfile.File, error) {
	file, err := l.Open(ref)
	if err == nil || ref.BuildID == "" {
		return file, err
	}

	ref.Kind = objfile.Debug
	if debug, debugErr := l.Open(ref); debugErr == nil {
		return debug, nil
	}
	return nil, err
}

// Debug returns the separate debug file of the file that [Finder.Mapped] returned for m.
func (l *Finder) Debug(m *session.Map, mapped *objfile.File) (*objfile.File, error) {
	ref := l.Ref(m)
	ref.Kind = objfile.Debug
	ref.BuildID = mapped.BuildID() // it may be longer than any recorded one
	ref.Link, ref.CRC = mapped.DebugLink()

	if ref.BuildID == "" && ref.Link == "" {
		return nil, objfile.ErrNotFound
	}
	return l.Open(ref)
}

// Open returns the file that ref means. The Finder closes it.
func (l *Finder) Open(ref objfile.Ref) (*objfile.File, error) {
	file, err := l.cache.Open(l.ctx, ref)
	if err != nil {
		return nil, err
	}
	if err := l.hold(file); err != nil {
		return nil, err
	}
	return file, nil
}

// hold keeps a file for Close. If that has been called, it closes the file and fails.
func (l *Finder) hold(file *objfile.File) error {
	l.mu.Lock()
	defer l.mu.Unlock()

	if l.closed {
		return errors.Join(fs.ErrClosed, file.Close())
	}
	l.held = append(l.held, file)
	return nil
}

// Close closes every file that the Finder returned, but not the cache.
func (l *Finder) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()

	var errs []error
	for _, file := range l.held {
		errs = append(errs, file.Close())
	}
	l.held = nil
	l.closed = true
	return errors.Join(errs...)
}

// Related returns a function that opens the files which the debug information in file refers to.
// Its caller closes them. It may outlive the Finder, and serve other recordings of the same build,
// so the end of this one's context does not stop it.
func (l *Finder) Related(m *session.Map, file *objfile.File) func(objfile.Ref) (*objfile.File, error) {
	cache := l.cache
	ctx := context.WithoutCancel(l.ctx)
	recordedPath := strings.TrimSuffix(m.Object.Path, " (deleted)")
	foundAt := strings.TrimSuffix(file.Name(), ".debug")

	return func(ref objfile.Ref) (*objfile.File, error) {
		related, err := cache.Open(ctx, ref)

		// What is not beside the file here may be beside its recorded path.
		suffix, isBeside := strings.CutPrefix(ref.Path, foundAt)
		if errors.Is(err, objfile.ErrNotFound) && isBeside && foundAt != recordedPath {
			ref.Path = recordedPath + suffix
			return cache.Open(ctx, ref)
		}
		return related, err
	}
}
