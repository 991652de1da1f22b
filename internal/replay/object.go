package replay

import (
	"bytes"
	"encoding/binary"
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
	ObjectJITDump                     // generated code that a jitdump describes; Name is the dump's, and offsets are into it
)

// An Object is what a [Map] holds. All maps of one file share it, so its pointer can be a cache key.
// session.Object must have the same fields.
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
	// SharedName says that code at another path has the same base name.
	SharedName bool
}

// An objectTable hands out one Object for each file of a system.
// A file goes by its path and what else its map record has: the build id, or the device and inode.
type objectTable struct {
	guest    bool
	settler  *settler
	byKey    map[string]*Object
	listings map[string]*listing  // by path
	byBase   map[string][]*Object // files by base name, until two paths have it; then only the first
	key      []byte               // reused for lookups
}

func newObjectTable(id SystemID, settler *settler) objectTable {
	return objectTable{
		guest:    id != Host,
		settler:  settler,
		byKey:    map[string]*Object{},
		listings: map[string]*listing{},
		byBase:   map[string][]*Object{},
	}
}

// named returns the Object that a name alone identifies.
func (t *objectTable) named(kind ObjectKind, name []byte, pid int32) *Object {
	return t.get(kind, &records.Mmap2{PID: pid, Filename: name})
}

// get returns the Object of the file that a map record describes.
func (t *objectTable) get(kind ObjectKind, r *records.Mmap2) *Object {
	t.setKey(r)
	if obj := t.byKey[string(t.key)]; obj != nil && obj.Kind == kind && sameGeneration(obj, r) {
		return obj
	}

	path := string(r.Filename)
	obj := &Object{
		Kind: kind, Name: path, Path: path, Guest: t.guest,
		Major: r.Maj, Minor: r.Min, Inode: r.Ino, Generation: r.InoGeneration,
	}
	if !IsKernelMode(r.Misc) {
		obj.PID = r.PID
	}
	key := string(t.key)
	t.byKey[key] = obj

	if kind == ObjectFile && r.Prot&protExec != 0 {
		t.noteBaseName(obj)
	}

	listed := t.listings[path]
	if kind == ObjectModule && (listed == nil || listed.buildID == "") {
		obj.Name = ModuleName(path)
	}

	switch {
	case IsBuildID(r.BuildID):
		obj.BuildID = hex.EncodeToString(r.BuildID)
	case kind == ObjectFile || kind == ObjectKernel || kind == ObjectModule:
		t.listingOf(path).add(key, obj)
	}
	return obj
}

// noteBaseName marks the files that a search by name alone would confuse.
func (t *objectTable) noteBaseName(obj *Object) {
	base := obj.Path[strings.LastIndexByte(obj.Path, '/')+1:]
	files := append(t.byBase[base], obj)

	if first := files[0]; first.SharedName || first.Path != obj.Path {
		if first.SharedName {
			obj.SharedName = true
		} else {
			t.settler.settle()
			for _, file := range files {
				file.SharedName = true
			}
		}
		files = files[:1]
	}
	t.byBase[base] = files
}

func (t *objectTable) setKey(r *records.Mmap2) {
	t.key = append(t.key[:0], r.Filename...)
	switch {
	case IsBuildID(r.BuildID):
		t.key = append(t.key, 0, 'b')
		t.key = append(t.key, r.BuildID...)
	case r.Ino != 0:
		t.key = append(t.key, 0, 'i')
		t.key = binary.LittleEndian.AppendUint32(t.key, r.Maj)
		t.key = binary.LittleEndian.AppendUint32(t.key, r.Min)
		t.key = binary.LittleEndian.AppendUint64(t.key, r.Ino)
	}
}

// sameGeneration is false if the inode has been given to a new file. The maps that perf reads from /proc have none.
func sameGeneration(obj *Object, r *records.Mmap2) bool {
	return obj.Generation == r.InoGeneration || obj.Generation == 0 || r.InoGeneration == 0
}

// newMap returns the map that a record of the given kind describes, or nil if perf ignores it.
func (t *objectTable) newMap(kind MapKind, r *records.Mmap2) *Map {
	m := &Map{Start: r.Addr, End: r.Addr + r.Len, Offset: r.Pgoff}
	if m.End < m.Start {
		m.End = math.MaxUint64
	}

	switch kind {
	case MapFile:
		if isJITMethod(r) {
			t.newJITMethod(m, r)
			break
		}
		m.Object = t.get(ObjectFile, r)
	case MapGenerated:
		m.Object = t.named(ObjectGenerated, fmt.Appendf(nil, "/tmp/perf-%d.map", r.PID), r.PID)
		m.Offset = m.Start
	case MapAnonymous:
		m.Object = t.named(ObjectAnonymous, r.Filename, r.PID)
		m.Offset = m.Start
	case MapImage:
		m.Object = t.newImage(r)
		m.Offset = m.Start
		if r.Addr == 0 && r.Len == 0 { // kptr_restrict hid the range
			m.End = math.MaxUint64
		}
	case MapTrampoline:
		// Pgoff is the address of the same code in the kernel image.
		m.Object = t.named(ObjectKernel, []byte(KernelName), 0)
	case MapModule:
		m.Object = t.get(ObjectModule, r)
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
	name := r.Filename[:nameEnd]

	image := *t.get(ObjectKernel, &records.Mmap2{Filename: name, BuildID: r.BuildID})
	image.RefSymbol = string(r.Filename[nameEnd:])
	image.RefAddress = r.Pgoff

	t.byKey[string(name)] = &image
	if !IsBuildID(r.BuildID) {
		t.listingOf(image.Path).files = []listedFile{{key: image.Path, object: &image}}
	}
	return &image
}

// newVDSO returns the map of a process's vdso. Old kernels give its address as the offset.
// compat says that it is the other vdso that a 64-bit kernel has, for 32-bit processes.
func (t *objectTable) newVDSO(r *records.Mmap2, compat bool) *Map {
	file := *r
	file.Pgoff = 0
	if compat {
		file.Filename = []byte(CompatVDSOName)
	}

	m := t.newMap(MapFile, &file)
	if m.Object.Name != VDSOName {
		m.Object.Name = VDSOName
	}
	return m
}
