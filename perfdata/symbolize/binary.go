package symbolize

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/goperfdata/go-perfdata/internal/fault"
	"github.com/goperfdata/go-perfdata/perfdata/internal/debuginfo"
	"github.com/goperfdata/go-perfdata/perfdata/internal/pclntab"
	"github.com/goperfdata/go-perfdata/perfdata/internal/symtab"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// A binary has the symbols of an ELF file and of its separate debug file.
// It only points to tables, which are kept with their files in the cache and shared with other sessions.
type binary struct {
	z      *Symbolizer
	object *session.Object
	file   *objfile.File // the one that was mapped, or else its debug file

	symbols *symtab.Table
	dwarf   *debuginfo.Data // nil unless lines are wanted and a file has it
	goTable *pclntab.Table  // nil unless it makes up for a missing .symtab or missing DWARF

	// whyUnnamed is reported for the first frame that gets no name. It is nil if no symbols are known to be missing.
	whyUnnamed error
}

// A result is what a parser made of a file, or why it could not.
type result[T any] struct {
	value T
	err   error
}

// Close lets the cache close a value that holds other files.
func (r result[T]) Close() error {
	if closer, ok := any(r.value).(interface{ Close() error }); ok {
		return closer.Close()
	}
	return nil
}

// parsed runs a parser once for each file in the cache. The file may shrink meanwhile.
func parsed[T any](file *objfile.File, parse func(*objfile.File) (T, error)) (T, error) {
	r := objfile.Parsed(file, func(f *objfile.File) (r result[T]) {
		r.err = fault.Guard(func() (err error) {
			r.value, err = parse(f)
			return err
		})
		return r
	})
	return r.value, r.err
}

// loadBinary reads the file in a map and, if that lacks something, its debug file.
func (z *Symbolizer) loadBinary(m *session.Map) (*binary, error) {
	file, err := z.finder.Mapped(m)
	if err != nil {
		return nil, err
	}

	b := &binary{z: z, object: m.Object, file: file}
	b.symbols = b.readSymbols(file)
	b.readDWARF(m, file)
	if !b.lacksSomething() {
		return b, nil
	}

	debug, debugErr := z.finder.Debug(m, file)
	if debugErr == nil {
		b.symbols = symtab.Merge(b.symbols, b.readSymbols(debug))
		b.readDWARF(m, debug)
	}
	if b.lacksSomething() {
		b.readGoTable()
	}

	if b.whyUnnamed == nil && b.symbols.Stripped() {
		b.whyUnnamed = strippedError(debugErr)
	}
	return b, nil
}

// lacksSomething reports whether local symbols, or lines that are wanted, have not been found so far.
func (b *binary) lacksSomething() bool {
	return b.symbols.Stripped() || (b.z.opts.Lines && b.dwarf == nil)
}

func (b *binary) readSymbols(file *objfile.File) *symtab.Table {
	table, err := parsed(file, func(f *objfile.File) (*symtab.Table, error) {
		table := symtab.Read(f)
		return table, table.Err()
	})
	if err != nil {
		b.whyUnnamed = damagedError{err}
	}
	return table
}

func (b *binary) readDWARF(m *session.Map, file *objfile.File) {
	if !b.z.opts.Lines || b.dwarf != nil {
		return
	}

	var err error
	b.dwarf, err = parsed(file, func(f *objfile.File) (*debuginfo.Data, error) {
		return debuginfo.Open(f, b.z.finder.Related(m, f))
	})
	b.noteMissingLines(err)
}

func (b *binary) readGoTable() {
	var err error
	b.goTable, err = parsed(b.file, pclntab.Read)
	if err != nil {
		b.whyUnnamed = damagedError{err}
	}
	if b.dwarf == nil && !b.symbols.Stripped() {
		b.noteMissingLines(err)
	}
}

func (b *binary) noteMissingLines(err error) {
	if err != nil {
		b.z.reportLines(b.object, err)
	}
}

func (b *binary) lookup(f session.Frame) []Location {
	addr, ok := b.file.Address(f.Map.FileOffset(f.Address))
	if !ok {
		b.z.report(b.object, errOutsideFile)
		return nil
	}
	return b.locate(addr)
}

// locate returns the locations of a virtual address, innermost first.
//
// The lines and inlined calls come from the debug information. The function
// around them is named by the symbol table, so that it has the same name with
// and without Options.Lines.
func (b *binary) locate(addr uint64) []Location {
	function, named := b.function(addr)

	var calls []Location
	if b.z.opts.Lines {
		calls = b.sourceLines(addr)
	}
	if len(calls) == 0 {
		calls = []Location{{}}
	}

	outermost := &calls[len(calls)-1]
	if named {
		outermost.Function = ""
		outermost.setSymbol(function, addr)
	}
	if outermost.Linkage != "" {
		return calls
	}

	if b.whyUnnamed != nil {
		b.z.report(b.object, b.whyUnnamed)
		b.whyUnnamed = nil
	}
	return nil
}

func (b *binary) function(addr uint64) (symtab.Symbol, bool) {
	symbol, ok := b.symbols.Find(addr)
	if ok {
		return symbol, ok
	}
	function, ok := b.goTable.Find(addr)
	return symtab.Symbol{Start: function.Start, End: function.End, Name: function.Name}, ok
}

// sourceLines returns what DWARF, or else Go's table, says about an address.
func (b *binary) sourceLines(addr uint64) []Location {
	var frames []debuginfo.Frame
	var err error
	b.z.unlocked(func() { frames, err = b.dwarf.Lookup(addr) })
	b.noteMissingLines(err)
	if len(frames) == 0 {
		return b.goLines(addr)
	}

	calls := make([]Location, len(frames))
	for i, f := range frames {
		calls[i] = Location{
			Function:  f.Name,
			Linkage:   cmp.Or(f.Linkage, f.Name),
			File:      f.File,
			Line:      f.Line,
			StartLine: f.StartLine,
		}
	}
	return calls
}

func (b *binary) goLines(addr uint64) []Location {
	frames, err := b.goTable.Lookup(addr)
	b.noteMissingLines(err)

	calls := make([]Location, len(frames))
	for i, f := range frames {
		calls[i] = Location{Linkage: f.Name, File: f.File, Line: f.Line, StartLine: f.StartLine}
	}
	return calls
}

// strippedError says why a stripped file got no symbols from a debug file.
func strippedError(debugErr error) error {
	if debugErr == nil || errors.Is(debugErr, objfile.ErrNotFound) {
		return errStripped
	}
	return fmt.Errorf("%w, and its debug file: %w", errStripped, debugErr)
}
