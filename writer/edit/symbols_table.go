package edit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
)

// A namedPoint is a place that a frame refers to, and the function there. All are offsets in an object's
// file, which stay the same wherever it is mapped. The kernel and generated code have addresses instead.
type namedPoint struct {
	offset     uint64
	name       string // empty if there is none
	start, end uint64 // of the function

	// verified says that the object is surely the same file as any other with its identity.
	verified bool
}

// pointOf returns the point that a frame was looked up at.
func pointOf(place framePlace, found []symbolize.Location) namedPoint {
	p := namedPoint{offset: place.instruction}
	if len(found) == 0 {
		return p
	}

	// A function may begin before the part of the file that is mapped, but not before the file.
	function := found[len(found)-1]
	p.name = cmp.Or(function.Linkage, function.Function)
	p.start = min(place.offset-min(function.Offset, place.offset), p.offset)
	p.end = max(p.start+function.Size, p.offset+1)
	return p
}

// A fileIdentity is all that a reader has to find the stored symbols of an object.
type fileIdentity struct {
	kind    features.FileKind
	path    string
	buildID string // in hex
	inode   fileInode
}

// A fileInode is the device and inode of a map record.
type fileInode struct {
	major, minor       uint32
	number, generation uint64
}

// kindOfKsymbol marks the symbols of a function that the kernel generated, whose name stands for a path.
const kindOfKsymbol = features.FileUnknown

func identityOf(object *session.Object) fileIdentity {
	id := fileIdentity{kind: features.FileELF, path: object.Path}
	switch object.Kind {
	case session.ObjectKernel:
		id.kind = features.FileKernel
		return id // a recording has only one
	case session.ObjectModule:
		id.kind = features.FileModule
	case session.ObjectKsymbol:
		id.kind = kindOfKsymbol
	case session.ObjectGenerated:
		id.kind = features.FileSymbolMap
	}

	id.buildID = object.BuildID
	id.inode = fileInode{major: object.Major, minor: object.Minor, number: object.Inode, generation: object.Generation}
	return id
}

// symbolTables collect the points of all objects by their identity, and make stored symbols of them.
//
// Objects that a reader cannot tell apart share a table. So that none gets a name of another, a point
// at which they disagree has no name, and no symbol reaches over a point of another function or of none.
type symbolTables struct {
	order  []fileIdentity
	points map[fileIdentity][]namedPoint
}

func newSymbolTables() *symbolTables { return &symbolTables{points: map[fileIdentity][]namedPoint{}} }

// add takes the points of an object. hasBuildID says that the build id in id is known to be the object's.
func (t *symbolTables) add(id fileIdentity, hasBuildID bool, points []namedPoint) {
	if t.points[id] == nil {
		t.order = append(t.order, id)
	}
	for _, p := range points {
		p.verified = hasBuildID || id.kind == features.FileKernel
		t.points[id] = append(t.points[id], p)
	}
}

// putSymbols makes the tables the stored symbols of the output, and returns the number of symbols.
func (j *job) putSymbols(t *symbolTables) (int, error) {
	tablesByPath := map[string]int{}
	for _, id := range t.order {
		tablesByPath[id.path]++
	}

	var files []features.EmbeddedFile
	count := 0
	for _, id := range t.order {
		points, disputed := settlePoints(t.points[id])
		if disputed > 0 {
			j.note(fmt.Sprintf("%d addresses in %s have no stored name, because different files had that path, "+
				"and the recording does not tell them apart", disputed, id.path))
		}

		// An empty table keeps its object from being taken for another with the same path.
		symbols := symbolsOf(points)
		if len(symbols) > 0 || tablesByPath[id.path] > 1 {
			files = append(files, id.file(symbols))
			count += len(symbols)
		}
	}
	return count, j.meta.Features.PutEmbeddedFiles(files)
}

// file returns a stored file whose addresses are offsets.
func (id fileIdentity) file(symbols []features.EmbeddedSymbol) features.EmbeddedFile {
	return features.EmbeddedFile{
		Path: id.path, Kind: id.kind, Symbols: symbols,
		HasOffset: id.kind == features.FileELF || id.kind == features.FileModule,
		BuildID:   id.buildID,
		Major:     id.inode.major, Minor: id.inode.minor, Inode: id.inode.number, Generation: id.inode.generation,
	}
}

// settlePoints returns one point for each offset, in order, and the number that lost their name in a dispute.
func settlePoints(points []namedPoint) (settled []namedPoint, disputed int) {
	// Of the points at one offset, those with a name come first.
	slices.SortStableFunc(points, func(a, b namedPoint) int {
		return cmp.Or(cmp.Compare(a.offset, b.offset), strings.Compare(b.name, a.name))
	})

	for _, p := range points {
		if len(settled) == 0 || settled[len(settled)-1].offset != p.offset {
			settled = append(settled, p)
			continue
		}

		first := &settled[len(settled)-1]
		onlyLacksName := p.name == "" && p.verified && first.verified
		if first.name != "" && p.name != first.name && !onlyLacksName {
			*first = namedPoint{offset: p.offset}
			disputed++
		}
	}
	return settled, disputed
}

// symbolsOf returns a symbol for each run of points in one function. No two overlap. Each
// is the whole function, less any part that it takes to stay clear of the points around the run.
func symbolsOf(points []namedPoint) []features.EmbeddedSymbol {
	const maxReach = math.MaxUint32 / 2 // in either direction, so that the length fits its field

	var symbols []features.EmbeddedSymbol
	free := uint64(0) // the lowest offset that the next symbol may cover
	for len(points) > 0 {
		first := points[0]
		length := 1
		for length < len(points) && points[length].continues(first, maxReach) {
			length++
		}
		last := points[length-1]
		points = points[length:]

		if first.name == "" {
			free = last.offset + 1
			continue
		}

		start := max(first.start, free, first.offset-min(first.offset, maxReach))
		size := min(last.end-start, math.MaxUint32)
		if len(points) > 0 {
			next := points[0]
			limit := next.offset
			if next.name != "" && next.start > last.offset {
				limit = next.start
			}
			size = min(size, limit-start)
		}

		symbols = append(symbols, features.EmbeddedSymbol{
			Vaddr: start, Len: uint32(size), Name: first.name, Skipped: start - first.start,
		})
		free = start + size
	}
	return symbols
}

// continues reports whether p is in the function of an earlier point, and less than reach from it.
func (p namedPoint) continues(earlier namedPoint, reach uint64) bool {
	return p.name == earlier.name && p.start == earlier.start && p.offset-earlier.offset < reach
}
