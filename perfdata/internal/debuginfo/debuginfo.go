package debuginfo

import (
	"debug/elf"
	"errors"
	"math"

	"github.com/goperfdata/go-perfdata/perfdata/objfile"
)

// ErrDamaged is wrapped by the errors for DWARF that cannot be read.
var ErrDamaged = errors.New("unreadable DWARF")

// A Frame is a function, or a call that was inlined, and a place in its source. What is unknown is zero.
type Frame struct {
	Name    string // as in the source, without namespace or parameters
	Linkage string // the mangled name, or Name if there is none, as in C

	File          string
	Line          int
	Column        int
	Discriminator int // tells apart the blocks of code of one line

	StartLine int // where the function is declared
}

// Data is the DWARF of a binary. It is safe for concurrent use, and different units are read in parallel.
type Data struct {
	file    *file
	related *relatedFiles
	bias    uint64 // is added to the addresses of a relocatable file
}

// Open returns the DWARF of a binary or a debug file, or nil if it has none.
// f must stay open as long as the result is used.
//
// related finds a dwz, .dwo or .dwp file when a lookup first needs it. It may be nil, and
// may be called by several goroutines. Close closes the files that it returned.
func Open(f *objfile.File, related func(objfile.Ref) (*objfile.File, error)) (*Data, error) {
	if f.ELF() == nil {
		return nil, nil
	}

	d := &Data{related: &relatedFiles{find: related}}
	var err error
	d.file, err = readFile(f, "", d.related)
	if err != nil || len(d.file.info.data) == 0 {
		return nil, err
	}

	if f.ELF().Type == elf.ET_REL {
		d.bias = moduleAddress
		if err := d.file.relocate(); err != nil {
			return nil, err
		}
	}
	return d, nil
}

// Close closes the related files. No lookup may run then, or follow.
func (d *Data) Close() error {
	if d == nil {
		return nil
	}
	return d.related.close()
}

// Lookup returns the calls that were inlined at an ELF virtual address, innermost first, and last
// their function. Code that has a line but no function, such as assembly, gives one frame without
// a name. Code of which nothing is known gives none, and so does nil Data.
// In a kernel module, the address is an offset in its loaded code, as for its symbols.
//
// An error names a file that is missing or damaged. The frames then have what is still known.
func (d *Data) Lookup(addr uint64) ([]Frame, error) {
	if d == nil {
		return nil, nil
	}
	addr += d.bias
	if !d.file.code.kept(addr) {
		return nil, nil
	}

	frames, err := d.file.lookupIn(d.file.listed(), addr)
	if frames != nil {
		return frames, err
	}

	problem := firstError{err: err}
	index := d.file.scanned()
	frames, err = d.file.lookupIn(index, addr)
	problem.note(err)
	if frames == nil {
		problem.note(index.err)
	}
	return frames, problem.err
}

// lookupIn asks the units that an index has for an address. Several have it if the linker
// merged their copies of a function. The first that knows a function there wins.
func (f *file) lookupIn(index *unitIndex, addr uint64) ([]Frame, error) {
	candidates := make([]uint64, 0, 4)
	for s := range index.holding(addr) {
		candidates = append(candidates, s.owner)
	}

	var unnamed []Frame
	var problem firstError
	for i := len(candidates) - 1; i >= 0; i-- {
		u, err := f.unitAt(candidates[i])
		if err != nil {
			problem.note(err)
			continue
		}

		frames, err := u.lookup(addr)
		if len(frames) > 0 && frames[len(frames)-1].Linkage != "" {
			return frames, err
		}
		problem.note(err)
		if unnamed == nil {
			unnamed = frames
		}
	}
	return unnamed, problem.err
}

func (u *unit) lookup(addr uint64) ([]Frame, error) {
	var problem firstError
	var place Frame
	hasLine := false
	lines, err := u.lines()
	problem.note(err)
	if lines != nil {
		place, hasLine, err = lines.find(addr)
		problem.note(err)
	}

	functions, err := u.functions()
	problem.note(err)
	if f, ok := functions.last(addr); ok {
		frames, err := f.frames(addr, place, lines)
		problem.note(err)
		return frames, problem.err
	}
	if hasLine {
		return []Frame{place}, problem.err
	}
	return nil, problem.err
}

// firstError keeps the first error of steps that go on after one.
type firstError struct{ err error }

func (e *firstError) note(err error) {
	if e.err == nil {
		e.err = err
	}
}

// text notes the error of a call that returns a string.
func (e *firstError) text(s string, err error) string {
	e.note(err)
	return s
}

// toInt returns a line or a column, or 0 for a number that can be none.
func toInt(n uint64) int {
	if n > math.MaxInt32 {
		return 0
	}
	return int(n)
}
