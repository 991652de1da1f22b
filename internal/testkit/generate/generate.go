// Package generate makes small random recordings for property tests.
//
//	generate.Each(t, 100, func(t *testing.T, r *generate.Recording) {
//		f := r.Open(t, nil)
//		...
//	})
//
// A recording is the story of a few tasks that fork, exec, map files, are
// sampled, exit and pass their ids on. The same seed always gives the same one.
package generate

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

// Traits are the oddities that a recording has. Forks, execs, exits, reused ids,
// threads without a name, context switches and kernel modules are in all of them.
type Traits struct {
	// OffCPU adds the event of perf record --off-cpu, whose samples name their thread in raw data.
	// Some come after all exits, at perf's dummy time.
	OffCPU bool
	// Guests adds a virtual machine whose threads have the ids of the host's.
	Guests bool
	// Groups adds two events that are sampled together through read values.
	Groups bool
	// Deferred gives kernel samples their user stack in a later record, at times across an exec.
	Deferred bool
	// AbsentFields adds an event whose samples have no thread, CPU, period or callchain.
	AbsentFields bool
	// EqualBaseNames maps different files that have the same base name.
	EqualBaseNames bool
	// Leaks32 makes the machine a 32-bit one, and adds an event that excludes
	// the kernel but has user-mode samples at kernel addresses.
	Leaks32 bool
}

// A Recording is a sound recording, as what a writer takes.
type Recording struct {
	Seed   uint64
	Traits Traits
	Meta   perfdata.Meta
	// Bodies are in time order, with a FINISHED_ROUND now and then.
	Bodies []records.Body
}

// New returns the recording of a seed, which also chooses its traits.
func New(seed uint64) *Recording {
	random := rand.New(rand.NewPCG(seed, 0))
	half := func() bool { return random.IntN(2) == 0 }
	return With(seed, Traits{
		OffCPU:         half(),
		Guests:         half(),
		Groups:         half(),
		Deferred:       half(),
		AbsentFields:   half(),
		EqualBaseNames: half(),
		Leaks32:        half(),
	})
}

// With returns a recording that has the given traits.
func With(seed uint64, traits Traits) *Recording {
	s := newStory(seed, traits)
	s.tell()
	return &Recording{Seed: seed, Traits: traits, Meta: s.meta, Bodies: s.bodies}
}

// Each runs a subtest on the recording of each seed below count. It is named for the seed.
func Each(t *testing.T, count int, test func(*testing.T, *Recording)) {
	t.Helper()
	for seed := range uint64(count) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			r := New(seed)
			t.Logf("%+v", r.Traits)
			test(t, r)
		})
	}
}

// Bytes returns the recording in the container that opts ask for. nil gives an uncompressed file.
func (r *Recording) Bytes(t testing.TB, opts *writer.Options) []byte {
	t.Helper()
	data, err := writer.Marshal(r.Meta, opts, r.Bodies...)
	if err != nil {
		t.Fatalf("seed %d: %v", r.Seed, err)
	}
	return data
}

// Open opens what [Recording.Bytes] returns, until the end of the test.
func (r *Recording) Open(t testing.TB, opts *writer.Options) *perfdata.File {
	t.Helper()
	f, err := perfdata.FromBytes(r.Bytes(t, opts), nil)
	if err != nil {
		t.Fatalf("seed %d: %v", r.Seed, err)
	}
	t.Cleanup(func() {
		if err := f.Close(); err != nil {
			t.Error(err)
		}
	})
	return f
}
