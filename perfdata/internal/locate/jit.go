package locate

import (
	"fmt"
	"path"
	"strings"

	"github.com/goperfdata/go-perfdata/internal/fault"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records/jitdump"
)

// OpenJITDump reads the dump that a process announces.
// As with [jitdump.Parse], a damaged dump comes with an error.
func (l *Finder) OpenJITDump(announcement *session.Map) (*jitdump.Dump, error) {
	file, err := l.Open(l.jitDumpRef(announcement))
	if err != nil {
		return nil, err
	}

	parsed := objfile.Parsed(file, parseDump)
	if parsed.dump != nil {
		l.dumps.Store(announcement.Object, parsed.dump)
	}
	return parsed.dump, parsed.err
}

// JITDumpSize returns the bytes that an announced dump has at this moment, or 0 if it is not found.
func (l *Finder) JITDumpSize(announcement *session.Map) int {
	file, err := l.cache.Open(l.ctx, l.jitDumpRef(announcement))
	if err != nil {
		return 0
	}
	defer file.Close()
	return len(file.Bytes())
}

func (l *Finder) jitDumpRef(announcement *session.Map) objfile.Ref {
	ref := l.Ref(announcement)
	ref.Kind = objfile.JITDump
	return ref
}

type parsedDump struct {
	dump *jitdump.Dump
	err  error
}

func parseDump(f *objfile.File) parsedDump {
	var p parsedDump
	p.err = fault.Guard(func() (err error) {
		p.dump, err = jitdump.Parse(f.Bytes())
		return err
	})
	return p
}

// JITCode returns the load that a frame is in, with its code and unwinding records, and the load's dump.
// Both are nil unless the frame is in known code of a dump from [Finder.OpenJITDump]. Their bytes
// are those of a mapped file: read them under [fault.Guard], and only until the Finder is closed.
func (l *Finder) JITCode(f session.Frame) (*jitdump.Dump, *jitdump.Load) {
	if f.Map == nil {
		return nil, nil
	}
	stored, _ := l.dumps.Load(f.Map.Object)
	dump, ok := stored.(*jitdump.Dump)
	if !ok {
		return nil, nil
	}

	load := dump.LoadAt(f.Map.FileOffset(f.Instruction()))
	if load == nil {
		return nil, nil
	}
	return dump, load
}

// isInjected recognizes the files that perf inject --jit makes. Their records have a made-up generation of 1.
func isInjected(obj *session.Object) bool {
	return obj.Generation == 1 && strings.HasPrefix(path.Base(obj.Path), "jitted-")
}

// PerfMap returns the perf map that has the pid of the process with the generated code in m.
func (l *Finder) PerfMap(m *session.Map) (*objfile.File, error) {
	if m.Object.Guest {
		return nil, ErrGuest
	}
	return l.Open(l.perfMapRef(m))
}

// OtherPerfMaps returns perf maps of which one may be that process's, under the pid that it has in a container.
// The caller closes them.
func (l *Finder) OtherPerfMaps(m *session.Map) []*objfile.File {
	if m.Object.Guest {
		return nil
	}
	return l.cache.PerfMaps(l.ctx, l.perfMapRef(m))
}

// perfMapRef goes by the pid, since code that a process has inherited keeps its parent's path.
func (l *Finder) perfMapRef(m *session.Map) objfile.Ref {
	ref := l.Ref(m)
	ref.Path = fmt.Sprintf("/tmp/perf-%d.map", ref.PID)
	return ref
}
