package symbolize

import (
	"cmp"
	"debug/elf"
	"debug/gosym"
	"errors"
	"hash/crc32"
	"io"
	"math"

	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// A binary has the symbols of an ELF file and of its separate debug file.
//
// It is filled from up to two files: first the one that was mapped and then,
// if that is missing or lacks something, the debug file. Both are closed once
// they have been read.
type binary struct {
	wantLines bool // Options.Lines

	segments  []elf.ProgHeader // the loadable ones, of the first file that has any
	debugOnly bool             // the mapped file is missing, so the segments' file offsets are not its own

	symbols   table
	hasSymtab bool         // a file had .symtab, and not only the exported symbols
	dwarf     *debugInfo   // nil unless wantLines is set and a file has it
	goTable   *gosym.Table // nil unless it makes up for a missing .symtab or missing DWARF

	// What identifies the debug file.
	buildID   string
	debugLink string
	debugCRC  uint32

	// The addresses of _text and _stext, which other aliases displace from symbols.
	kernelMarks map[string]uint64
}

// A matcher reports whether an ELF file is the one that is wanted. buildID is empty if the file has none.
type matcher func(buildID string, content io.ReaderAt) bool

// loadBinary reads an object from the first of the paths that holds it, and from its debug file.
// Either of the two is enough. If both are missing, the error is about the object itself.
func (z *Symbolizer) loadBinary(obj *session.Object, paths []string) (*binary, error) {
	if z.isForeignSystemFile(obj) {
		return nil, errForeign
	}

	b := &binary{wantLines: z.opts.Lines, kernelMarks: map[string]uint64{}}
	mappedErr := z.readMappedFile(b, obj, paths)
	b.debugOnly = mappedErr != nil

	foundDebugFile := false
	if !b.hasSymtab || b.lacksLines() {
		foundDebugFile = z.readDebugFile(b, obj)
	}
	if mappedErr != nil && !foundDebugFile {
		return nil, mappedErr
	}
	if len(b.symbols) == 0 {
		return nil, errStripped
	}

	b.symbols = b.symbols.finish()
	b.symbols.nameIndirectStubs()
	return b, nil
}

// lacksLines reports whether DWARF is wanted, and none has been found so far.
func (b *binary) lacksLines() bool {
	return b.wantLines && b.dwarf == nil
}

// readMappedFile reads the file that the recorded process mapped.
func (z *Symbolizer) readMappedFile(b *binary, obj *session.Object, paths []string) error {
	matches := func(buildID string, _ io.ReaderAt) bool {
		return obj.BuildID == "" || sameBuildID(obj.BuildID, buildID)
	}
	err := b.readFirst(paths, matches)
	if err == nil || obj.Name != "[vdso]" {
		return err
	}

	// The vdso is no file, but this process has one too. It will do if its
	// build id can be checked, or else if the kernel is the recorded one.
	if obj.BuildID == "" && !z.sameKernel() {
		return err
	}
	image, closer, openErr := ownVDSO()
	if openErr != nil {
		return err
	}
	readErr := b.read(image, matches)
	return errors.Join(readErr, closer.Close())
}

// readDebugFile reads the separate debug file, and reports whether there is one.
// It is recognized by its build id, or without one by the checksum in .gnu_debuglink.
func (z *Symbolizer) readDebugFile(b *binary, obj *session.Object) bool {
	wantID := cmp.Or(b.buildID, obj.BuildID)
	wantCRC := b.debugCRC
	matches := func(buildID string, content io.ReaderAt) bool {
		if wantID == "" {
			return hasCRC(content, wantCRC)
		}
		// An id that comes from the mapped file may be longer than any recorded one.
		return buildID == wantID || sameBuildID(wantID, buildID)
	}

	paths := z.debugPaths(obj.Path, wantID, b.debugLink)
	return b.readFirst(paths, matches) == nil
}

func hasCRC(content io.ReaderAt, want uint32) bool {
	sum := crc32.NewIEEE()
	_, err := io.Copy(sum, io.NewSectionReader(content, 0, math.MaxInt64))
	return err == nil && sum.Sum32() == want
}

// readFirst reads the first of the files that matches.
// If none does, the error is about the first that exists, which tells the user most.
func (b *binary) readFirst(paths []string, matches matcher) error {
	reason := errNotFound
	for _, path := range paths {
		err := b.readPath(path, matches)
		if err == nil {
			return nil
		}
		if errors.Is(reason, errNotFound) {
			reason = err
		}
	}
	return reason
}

func (b *binary) readPath(path string, matches matcher) error {
	f, err := openRegular(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return b.read(f, matches)
}

func (b *binary) lookup(f session.Frame) []Location {
	addr, ok := b.virtualAddress(f)
	if !ok {
		return nil
	}
	return b.locate(addr, f.Return)
}

// virtualAddress translates a frame's address to the one that the file's symbols use.
func (b *binary) virtualAddress(f session.Frame) (uint64, bool) {
	offset := f.Map.FileOffset(f.Address)
	if len(b.segments) == 0 {
		return offset, true // a kernel module has none, and starts with its code
	}

	if b.debugOnly {
		// Without file offsets, the map is taken to start at the first page of code.
		for _, s := range b.segments {
			if s.Flags&elf.PF_X != 0 {
				return f.Address - f.Map.Start + alignDown(s.Vaddr, pageSize), true
			}
		}
		return 0, false
	}

	for _, s := range b.segments {
		if offset >= s.Off && offset-s.Off < s.Filesz {
			return offset - s.Off + s.Vaddr, true
		}
	}
	return 0, false
}

// locate returns the locations of a virtual address, innermost first.
//
// The lines and inlined calls come from the debug information. The function
// around them is named by the symbol table, so that it has the same name with
// and without Options.Lines.
func (b *binary) locate(addr uint64, isReturn bool) []Location {
	if !b.wantLines {
		return b.symbols.locate(addr)
	}

	if isReturn {
		addr-- // the line is that of the call
	}
	fromSymbols := b.symbols.locate(addr)
	if fromSymbols != nil && isReturn {
		fromSymbols[0].Offset++ // but the offset is that of the frame
	}

	calls := b.sourceLines(addr)
	if len(calls) == 0 {
		return fromSymbols
	}

	outermost := &calls[len(calls)-1]
	if fromSymbols != nil {
		outermost.Function = ""
		outermost.Linkage = fromSymbols[0].Linkage
		outermost.Offset = fromSymbols[0].Offset
	} else if outermost.Linkage == "" {
		return nil // a line, but no name from either side
	}
	return calls
}

// sourceLines returns what DWARF, or else Go's table, says about an address.
func (b *binary) sourceLines(addr uint64) []Location {
	var calls []Location
	_ = recoverParse(func() error { // broken debug information costs only the lines
		calls = b.dwarf.lookup(addr)
		if calls == nil {
			calls = b.goLines(addr)
		}
		return nil
	})
	return calls
}
