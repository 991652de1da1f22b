package unwind

import (
	"debug/elf"
	"slices"

	"github.com/goperfdata/go-perfdata/internal/fault"
	"github.com/goperfdata/go-perfdata/perfdata/internal/pclntab"
	"github.com/goperfdata/go-perfdata/perfdata/internal/symtab"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
	"github.com/goperfdata/go-perfdata/perfdata/unwind/internal/cfi"
)

// fileRule makes the rule for a place in an ELF file.
func (u *Unwinder) fileRule(mod *module, at place) (*rule, error) {
	m := mod.machine
	addr, ok := codeAddress(mod.file, at.instruction())
	if !ok {
		return endRule(notCode), nil
	}

	// The tables of trampolines are often missing or wrong, so their instructions count first.
	code := contents(mod.file)
	if r := trampolineRule(m, code, at); r != nil {
		return r, nil
	}

	r, err := u.statedRule(mod, addr, at.isReturn)
	switch {
	case err != nil:
		return nil, err
	case r == nil:
		r = inferredRule(mod, addr, at)
	case at.isReturn && r.returnAddress.isRegister(m.link) && isStart(mod.file, addr):
		r = endRule(outermost) // it has made a call without saving its own return address
	}

	r.followsNoCall = at.isReturn && !r.trampoline && followsNoCall(m, code, at.offset)
	return r, nil
}

// statedRule returns the rule that a table has for an address, or nil.
// Damage to one table is an error only if no other has the address.
func (u *Unwinder) statedRule(mod *module, addr uint64, isReturn bool) (*rule, error) {
	// Go's .debug_frame is made from this table, but does not say which functions switch stacks.
	goTable := objfile.Parsed(mod.file, readGoTable)
	if r := goRule(goTable.Table, mod, addr, isReturn); r != nil {
		return r, nil
	}

	// Each source is opened only when those before it have nothing.
	sources := [...]func() frameTable{
		func() frameTable { return objfile.Parsed(mod.file, readEHFrame).frameTable },
		func() frameTable { return objfile.Parsed(mod.file, readDebugFrame).frameTable },
		func() frameTable { return u.separateDebugFrame(mod) },
	}

	damage := goTable.err
	for _, source := range sources {
		t := source()
		r, err := u.tableRule(t.table, addr, mod.machine)
		if r != nil {
			return r, nil
		}
		if damage == nil {
			damage = err
		}
		if damage == nil {
			damage = t.err
		}
	}
	return nil, damage
}

// inferredRule makes a rule for code that no table describes.
func inferredRule(mod *module, addr uint64, at place) *rule {
	switch {
	case mod.file.DebugOnly():
		mod.noteError(errOnlyDebugFile)
		return endRule(noFile) // the binary may well have a table
	case isStart(mod.file, addr):
		return endRule(outermost)
	}

	if r := traceRule(mod.machine, contents(mod.file), at); r != nil {
		return r
	}
	if at.isReturn && startsThreads(mod.file, addr) {
		return endRule(outermost)
	}
	return framePointerRule(mod.machine)
}

// contents returns the bytes of a file by their mapped offsets, or nil if it is a debug file.
func contents(f *objfile.File) []byte {
	if f.DebugOnly() {
		return nil
	}
	return f.Bytes()
}

// codeAddress returns the virtual address of an offset, if that is in an executable segment.
func codeAddress(f *objfile.File, offset uint64) (uint64, bool) {
	addr, ok := f.Address(offset)
	if !ok {
		return 0, false
	}

	for _, p := range f.ELF().Progs {
		if isCode(p) && addr-p.Vaddr < p.Memsz {
			return addr, true
		}
	}
	return 0, false
}

func isCode(p *elf.Prog) bool { return p.Type == elf.PT_LOAD && p.Flags&elf.PF_X != 0 }

// isStart reports whether an address is in the few instructions with which a process starts.
func isStart(f *objfile.File, addr uint64) bool {
	const reach = 64 // those of glibc and musl make their first call sooner

	entry := f.ELF().Entry
	if entry == 0 || addr-entry >= reach {
		return false
	}

	// The entry point may be followed closely by other code, and a library's may be any function.
	symbols := objfile.Parsed(f, readSymbols)
	if symbol, ok := symbols.Find(addr); ok {
		return symbol.Start == entry || slices.Contains(startFunctions, symbol.Name)
	}
	needed, _ := f.Section(".gnu.version_r")
	isLibrary := len(needed) > 0 && f.ELF().Section(".interp") == nil
	return !isLibrary
}

