package session

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"fmt"
	"math"
	"path"
	"strings"

	"github.com/goperfdata/go-perfdata/records"
)

// An ObjectKind says where the symbols of an [Object] are to be found.
type ObjectKind uint8

// The kinds of object.
const (
	ObjectFile      ObjectKind = iota // a binary or library
	ObjectKernel                      // the kernel image
	ObjectModule                      // a kernel module
	ObjectKsymbol                     // one function in the kernel, such as a BPF program; Name is the function's
	ObjectGenerated                   // executable memory without a file; Name is that of its perf-PID.map
	ObjectAnonymous                   // other memory without a file
)

// An Object is what a [Map] holds. All maps of one file share it, so its pointer can be a cache key.
//
// It must not be changed. The session fills in an empty BuildID when a later record gives one, so do
// not read that field on another goroutine during [Session.Next].
type Object struct {
	Kind ObjectKind
	// Name is the path, or what perf shows in its place, such as "[kernel.kallsyms]".
	// A module has a name like "[ext4]", unless the header lists its build id.
	Name string
	// Path differs from Name only for a module: it is what the map record gave.
	Path string
	// BuildID is in hex, or empty. An old recording pads a short one with zeros.
	BuildID string
	// For the kernel: a symbol, such as _text, and its address in the recorded boot, or 0 if that was hidden.
	RefSymbol  string
	RefAddress uint64
}

const (
	kernelName      = "[kernel.kallsyms]"
	guestKernelName = "[guest.kernel.kallsyms"
	protExec        = 4
)

// objects hands out one Object for each file.
type objects struct {
	byKey    map[string]*Object // the name, then a NUL and the id if its map record had one
	buildIDs map[string]string  // by name, from the header and from BUILD_ID records
	kernel   *Object
	key      []byte
}

func (o *objects) get(kind ObjectKind, name, buildID []byte) *Object {
	if !defined(buildID) {
		buildID = nil
	}
	if o.key = append(o.key[:0], name...); len(buildID) > 0 {
		o.key = append(append(o.key, 0), buildID...)
	}
	obj := o.byKey[string(o.key)]
	if obj == nil || obj.Kind != kind {
		obj = &Object{Kind: kind, Name: string(name), BuildID: hex.EncodeToString(buildID)}
		obj.Path = obj.Name
		listed := o.buildIDs[obj.Path]
		if obj.BuildID = cmp.Or(obj.BuildID, listed); kind == ObjectModule && listed == "" {
			obj.Name = moduleName(obj.Path)
		}
		o.byKey[string(o.key)] = obj
	}
	return obj
}

// defined reports whether a build id is one. Producers write zeros for a file that has none.
func defined(id []byte) bool { return len(bytes.Trim(id, "\x00")) > 0 }

// moduleName turns a path like /lib/modules/snd-pcm.ko.xz into [snd_pcm].
func moduleName(file string) string {
	name := path.Base(file)
	if at := strings.LastIndex(name, ".ko"); at > 0 && name[0] != '[' {
		name = "[" + name[:at] + "]"
	}
	return strings.ReplaceAll(name, "-", "_")
}

// setBuildID takes an id from the header or from a record, which follows the map that it is for.
func (o *objects) setBuildID(misc records.Misc, name string, id []byte) {
	if !defined(id) {
		return
	}
	if misc.Mode() == records.ModeKernel && strings.HasPrefix(path.Base(name), "vmlinux") {
		name = kernelName // perf lists the image under its path if it found one
	}
	o.buildIDs[name] = hex.EncodeToString(id)
	if obj := o.byKey[name]; obj != nil && obj.BuildID == "" {
		obj.BuildID = o.buildIDs[name]
	} else if obj != nil && obj.BuildID != o.buildIDs[name] {
		delete(o.byKey, name) // the file was replaced during the recording
	}
}

func hasPrefix(name []byte, prefixes ...string) bool {
	for _, p := range prefixes {
		if len(name) >= len(p) && string(name[:len(p)]) == p {
			return true
		}
	}
	return false
}

func newMap(m *records.Mmap2) *Map {
	end := m.Addr + m.Len
	if end < m.Addr {
		end = math.MaxUint64
	}
	return &Map{Start: m.Addr, End: end, Offset: m.Pgoff}
}

func (o *objects) userMap(m *records.Mmap2) *Map {
	out := newMap(m)
	switch {
	case !hasPrefix(m.Filename, "//anon", "/dev/zero", "/anon_hugepage", "[heap]", "[stack", "/SYSV"):
		out.Object = o.get(ObjectFile, m.Filename, m.BuildID)
	case m.Prot&protExec != 0:
		out.Object, out.Offset = o.get(ObjectGenerated, fmt.Appendf(nil, "/tmp/perf-%d.map", m.PID), nil), m.Addr
	default:
		out.Object, out.Offset = o.get(ObjectAnonymous, m.Filename, nil), m.Addr
	}
	return out
}

// kernelMap returns nil for a record that perf ignores.
func (o *objects) kernelMap(m *records.Mmap2) *Map {
	out := newMap(m)
	name, symbol, bracketed := bytes.Cut(m.Filename, []byte("]"))
	switch {
	case hasPrefix(m.Filename, strings.TrimSuffix(kernelName, "]"), guestKernelName) && bracketed:
		obj := *o.get(ObjectKernel, m.Filename[:len(name)+1], m.BuildID)
		obj.RefSymbol, obj.RefAddress = string(symbol), m.Pgoff
		out.Object = &obj
		if o.byKey[obj.Name] = out.Object; obj.Name == kernelName {
			o.kernel = out.Object
		}
		if m.Addr == 0 && m.Len == 0 { // kptr_restrict hid the range
			out.End = math.MaxUint64
		}
		out.Offset = out.Start
	case hasPrefix(m.Filename, "__entry_SYSCALL_64_trampoline"):
		out.Object = o.get(ObjectKernel, []byte(kernelName), nil) // Pgoff is the address of its code in the kernel
	case hasPrefix(m.Filename, "/", "["):
		out.Object, out.Offset = o.get(ObjectModule, m.Filename, m.BuildID), 0
	default:
		return nil
	}
	return out
}
