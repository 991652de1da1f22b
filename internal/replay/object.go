package replay

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math"

	"github.com/goperfdata/go-perfdata/records"
)

// Package session exports the types of this file and of maps.go under the same names.
// Whatever they export is public API, and is described there as well.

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

// An objectTable hands out one Object for each file of a system.
//
// A build id reaches a file in three ways: in its map record, in the header's
// list, or in a BUILD_ID record that follows the map. In the last case the
// Object exists already, and gets its id afterwards.
type objectTable struct {
	byKey    map[string]*Object // by name, then a NUL and the build id if the map record had one
	buildIDs map[string]string  // by name, from the header and from BUILD_ID records
	key      []byte             // reused for lookups
}

func newObjectTable() objectTable {
	return objectTable{byKey: map[string]*Object{}, buildIDs: map[string]string{}}
}

func (t *objectTable) get(kind ObjectKind, name, buildID []byte) *Object {
	t.key = append(t.key[:0], name...)
	if IsBuildID(buildID) {
		t.key = append(t.key, 0)
		t.key = append(t.key, buildID...)
	}
	if obj := t.byKey[string(t.key)]; obj != nil && obj.Kind == kind {
		return obj
	}

	path := string(name)
	listedID := t.buildIDs[path]
	obj := &Object{Kind: kind, Name: path, Path: path, BuildID: listedID}
	if IsBuildID(buildID) {
		obj.BuildID = hex.EncodeToString(buildID)
	}
	if kind == ObjectModule && listedID == "" {
		obj.Name = ModuleName(path)
	}

	t.byKey[string(t.key)] = obj
	return obj
}

// setBuildID takes an id from the header or from a BUILD_ID record.
func (t *objectTable) setBuildID(name string, id []byte) {
	if !IsBuildID(id) {
		return
	}
	hexID := hex.EncodeToString(id)
	t.buildIDs[name] = hexID

	obj := t.byKey[name]
	switch {
	case obj == nil:
	case obj.BuildID == "":
		obj.BuildID = hexID
	case obj.BuildID != hexID:
		// The file was replaced during the recording, so its next map gets a new Object.
		delete(t.byKey, name)
	}
}

// newMap returns the map that a record of the given kind describes, or nil if perf ignores it.
func (t *objectTable) newMap(kind MapKind, r *records.Mmap2) *Map {
	m := &Map{Start: r.Addr, End: r.Addr + r.Len, Offset: r.Pgoff}
	if m.End < m.Start {
		m.End = math.MaxUint64
	}

	switch kind {
	case MapFile:
		m.Object = t.get(ObjectFile, r.Filename, r.BuildID)
	case MapGenerated:
		m.Object = t.get(ObjectGenerated, fmt.Appendf(nil, "/tmp/perf-%d.map", r.PID), nil)
		m.Offset = m.Start
	case MapAnonymous:
		m.Object = t.get(ObjectAnonymous, r.Filename, nil)
		m.Offset = m.Start
	case MapImage:
		m.Object = t.newImage(r)
		m.Offset = m.Start
		if r.Addr == 0 && r.Len == 0 { // kptr_restrict hid the range
			m.End = math.MaxUint64
		}
	case MapTrampoline:
		// Pgoff is the address of the same code in the kernel image.
		m.Object = t.get(ObjectKernel, []byte(KernelName), nil)
	case MapModule:
		m.Object = t.get(ObjectModule, r.Filename, r.BuildID)
		m.Offset = 0
	default:
		return nil
	}
	return m
}

// newImage returns the Object for a record such as "[kernel.kallsyms]_text". It is a new
// one each time, because earlier samples keep the reference symbol of their own record.
func (t *objectTable) newImage(r *records.Mmap2) *Object {
	nameEnd := bytes.IndexByte(r.Filename, ']') + 1

	image := *t.get(ObjectKernel, r.Filename[:nameEnd], r.BuildID)
	image.RefSymbol = string(r.Filename[nameEnd:])
	image.RefAddress = r.Pgoff

	t.byKey[string(r.Filename[:nameEnd])] = &image
	return &image
}
