package debuginfo

import (
	"slices"
	"sync"
)

// A function is an entry with code of its own. Its inlined calls are read when an address is first in it.
type function struct {
	unit   *unit
	offset uint64

	once    sync.Once
	scopes  []scope // the function itself, and then its inlined calls
	extents []scopeExtent
	err     error
}

// A scope is a function or an inlined call.
type scope struct {
	offset uint64 // of its entry
	caller int    // the scope around it, or noScope
}

const noScope = -1

type scopeExtent struct {
	extent
	scope int
}

// readFunctions finds the functions of a unit. With an error it returns those that it could find.
func (u *unit) readFunctions() (*spans[*function], error) {
	var problem firstError
	if u.dwoName.present() && u.skeleton == nil {
		split, err := u.openSplit()
		if err == nil {
			return split.functions()
		}
		problem.note(err) // clang can leave the inlined calls in the skeleton too
	}

	// Functions can be at any depth: in namespaces, in classes, and in other functions.
	functions := &spans[*function]{}
	c := u.at(u.firstEntry)
	for c.more() {
		offset := c.pos
		a := u.abbrevs.next(&c)
		if a == nil {
			continue
		}
		if a.tag != tagSubprogram || !a.hasCode {
			u.skipEntry(&c, a)
			continue
		}

		e := u.readEntry(&c, a)
		if c.err == nil {
			f := &function{unit: u, offset: offset}
			problem.note(u.extents(&e, func(code extent) { functions.add(code, f) }))
		}
	}
	problem.note(c.err)

	functions.sort()
	return functions, problem.err
}

// readScopes finds the calls that were inlined into the function.
//
// Entries form a tree, stored depth first: the children of an entry follow it, and a zero
// ends them. Blocks may stand between a scope and its calls, so a stack holds the innermost
// scope at each open level. It is noScope inside a nested function, whose calls are its own.
func (f *function) readScopes() error {
	u := f.unit
	c := u.at(f.offset)
	f.scopes = []scope{{offset: f.offset, caller: noScope}}
	own := u.abbrevs.next(&c)
	if own == nil || !u.skipEntry(&c, own) {
		return c.err
	}

	stack := []int{0}
	for len(stack) > 0 && c.err == nil {
		offset := c.pos
		a := u.abbrevs.next(&c)
		if a == nil {
			stack = stack[:len(stack)-1]
			continue
		}

		innermost := stack[len(stack)-1]
		if a.tag == tagSubprogram {
			innermost = noScope
		}
		if a.tag != tagInlinedCall || innermost == noScope {
			if u.skipEntry(&c, a) {
				stack = append(stack, innermost)
			}
			continue
		}

		e := u.readEntry(&c, a)
		u.file.budget.spend(&c, 1)
		if c.err != nil {
			break
		}
		call := len(f.scopes)
		f.scopes = append(f.scopes, scope{offset: offset, caller: innermost})
		err := u.extents(&e, func(code extent) {
			f.extents = append(f.extents, scopeExtent{extent: code, scope: call})
		})
		if err != nil {
			return err
		}
		if a.hasChildren {
			stack = append(stack, call)
		}
	}
	return c.err
}

// innermostAt returns the deepest scope that holds an address. It does not search from
// the top down, because gcc writes calls whose code is outside of their caller's ranges.
func (f *function) innermostAt(addr uint64) int {
	for _, e := range slices.Backward(f.extents) {
		if e.holds(addr) {
			return e.scope
		}
	}
	return 0
}

// frames returns the frames at an address, given the line that the line table has for it.
// That is the line in the innermost scope. Each inlined call then says where it was
// made, which is the line in the scope around it.
func (f *function) frames(addr uint64, frame Frame, lines *lineTable) ([]Frame, error) {
	f.once.Do(func() { f.err = f.readScopes() })
	problem := firstError{err: f.err}

	var frames []Frame
	for i := f.innermostAt(addr); i != noScope; i = f.scopes[i].caller {
		e, err := f.unit.entryAt(f.scopes[i].offset)
		if err != nil {
			return nil, err
		}
		problem.note(f.unit.describe(&frame, e))
		frames = append(frames, frame)

		frame = Frame{Line: toInt(e.callLine), Column: toInt(e.callColumn), Discriminator: toInt(e.discriminator)}
		if e.callFile.present() && lines != nil {
			frame.File = problem.text(lines.path(e.callFile.number))
		}
	}
	return frames, problem.err
}
