package symbolize

import (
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
	e := &embedded{file: file}
	for _, s := range file.Symbols {
		// Only symbols with samples are stored, so one without a size must not reach to the next.
		e.symbols = append(e.symbols, symbol{s.Vaddr, s.Vaddr + max(uint64(s.Len), 1), s.Name, global})
	}
	e.symbols = e.symbols.finish()
	return e
}

// isJIT recognizes simpleperf's name for all generated code, whose symbols have run-time addresses.
func isJIT(name string) bool { return strings.HasPrefix(name, "[JIT ") }

func (e *embedded) lookup(f session.Frame) []Location {
	addr, file := f.Address, e.file
	switch {
	case file.Kind == features.FileDEX:
		addr = f.Map.FileOffset(addr)
	case isJIT(file.Path):
	case (file.Kind == features.FileELF || file.Kind == features.FileModule) && file.HasOffset && file.Offset != 1<<64-1:
		addr = f.Map.FileOffset(addr) - file.Offset + file.MinVaddr
	case file.Kind == features.FileELF:
		addr = addr - f.Map.Start + file.MinVaddr
	}
	if found := e.symbols.locate(addr); found != nil {
		return found
	}
	return e.symbols.locate(f.Address) // older versions store run-time addresses for modules and generated code
}