// startFunctions are those of C libraries that run first on a stack, and may have no rule that says so.
var startFunctions = []string{"_start", "_dl_start_user", "clone", "__clone", "clone3", "__clone3", "thread_start"}

func startsThreads(f *objfile.File, addr uint64) bool {
	symbol, ok := objfile.Parsed(f, readSymbols).Find(addr)
	return ok && slices.Contains(startFunctions, symbol.Name)
}

// A frameTable is a section of call frame information. Both fields are nil if the file has none.
type frameTable struct {
	table *cfi.Table
	err   error
}

// [objfile.Parsed] keeps one result of each type for a file, so each table has a type of its own.
type (
	ehFrame     struct{ frameTable }
	debugFrame  struct{ frameTable }
	symbolTable struct{ *symtab.Table }
	goTable     struct {
		*pclntab.Table
		err error
	}
)

func (u *Unwinder) separateDebugFrame(mod *module) frameTable {
	if !mod.triedDebug {
		mod.triedDebug = true
		mod.debug, _ = u.finder.Debug(mod.mapping, mod.file) // most files have none
	}
	if mod.debug == nil || mod.debug.ELF() == nil {
		return frameTable{}
	}
	return objfile.Parsed(mod.debug, readDebugFrame).frameTable
}

func readEHFrame(f *objfile.File) (t ehFrame) {
	t.err = fault.Guard(func() error {
		frames, hdr, err := findEHFrame(f)
		if len(frames.Data) > 0 {
			t.table = cfi.NewEHFrame(frames, hdr, targetOf(f))
		}
		return err
	})
	return t
}

// findEHFrame returns .eh_frame and its header. Without section headers, a segment leads to them.
func findEHFrame(f *objfile.File) (frames, hdr cfi.Section, err error) {
	for _, p := range f.ELF().Progs {
		if p.Type == elf.PT_GNU_EH_FRAME {
			hdr = restOfSegment(f, p.Vaddr)
			hdr.Data = hdr.Data[:min(p.Filesz, uint64(len(hdr.Data)))]
		}
	}

	if s := f.ELF().Section(".eh_frame"); s != nil {
		data, err := f.SectionData(s)
		return cfi.Section{Data: data, Addr: s.Addr}, hdr, err
	}

	// objcopy leaves the header, or its segment, when it removes .eh_frame.
	if len(hdr.Data) == 0 || len(f.ELF().Sections) > 0 {
		return frames, hdr, nil
	}
	addr, err := cfi.FrameAddress(hdr, targetOf(f))
	if err != nil {
		return frames, hdr, err
	}
	return restOfSegment(f, addr), hdr, nil
}

// restOfSegment returns the bytes from a virtual address to the end of its segment.
func restOfSegment(f *objfile.File, addr uint64) cfi.Section {
	data := contents(f)
	for _, p := range f.ELF().Progs {
		inFile := p.Off <= uint64(len(data)) && p.Filesz <= uint64(len(data))-p.Off
		if p.Type == elf.PT_LOAD && inFile && addr-p.Vaddr < p.Filesz {
			return cfi.Section{Data: data[p.Off:][addr-p.Vaddr : p.Filesz], Addr: addr}
		}
	}
	return cfi.Section{}
}

func readDebugFrame(f *objfile.File) (t debugFrame) {
	t.err = fault.Guard(func() error {
		data, err := f.Section(".debug_frame")
		if len(data) > 0 {
			t.table = cfi.NewDebugFrame(data, targetOf(f))
		}
		return err
	})
	return t
}

func readGoTable(f *objfile.File) (t goTable) {
	t.err = fault.Guard(func() error {
		table, err := pclntab.Read(f)
		t.Table = table
		return err
	})
	return t
}

func readSymbols(f *objfile.File) (t symbolTable) {
	// A file that has shrunk has no symbols, and the next read of it reports that.
	_ = fault.Guard(func() error {
		t.Table = symtab.Read(f)
		return nil
	})
	return t
}

func targetOf(f *objfile.File) cfi.Target {
	file := f.ELF()
	target := cfi.Target{
		BigEndian: file.Data == elf.ELFDATA2MSB,
		Is32:      file.Class == elf.ELFCLASS32,
		Arm64:     file.Machine == elf.EM_AARCH64,
	}

	for _, s := range file.Sections {
		if s.Flags&elf.SHF_EXECINSTR != 0 && (target.Text == 0 || s.Addr < target.Text) {
			target.Text = s.Addr
		}
	}
	if got := file.Section(".got"); got != nil {
		target.Data = got.Addr
	}
	return target
}
