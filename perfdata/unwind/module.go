package unwind

import (
	"errors"

	"github.com/goperfdata/go-perfdata/internal/fault"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/unwind/internal/cfi"
	"github.com/goperfdata/go-perfdata/records/jitdump"
)

var (
	errOtherMachine  = errors.New("not an ELF file of the recorded architecture")
	errOnlyDebugFile = errors.New("only its debug file was found")
)

// A module is the source of the rules for one mapped object.
type module struct {
	name    string
	machine *machine
	id      uint32 // sets its offsets apart from those of others in the cache of rules
	err     error  // why the file is missing, or the first damage that was found in it

	// One of these is set.
	everywhere *rule // holds at each address
	file       *objfile.File
	dump       *jitdump.Dump

	vdso *missingVDSO // set with everywhere if the missing file is the vdso

	mapping    *session.Map // one that holds the file, by which to find its debug file
	debug      *objfile.File
	triedDebug bool
}

type moduleKey struct {
	object  *session.Object // nil for memory without a file, which is all alike
	kind    session.ObjectKind
	machine *machine
}

func (u *Unwinder) moduleOf(m *session.Map, machine *machine) *module {
	key := moduleKey{kind: m.Object.Kind, machine: machine}
	if key.kind == session.ObjectFile || key.kind == session.ObjectJITDump {
		key.object = m.Object
	}

	mod := u.modules[key]
	if mod == nil {
		mod = &module{name: m.Object.Name, machine: machine, id: uint32(len(u.modules)), mapping: m}
		u.open(mod)
		u.modules[key] = mod
	}
	return mod
}

// open finds what a module's rules are made from.
func (u *Unwinder) open(mod *module) {
	switch mod.mapping.Object.Kind {
	case session.ObjectFile:
		u.openFile(mod)

	case session.ObjectJITDump:
		// A damaged dump has the records that are whole, and the rest of its code has no maps.
		mod.dump, _ = u.finder.OpenJITDump(mod.mapping)
		if mod.dump == nil {
			mod.everywhere = generatedRule(mod.machine)
		}

	case session.ObjectGenerated:
		mod.name = "generated code"
		mod.everywhere = generatedRule(mod.machine)

	default:
		mod.everywhere = endRule(notCode)
	}
}

func (u *Unwinder) openFile(mod *module) {
	file, err := u.finder.Mapped(mod.mapping)
	if err == nil && (file.ELF() == nil || file.ELF().Machine != mod.machine.elf) {
		err = errOtherMachine
	}
	if err == nil {
		mod.file = file
		return
	}

	mod.err = err
	mod.everywhere = endRule(noFile)
	if mod.name == replay.VDSOName {
		mod.vdso = newMissingVDSO(mod.machine)
	}
}

// noteError keeps the first reason why a module has no rule for a place.
func (mod *module) noteError(err error) {
	if mod.err == nil {
		mod.err = err
	}
}

// makeRule reads the rule for a place from a module's files, which may shrink meanwhile.
// The next call may overwrite it.
func (u *Unwinder) makeRule(mod *module, at place) *rule {
	var r *rule
	err := fault.Guard(func() (err error) {
		if mod.dump != nil {
			r, err = u.jitRule(mod, at)
		} else {
			r, err = u.fileRule(mod, at)
		}
		return err
	})
	if err != nil {
		mod.noteError(err)
		return endRule(badRule)
	}
	return r
}

// jitRule makes a rule from the unwinding record of generated code, or else from its frame pointer.
func (u *Unwinder) jitRule(mod *module, at place) (*rule, error) {
	m := mod.machine
	load := mod.dump.LoadAt(at.instruction())
	if load == nil || len(load.Unwinding.EHFrame) == 0 {
		return generatedRule(m), nil
	}

	// Addresses in the table are relative, so the code may be taken to be where it is in the dump.
	const tableAlignment = 8
	paddedSize := (uint64(len(load.Code)) + tableAlignment - 1) &^ (tableAlignment - 1)
	section := cfi.Section{Data: load.Unwinding.EHFrame, Addr: load.CodeOffset + paddedSize}
	target := cfi.Target{BigEndian: u.frame.bigEndian, Is32: m == &i386, Arm64: m == &arm64}

	r, err := u.tableRule(cfi.NewEHFrame(section, cfi.Section{}, target), at.instruction(), m)
	if r == nil && err == nil {
		return generatedRule(m), nil
	}
	return r, err
}

// tableRule makes a rule from call frame information. Both results are nil if table is, or lacks the address.
func (u *Unwinder) tableRule(table *cfi.Table, addr uint64, m *machine) (*rule, error) {
	if table == nil {
		return nil, nil
	}

	err := table.Row(addr, &u.row)
	switch {
	case errors.Is(err, cfi.ErrNotCovered):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return reduce(&u.draft, &u.row, m), nil
}
