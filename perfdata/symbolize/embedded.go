package symbolize

import (
	"math"
	"strings"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// An embedded has the symbols that simpleperf stored for one file.
type embedded struct {
	file    *features.EmbeddedFile
	symbols table
}

func newEmbedded(file *features.EmbeddedFile) *embedded {
	var t table
	for _, s := range file.Symbols {
		// Only symbols with samples are stored, so one without a size must not reach to the next.
		size := max(uint64(s.Len), 1)
		t = append(t, symbol{start: s.Vaddr, end: s.Vaddr + size, name: s.Name, binding: global})
	}
	return &embedded{file: file, symbols: t.finish()}
}

// isJIT recognizes simpleperf's name for all generated code, whose symbols have run-time addresses.
func isJIT(name string) bool { return strings.HasPrefix(name, "[JIT ") }

func (e *embedded) lookup(f session.Frame) []Location {
	if found := e.symbols.locate(e.symbolAddress(f)); found != nil {
		return found
	}
	// Older versions store run-time addresses for modules and generated code.
	return e.symbols.locate(f.Address)
}

// symbolAddress translates a frame's address to the one that the stored symbols use.
func (e *embedded) symbolAddress(f session.Frame) uint64 {
	const unknownOffset = math.MaxUint64
	file := e.file
	hasSegments := file.Kind == features.FileELF || file.Kind == features.FileModule
	offsetKnown := file.HasOffset && file.Offset != unknownOffset

	switch {
	case file.Kind == features.FileDEX:
		return f.Map.FileOffset(f.Address)
	case isJIT(file.Path):
		return f.Address
	case hasSegments && offsetKnown:
		// Offset is where in the file the code at MinVaddr is.
		return f.Map.FileOffset(f.Address) - file.Offset + file.MinVaddr
	case file.Kind == features.FileELF:
		// Without it, the map is taken to start at MinVaddr.
		return f.Address - f.Map.Start + file.MinVaddr
	default:
		return f.Address
	}
}
