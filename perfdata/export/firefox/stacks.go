package firefox

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"

	"github.com/goperfdata/go-perfdata/internal/ordered"
	"github.com/goperfdata/go-perfdata/perfdata/internal/pipeline"
	"github.com/goperfdata/go-perfdata/perfdata/internal/scriptline"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
)

const (
	unknown = scriptline.Unknown
	// none is a missing index or line. It is written as null.
	none = -1
	// placeSize is how many bytes the number of a place takes in a stack.
	placeSize = 4
	// placesPerBatch is how many places a core names at a time.
	placesPerBatch = 128
)

// A stackSet numbers the distinct stacks of all tracks.
//
// While the session is read, a stack is a string of the numbers of its places, innermost first,
// so that a sample costs one lookup in a map. Each place is named once, at the end. It then
// becomes one frame for its function, and one more for each call that was inlined there.
type stackSet struct {
	stacks   []string
	stackIDs map[string]int
	places   []session.Frame
	placeIDs map[placeKey]uint32

	keys *pipeline.StackText
	key  []byte // of the current sample

	framesOfPlace [][]int // outermost first
	frames        numbering[frame]
	functions     numbering[function]
	sources       []source // by function
	libraries     numbering[*session.Object]
}

// A placeKey is a place in a file, so that processes with the same code
// at other addresses share it. Without a file, offset is the address.
type placeKey struct {
	object   *session.Object
	offset   uint64
	kernel   bool
	isReturn bool
}

// A frame is a line of a function.
type frame struct{ function, line, inlineDepth, category int }

// A function has the indexes of a string and of a library, which may be none.
type function struct{ name, library int }

// A source is where a function is written: the index of a string and a line. Both may be none.
type source struct{ file, line int }

// A numbering gives distinct values the numbers from 0 up.
type numbering[T comparable] struct {
	values  []T
	numbers map[T]int
}

func (n *numbering[T]) number(value T) int {
	if number, ok := n.numbers[value]; ok {
		return number
	}
	if n.numbers == nil {
		n.numbers = map[T]int{}
	}

	n.numbers[value] = len(n.values)
	n.values = append(n.values, value)
	return len(n.values) - 1
}

func newStackSet() *stackSet {
	set := &stackSet{stackIDs: map[string]int{}, placeIDs: map[placeKey]uint32{}}
	set.keys = pipeline.NewStackText(set.appendPlace)
	return set
}

// add returns the number of a sample's stack.
func (set *stackSet) add(s *session.Sample) int {
	set.key = set.keys.Append(set.key[:0], s)
	if id, ok := set.stackIDs[string(set.key)]; ok {
		return id
	}

	stack := string(set.key)
	set.stackIDs[stack] = len(set.stacks)
	set.stacks = append(set.stacks, stack)
	return len(set.stacks) - 1
}

func (set *stackSet) appendPlace(b []byte, f session.Frame) []byte {
	key := placeKey{offset: f.Address, kernel: f.Kernel(), isReturn: f.Return}
	if f.Map != nil {
		key.object = f.Map.Object
		key.offset = f.Map.FileOffset(f.Address)
	}

	id, ok := set.placeIDs[key]
	if !ok {
		id = uint32(len(set.places))
		set.placeIDs[key] = id
		set.places = append(set.places, f)
	}
	return binary.LittleEndian.AppendUint32(b, id)
}

// A placeBatch is some places, and then also the functions that each is in.
type placeBatch struct {
	number    int
	places    []session.Frame
	locations [][]symbolize.Location
}

// name makes the frames of all places, which it looks up on all cores. No stack can be added afterwards. z may be nil.
func (set *stackSet) name(ctx context.Context, z *symbolize.Symbolizer, strings *numbering[string]) error {
	set.stackIDs = nil
	set.placeIDs = nil

	newNamer := func() func(*placeBatch) {
		names := pipeline.NewNames(ctx, z)
		return func(b *placeBatch) {
			names.StartBatch(b.number)
			for _, place := range b.places {
				b.locations = append(b.locations, names.Lookup(place))
			}
		}
	}
	work := ordered.New(newNamer, func(b *placeBatch) error {
		for i, place := range b.places {
			set.framesOfPlace = append(set.framesOfPlace, set.framesAt(place, b.locations[i], strings))
		}
		return nil
	})
	defer work.Close()

	number := 0
	for places := range slices.Chunk(set.places, placesPerBatch) {
		*work.Batch() = placeBatch{number: number, places: places}
		work.Submit()
		number++
	}
	work.Flush()
	return work.Err()
}

// framesAt returns the numbers of the frames of a place, outermost first.
func (set *stackSet) framesAt(place session.Frame, locations []symbolize.Location, strings *numbering[string]) []int {
	if len(locations) == 0 {
		locations = []symbolize.Location{{}}
	}

	var frames []int
	for _, location := range slices.Backward(locations) {
		f := set.frameAt(place, &location, strings)
		f.inlineDepth = len(frames)
		frames = append(frames, set.frames.number(f))
	}
	return frames
}

func (set *stackSet) frameAt(place session.Frame, location *symbolize.Location, strings *numbering[string]) frame {
	fn := function{name: strings.number(cmp.Or(location.Function, unknown)), library: none}
	if place.Map != nil {
		fn.library = set.libraries.number(place.Map.Object)
	}

	f := frame{function: set.functions.number(fn), line: none, category: categoryUser}
	if place.Kernel() {
		f.category = categoryKernel
	}
	if f.function == len(set.sources) {
		set.sources = append(set.sources, source{file: none, line: none})
	}
	if location.File == "" {
		return f
	}

	// The format has one file for a function. A line of another would point at the wrong text.
	file := strings.number(location.File)
	known := &set.sources[f.function]
	if known.file == none {
		*known = source{file: file, line: cmp.Or(location.StartLine, none)}
	}
	if known.file == file {
		f.line = cmp.Or(location.Line, none)
	}
	return f
}

// A node is a row of a stack table: a frame, and the row of its callers or none.
type node struct{ prefix, frame int32 }

// trackTables are the parts of a stackSet that one track uses, numbered anew,
// because this version of the format has these tables once for each track.
type trackTables struct {
	set       *stackSet
	rows      map[int]int // by the set's number of a stack
	nodes     numbering[node]
	frames    numbering[int]
	functions numbering[int]
	libraries numbering[int]
}

// row returns the row of a stack in the stack table, which it adds with all of its callers.
func (t *trackTables) row(stack int) int {
	if row, ok := t.rows[stack]; ok {
		return row
	}

	row := none
	places := t.set.stacks[stack]
	for end := len(places); end > 0; end -= placeSize {
		place := binary.LittleEndian.Uint32([]byte(places[end-placeSize : end]))
		for _, f := range t.set.framesOfPlace[place] {
			row = t.nodes.number(node{prefix: int32(row), frame: int32(t.frames.number(f))})
		}
	}
	t.rows[stack] = row
	return row
}
