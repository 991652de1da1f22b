package session

import (
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/records"
)

// Maps is the address space of a process at one moment, with that of the kernel. It never changes, and
// two that are == resolve every address alike. The zero Maps is empty. Any goroutine may call Find,
// but see [Object].
type Maps struct {
	replayed replay.Maps
}

// Find returns the map that an address of the given CPU mode is in, or nil.
// For the unknown mode it tries the process and then the kernel.
func (m Maps) Find(mode records.Misc, addr uint64) *Map {
	return publicMap(m.replayed.Find(mode, addr))
}

// A Map is a range of addresses that holds part of an [Object]. It never changes.
type Map struct {
	Start, End uint64 // End is not included
	Offset     uint64 // of Start in the object
	Object     *Object
}

// FileOffset returns the offset in the object of an address in the map. For the
// kernel and for generated code, which have no file, it is the address itself.
func (m *Map) FileOffset(addr uint64) uint64 { return replayedMap(m).FileOffset(addr) }

// An Object is what a [Map] holds. All maps of one file share it, so its pointer can be a cache key.
//
// It must not be changed. The session sets BuildID, SharedPath and SharedName when a later record
// shows them, so do not read those fields on another goroutine during [Session.Next].
type Object struct {
	Kind ObjectKind
	// Name is the path, or what perf shows in its place, such as "[kernel.kallsyms]".
	// A module has a name like "[ext4]", unless the header lists its build id.
	Name string
	// Path differs from Name for a module, where it is what the map record gave,
	// and for the vdso of a 32-bit process under a 64-bit kernel, where it is "[vdso32]".
	Path string
	// BuildID is in hex, or empty. An old recording pads a short one with zeros.
	BuildID string
	// For the kernel: a symbol, such as _text, and its address in the recorded boot, or 0 if that was hidden.
	RefSymbol  string
	RefAddress uint64

	// The device and inode of a file, which tell apart two that had one path, as in two containers.
	// They are 0 where the record has none, and Generation is 0 for a process older than the recording.
	Major, Minor      uint32
	Inode, Generation uint64
	// PID is the first process that mapped the object. It is 0 for those of a kernel.
	PID int32
	// Guest says that the object is of a virtual machine, whose paths and pids mean nothing on the host.
	Guest bool
	// SharedPath says that the recording lists several build ids for Path, and not which is this file's.
	SharedPath bool
	// SharedName says that code at another path has the same base name, so that the name alone finds neither.
	SharedName bool
}

// An ObjectKind says where the symbols of an [Object] are to be found.
type ObjectKind uint8

// The kinds of object.
const (
	ObjectFile      = ObjectKind(replay.ObjectFile)      // a binary or library
	ObjectKernel    = ObjectKind(replay.ObjectKernel)    // the kernel image
	ObjectModule    = ObjectKind(replay.ObjectModule)    // a kernel module
	ObjectKsymbol   = ObjectKind(replay.ObjectKsymbol)   // one function in the kernel, such as a BPF program; Name is the function's
	ObjectGenerated = ObjectKind(replay.ObjectGenerated) // executable memory without a file; Name is that of its perf-PID.map
	ObjectAnonymous = ObjectKind(replay.ObjectAnonymous) // other memory without a file
	ObjectJITDump   = ObjectKind(replay.ObjectJITDump)   // generated code that a jitdump describes, once a symbolizer has found that
)
