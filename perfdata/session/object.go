package session

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math"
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
type Object struct {
	Kind ObjectKind
	// Name is the path, or what perf shows in its place, such as "[kernel.kallsyms]".
	Name string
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
	key      []byte
}

func (o *objects) get(kind ObjectKind, name, buildID []byte) *Object {
	if o.key = append(o.key[:0], name...); len(buildID) > 0 {
		o.key = append(append(o.key, 0), buildID...)
	}
	obj := o.byKey[string(o.key)]
	if obj == nil || obj.Kind != kind {
		obj = &Object{Kind: kind, Name: string(name), BuildID: hex.EncodeToString(buildID)}
		if obj.BuildID == "" {
			obj.BuildID = o.buildIDs[obj.Name]
		}
		o.byKey[string(o.key)] = obj
	}
	return obj
}

// setBuildID takes an id from the header or from a record, which follows the map that it is for.
func (o *objects) setBuildID(name string, id []byte) {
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
		o.byKey[obj.Name] = out.Object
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
