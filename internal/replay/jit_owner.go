package replay

import "math"

// A perf map has addresses and names, and nothing else. To choose the right one, a symbolizer needs to know
// the process whose code it is naming. So while jitdumps are read, an Object of generated code has an owner.

// Owner returns the present maps of the process that has some generated code, and those
// that its parent had at the fork. Either is empty if it is not known.
func (r *Replayer) Owner(obj *Object) (present, inherited Maps) {
	p := r.jit.owners[obj]
	if p == nil {
		return Maps{}, Maps{}
	}
	return Maps{user: p.maps}, Maps{user: p.forkedFrom}
}

// own notes that a process has generated code.
func (j *jitReplay) own(p *process, obj *Object) {
	if j.owners == nil {
		j.owners = map[*Object]*process{}
	}
	if j.owners[obj] != p {
		j.owners[obj] = p
		p.generated = append(p.generated, obj)
	}
}

// disown forgets the generated code of a process that runs another program.
func (j *jitReplay) disown(p *process) {
	for _, obj := range p.generated {
		if j.owners[obj] == p {
			delete(j.owners, obj)
		}
	}
	p.generated = nil
	p.forkedFrom = nil
}

// inheritGenerated gives a new process its own Object for the generated code that it has from its parent,
// because from here on the two may put different code there. The name stays the parent's, as in perf.
func (j *jitReplay) inheritGenerated(p, parent *process, pid int32) {
	p.forkedFrom = parent.maps

	var own *Object
	for _, m := range p.maps.overlapping(0, math.MaxUint64) {
		if m.Object.Kind != ObjectGenerated {
			continue
		}
		if own == nil || own.Name != m.Object.Name {
			object := *m.Object
			object.PID = pid
			own = &object
			j.own(p, own)
		}
		p.maps = p.maps.insert(&Map{Start: m.Start, End: m.End, Offset: m.Offset, Object: own})
	}
}
