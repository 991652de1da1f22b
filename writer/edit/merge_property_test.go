package edit_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/generate"
	"github.com/goperfdata/go-perfdata/records"
)

// addToFields adds to each named field of a record and of its trailer, if that is above 0.
func addToFields(body records.Body, amount int64, names ...string) {
	record := reflect.ValueOf(body).Elem()
	for _, part := range []reflect.Value{record, record.FieldByName("SampleID")} {
		if !part.IsValid() {
			continue
		}
		for _, name := range names {
			field := part.FieldByName(name)
			switch {
			case field.CanInt() && field.Int() > 0:
				field.SetInt(field.Int() + amount)
			case field.CanUint() && int64(field.Uint()) > 0: // which leaves out dummy times
				field.SetUint(field.Uint() + uint64(amount))
			}
		}
	}
}

// ofOtherTasks gives a recording pids of its own.
func ofOtherTasks(r *generate.Recording) {
	const distance = 100
	for _, body := range r.Bodies {
		addToFields(body, distance, "PID", "TID", "PPID", "PTID")
		if sample, ok := body.(*records.Sample); ok && len(sample.Raw) > 0 {
			sample.Raw[0] += distance // the low bytes of an off-CPU sample's pid and tid
			sample.Raw[4] += distance
		}
	}
}

// later moves a recording to a time at which new tasks have the pids of the earlier ones.
func later(r *generate.Recording) {
	const distance = 1e12
	for _, body := range r.Bodies {
		addToFields(body, distance, "Time", "Cookie")
		if sample, ok := body.(*records.Sample); ok {
			if _, deferred := sample.Callchain.Cookie(); deferred {
				sample.Callchain[len(sample.Callchain)-1] += distance
			}
		}
	}

	// perf starts with a FORK for each task that is there already.
	for _, pid := range []int32{10, 11} {
		fork := &records.Fork{Misc: records.MiscForkExec, PID: pid, TID: pid, PPID: 1, PTID: 1}
		r.Bodies = slices.Insert(r.Bodies, 0, records.Body(fork))
	}
}

// checkMerge compares the samples of a merge with those of its inputs, in any order.
func checkMerge(t *testing.T, offCPUTimesStay bool, inputs ...string) {
	t.Helper()
	texts := func(paths ...string) []string {
		var all []string
		for _, path := range paths {
			for _, sample := range resolveAll(t, path) {
				if sample.event == "offcpu-time" && !offCPUTimesStay {
					sample.time = 0
				}
				all = append(all, fmt.Sprint(sample))
			}
		}
		slices.Sort(all)
		return all
	}

	out, err := merge(t, inputs...)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, texts(inputs...), texts(out))
}

func TestMergedSamplesResolveAsBefore(t *testing.T) {
	generate.Each(t, 30, func(t *testing.T, first *generate.Recording) {
		seed := first.Seed + 1000
		traits := generate.New(seed).Traits
		traits.Leaks32 = first.Traits.Leaks32 // it is one machine

		beside := generate.With(seed, traits)
		ofOtherTasks(beside)
		checkMerge(t, true, stored(t, first), stored(t, beside))

		// Nothing in a generated recording says that the threads of its guest are new.
		traits.Guests = traits.Guests && !first.Traits.Guests
		after := generate.With(seed, traits)
		later(after)
		checkMerge(t, false, stored(t, after), stored(t, first))
	})
}

func TestMergeGoesByTheNamesOfAProcessOverTime(t *testing.T) {
	named := func(name string, time uint64) *records.Comm {
		return &records.Comm{PID: 7, TID: 7, Comm: []byte(name), SampleID: records.SampleID{Time: time}}
	}
	sampled := func(time uint64) records.Body { return &records.Sample{PID: 7, TID: 7, Time: time} }
	exited := &records.Exit{PID: 7, TID: 7, SampleID: records.SampleID{Time: 3}}
	inGuest := named("guestd", 1)
	inGuest.Misc = records.ModeGuestUser
	short := fixture(t, clockEvent(0, 0), named("sh", 5), sampled(20))

	for _, c := range []struct {
		name    string
		long    []records.Body
		refused bool
	}{
		{name: "renamed later", long: []records.Body{named("sh", 1), named("app", 80), sampled(100)}},
		{name: "renamed earlier", long: []records.Body{named("init", 1), named("sh", 2), sampled(100)}},
		{name: "first named later", long: []records.Body{sampled(1), named("app", 80), sampled(100)}},
		{name: "its pid was used before", long: []records.Body{named("app", 1), exited, &records.Sample{Time: 100}}},
		{name: "a guest has its pid", long: []records.Body{inGuest, &records.Sample{Time: 100}}},
		{name: "two names at once", long: []records.Body{named("db", 1), named("app", 80), sampled(100)}, refused: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			long := fixture(t, clockEvent(0, 0), c.long...)
			if !c.refused {
				checkMerge(t, true, long, short)
				return
			}
			const want = `process 7 is "db" in one and "sh" in the other`
			if _, err := merge(t, long, short); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestMergeKeepsEachBuildOfAFile(t *testing.T) {
	// The position of /app in the list decides its build id.
	recording := func(pid int32, mapping records.Body, listed ...string) string {
		meta := withBuildIDs(t, clockEvent(0, 0), records.ModeUser, listed...)
		return fixture(t, meta, mapping, &records.Sample{Misc: records.ModeUser, PID: pid, TID: pid, Time: uint64(pid), IP: 0x1000})
	}
	withInode := &records.Mmap2{Misc: records.ModeUser, PID: 8, TID: 8, Addr: 0x1000, Len: 16, Ino: 5, Filename: []byte("/app")}
	old := &records.Mmap{Misc: records.ModeUser, PID: 9, TID: 9, Addr: 0x1000, Len: 16, Filename: []byte("/app")}

	out, err := merge(t,
		recording(7, userMap("/app", 0x1000), "/app"),
		recording(8, withInode, "/x", "/app"),
		recording(9, old, "/x", "/y", "/app"))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, []string{"/app 1", "/app 2", "/app 3"}, sampledFiles(t, out))
}

func TestMergeKeepsTheBuildIDsOfHostAndGuestApart(t *testing.T) {
	listedIn := func(mode records.Misc) string {
		return fixture(t, withBuildIDs(t, clockEvent(0, 0), mode, "/app"), &records.Sample{Time: 1})
	}
	out, err := merge(t, listedIn(records.ModeGuestUser), listedIn(records.ModeUser))
	if err != nil {
		t.Fatal(err)
	}
	if listed := open(t, out).Meta().Features.BuildIDs(); len(listed) != 2 {
		t.Errorf("got %v", listed)
	}
}
