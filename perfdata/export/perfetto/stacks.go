package perfetto

import (
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/goperfdata/go-perfdata/perfdata/internal/pipeline"
	"github.com/goperfdata/go-perfdata/perfdata/internal/scriptline"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

const (
	// maxInternedBytes is about how much memory the tables of stacks and frames take before they start over.
	maxInternedBytes = 24 << 20
	// entryBytes is about what an entry of a table takes, without its strings.
	entryBytes = 64

	// frameIDSize is how many bytes the id of a frame takes in the key of a stack.
	frameIDSize = 4
)

// A frame is a function at a place in a file. Each call that was inlined there has its own.
type frame struct {
	function string
	object   *session.Object // nil if no map has the address
	offset   uint64
}

// A stackTable numbers the frames of all events, and writes each the first time that a sequence needs it.
// The key of a stack is the ids of its frames, innermost first.
//
// Frames are named on the goroutine that reads, since a sample's packet needs their ids. Only a new one costs a lookup.
type stackTable struct {
	names *pipeline.Names
	limit int
	size  int // in bytes, with what the sequences have interned

	frames   []frame // by id, less one
	frameIDs map[frame]uint32
	keys     *pipeline.StackText
	key      []byte
}

// interned has what one sequence has written since it last started over, with the ids.
type interned struct {
	stacks    map[string]uint64
	frames    map[uint32]bool
	functions map[string]uint64
	mappings  map[*session.Object]uint64
}

func newInterned() *interned {
	return &interned{
		stacks:    map[string]uint64{},
		frames:    map[uint32]bool{},
		functions: map[string]uint64{},
		mappings:  map[*session.Object]uint64{},
	}
}

func newStackTable(names *pipeline.Names, limit int) *stackTable {
	st := &stackTable{names: names, limit: limit}
	st.reset()
	return st
}

func (st *stackTable) full() bool { return st.size > st.limit }

func (st *stackTable) reset() {
	st.size = 0
	st.frames = nil
	st.frameIDs = map[frame]uint32{}
	st.keys = pipeline.NewStackText(st.appendFrameIDs)
}

// appendFrameIDs appends the part of a key that stands for one address.
func (st *stackTable) appendFrameIDs(key []byte, f session.Frame) []byte {
	place := frame{function: scriptline.Unknown, offset: f.Address}
	if f.Map != nil {
		place.object = f.Map.Object
		place.offset = f.Map.FileOffset(f.Address)
	}

	locations := st.names.Lookup(f)
	if len(locations) == 0 {
		return st.appendFrameID(key, place)
	}

	for i := range locations {
		place.function = locations[i].Function
		key = st.appendFrameID(key, place)
	}
	return key
}

func (st *stackTable) appendFrameID(key []byte, f frame) []byte {
	id, ok := st.frameIDs[f]
	if !ok {
		st.frames = append(st.frames, f)
		id = uint32(len(st.frames))
		st.frameIDs[f] = id
		st.size += 2 * entryBytes // in the list and in the map
	}
	return binary.LittleEndian.AppendUint32(key, id)
}

// intern returns the id of a sample's stack. It adds what the sequence lacks for it to the open packet.
func (st *stackTable) intern(e *encoder, seq *interned, s *session.Sample) uint64 {
	st.key = st.keys.Append(st.key[:0], s)
	if id, ok := seq.stacks[string(st.key)]; ok {
		return id
	}

	id := uint64(len(seq.stacks) + 1)
	seq.stacks[string(st.key)] = id
	st.size += entryBytes + len(st.key)

	e.open(packetInternedData)
	for part := range slices.Chunk(st.key, frameIDSize) {
		st.internFrame(e, seq, binary.LittleEndian.Uint32(part))
	}

	// The root comes first. Perfetto does not read the ids if they are packed.
	e.open(internedCallstack)
	e.uint(entryID, id)
	for at := len(st.key) - frameIDSize; at >= 0; at -= frameIDSize {
		e.uint(callstackFrame, uint64(binary.LittleEndian.Uint32(st.key[at:])))
	}
	e.close()
	e.close()
	return id
}

func (st *stackTable) internFrame(e *encoder, seq *interned, id uint32) {
	if seq.frames[id] {
		return
	}
	seq.frames[id] = true
	st.size += entryBytes

	f := &st.frames[id-1]
	function := st.internFunction(e, seq, f.function)
	mapping := st.internMapping(e, seq, f.object)

	e.open(internedFrame)
	e.uint(entryID, uint64(id))
	e.uint(frameFunctionName, function)
	e.uint(frameMapping, mapping)
	e.uint(frameRelativePC, f.offset)
	e.close()
}

func (st *stackTable) internFunction(e *encoder, seq *interned, name string) uint64 {
	id, ok := seq.functions[name]
	if !ok {
		id = uint64(len(seq.functions) + 1)
		seq.functions[name] = id
		st.size += entryBytes + len(name)
		internString(e, internedFunctionName, id, name)
	}
	return id
}

// internMapping also gives a mapping to the frames that have no object, since Perfetto drops a sample
// that has a frame without one. The path and the build id have the id of their mapping.
func (st *stackTable) internMapping(e *encoder, seq *interned, object *session.Object) uint64 {
	if id, ok := seq.mappings[object]; ok {
		return id
	}
	id := uint64(len(seq.mappings) + 1)
	seq.mappings[object] = id
	st.size += entryBytes

	path := scriptline.Unknown
	var buildID []byte
	if object != nil {
		path = object.Name
		buildID, _ = hex.DecodeString(object.BuildID) // the session encoded it
	}

	// Perfetto puts a slash before the path.
	internString(e, internedMappingPath, id, strings.TrimPrefix(path, "/"))
	e.open(internedBuildID)
	e.uint(entryID, id)
	e.bytes(stringBytes, buildID)
	e.close()

	e.open(internedMapping)
	e.uint(entryID, id)
	e.uint(mappingBuildID, id)
	e.uint(mappingPath, id)
	e.close()
	return id
}

func internString(e *encoder, field protowire.Number, id uint64, value string) {
	e.open(field)
	e.uint(entryID, id)
	e.string(stringBytes, value)
	e.close()
}
