package edit_test

import (
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/generate"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

// A sampleMeaning is all that a session makes of a sample.
type sampleMeaning struct {
	event, comm   string
	pid, tid, cpu int32
	time, period  uint64
	leaks         bool
	frames        []frameMeaning
}

// A frameMeaning is a place in an object. Without an object, it is an address.
type frameMeaning struct {
	mode   records.Misc
	object session.Object
	offset uint64
}

func resolveAll(t *testing.T, path string) []sampleMeaning {
	t.Helper()
	s := session.New(open(t, path), nil)
	defer s.Close()

	var all []sampleMeaning
	for s.Next() {
		v := s.Sample()
		meaning := sampleMeaning{
			event: s.Events()[v.Event].Name, comm: v.Comm,
			pid: v.PID, tid: v.TID, cpu: v.CPU,
			time: v.Time, period: v.Period, leaks: v.Leak != 0,
		}
		for _, frame := range v.AppendStack(nil) {
			place := frameMeaning{mode: frame.Mode, offset: frame.Address}
			if frame.Map != nil {
				// The other fields depend on which maps came first, which an edit may change.
				o := frame.Map.Object
				place.object = session.Object{
					Kind: o.Kind, Name: o.Name, Path: o.Path, BuildID: o.BuildID,
					RefSymbol: o.RefSymbol, RefAddress: o.RefAddress, Guest: o.Guest,
				}
				place.offset = frame.Map.FileOffset(frame.Address) - place.object.RefAddress
			}
			meaning.frames = append(meaning.frames, place)
		}
		all = append(all, meaning)
	}
	if err := s.Err(); err != nil {
		t.Fatal(err)
	}
	return all
}

// A oneToOne collects pairs of names, and fails if either side has two partners.
type oneToOne struct{ forward, back map[string]string }

func newOneToOne() oneToOne {
	return oneToOne{forward: map[string]string{}, back: map[string]string{}}
}

func (r oneToOne) pair(t *testing.T, before, after string) {
	t.Helper()
	if other, ok := r.forward[before]; ok && other != after {
		t.Fatalf("%q became both %q and %q", before, other, after)
	}
	if other, ok := r.back[after]; ok && other != before {
		t.Fatalf("both %q and %q became %q", other, before, after)
	}
	r.forward[before] = after
	r.back[after] = before
}

// sameUpToRenaming compares the samples of a recording with those of its scrubbed copy.
func sameUpToRenaming(t *testing.T, original, scrubbed string) {
	t.Helper()
	before := resolveAll(t, original)
	after := resolveAll(t, scrubbed)
	if len(before) != len(after) || len(before) == 0 {
		t.Fatalf("%d samples became %d", len(before), len(after))
	}

	threads, paths, ids := newOneToOne(), newOneToOne(), newOneToOne()
	ids.pair(t, "", "")
	for i := range before {
		a, b := &before[i], &after[i]
		threads.pair(t, a.comm, b.comm)
		b.comm = a.comm

		for j := range min(len(a.frames), len(b.frames)) {
			frameA, frameB := &a.frames[j], &b.frames[j]
			paths.pair(t, frameA.object.Path, frameB.object.Path)
			ids.pair(t, frameA.object.BuildID, frameB.object.BuildID)
			frameA.object = session.Object{Kind: frameA.object.Kind}
			frameB.object = session.Object{Kind: frameB.object.Kind}
			if a.leaks { // such an address is the kernel's, and moves although no map has it
				frameB.offset = frameA.offset
			}
		}
	}
	equal(t, before, after)
}

// stored writes a generated recording to a file, and returns its path.
func stored(t *testing.T, r *generate.Recording) string {
	t.Helper()
	return fixture(t, r.Meta, r.Bodies...)
}

func TestScrubbedSamplesResolveAsBefore(t *testing.T) {
	generate.Each(t, 30, func(t *testing.T, r *generate.Recording) {
		path := stored(t, r)
		for _, scrub := range []edit.Scrub{{}, {KeepLibraryDirs: true}, {Names: true, BuildIDs: true}} {
			out := through(t, path, nil, scrub)
			sameUpToRenaming(t, path, out)
			holds(t, out, false, "/opt/", "/guest/", "/modules/")
		}
	})
}

func TestScrubMovesEachKernelByItself(t *testing.T) {
	const hypervisor = 500
	kernels := []struct {
		mode records.Misc
		pid  int32
		name string
		text uint64
	}{
		{records.ModeKernel, -1, "[kernel.kallsyms]_text", 0xffffffff9a000000},
		{records.ModeGuestKernel, hypervisor, "[guest.kernel.kallsyms.500]_text", 0xffffffff83000000},
		{records.ModeGuestKernel, hypervisor + 1, "[guest.kernel.kallsyms.501]_text", 0xffffffffbd000000},
	}
	var bodies []records.Body
	for _, k := range kernels {
		bodies = append(bodies,
			&records.Mmap{Misc: k.mode, PID: k.pid, Addr: k.text, Len: 1 << 20, Pgoff: k.text, Filename: []byte(k.name)},
			&records.Sample{Misc: k.mode, PID: k.pid, TID: k.pid, Time: 1, IP: k.text + 0x1230})
	}
	path := fixture(t, clockEvent(0, 0), bodies...)

	out := through(t, path, nil, edit.Scrub{})
	sameUpToRenaming(t, path, out)
	after := resolveAll(t, out)
	for i, sample := range after {
		frame := sample.frames[0]
		if frame.offset != 0x1230 || frame.object.RefAddress != after[0].frames[0].object.RefAddress {
			t.Errorf("%s is not at the fixed address: %+v", kernels[i].name, frame)
		}
	}
}
