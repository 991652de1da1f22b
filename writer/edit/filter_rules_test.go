package edit_test

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

// timesOfType returns the times of a recording's records of one type.
func timesOfType(t *testing.T, path string, kind records.Type) []uint64 {
	t.Helper()
	var times []uint64
	r := open(t, path).Records(perfdata.TimeOrder)
	for r.Next() {
		if r.Record().Type() == kind {
			time, _ := r.Record().Time()
			times = append(times, time)
		}
	}
	if err := r.Err(); err != nil {
		t.Fatal(err)
	}
	return times
}

func keptTimes(t *testing.T, path string, f edit.Filter) []uint64 {
	t.Helper()
	return timesOfType(t, through(t, path, nil, f), records.TypeSample)
}

func TestAnMmap2OfTheKernelShowsA32BitLeak(t *testing.T) {
	meta := clockEvent(0, header.FlagExcludeKernel)
	if err := meta.Features.Put(&features.Arch{Name: "armv7l"}); err != nil {
		t.Fatal(err)
	}
	const text = 0xc0008000
	path := fixture(t, meta,
		&records.Mmap2{Misc: records.ModeKernel, PID: -1, Addr: text, Len: 1 << 24, Pgoff: text, Filename: []byte("[kernel.kallsyms]_text")},
		&records.Sample{Misc: records.ModeUser, IP: text + 0x1000, Time: 5},
		&records.Sample{Misc: records.ModeUser, IP: 0x9000, Time: 6})
	equal(t, []uint64{6}, keptTimes(t, path, edit.Filter{KernelLeaks: edit.DropLeaks}))
}

func TestFilterGoesByTheThreadThatWasOffCPU(t *testing.T) {
	meta := clockEvent(header.SampleRaw, 0)
	meta.Events[0].Name = "offcpu-time"
	meta.Events[0].Attr.Config = 10

	// The words are pid and tid, period, depth, the callchain, and the cgroup.
	raw, err := binary.Append(nil, binary.LittleEndian, []uint64{7<<32 | 7, 5000, 2, uint64(records.ContextUser), 0x1010, 0})
	if err != nil {
		t.Fatal(err)
	}
	const dummyTime = 0xffffffff00000000
	path := fixture(t, meta,
		&records.Sample{PID: 8, TID: 8, Time: 5, Raw: raw},
		&records.Sample{PID: 8, TID: 8, Time: dummyTime, Raw: raw})

	equal(t, []uint64{5, dummyTime}, keptTimes(t, path, edit.Filter{PIDs: []int32{7}}))
	equal(t, nil, keptTimes(t, path, edit.Filter{PIDs: []int32{8}}))
	equal(t, []uint64{5}, keptTimes(t, path, edit.Filter{Time: edit.TimeRange{From: &edit.Instant{NS: 1}}}))
	equal(t, []uint64{5}, keptTimes(t, path, edit.Filter{Time: edit.TimeRange{To: &edit.Instant{NS: 9}}}))
}

func TestASampleWithoutACPUIsNotOnCPU0(t *testing.T) {
	meta := clockEvent(header.SampleIdentifier|header.SampleCPU, 0)
	meta.Events = append(meta.Events, clockEvent(header.SampleIdentifier, 0).Events...)
	path := fixture(t, meta, &records.Sample{Time: 1}, &records.Sample{Event: 1, Time: 2})
	equal(t, []uint64{1}, keptTimes(t, path, edit.Filter{CPUs: []int32{0}}))
}

func TestFilterMatchesTheNamesThatScriptShows(t *testing.T) {
	path := fixture(t, clockEvent(0, 0),
		&records.Comm{PID: 5, TID: 5, Comm: []byte("a-very-long-nam")},
		&records.Sample{PID: 9, TID: 9, Time: 1}, &records.Sample{Time: 2}, &records.Sample{PID: 5, TID: 5, Time: 3})
	for name, want := range map[string]uint64{":9": 1, "swapper": 2, "a-very-long-name-indeed": 3} {
		equal(t, []uint64{want}, keptTimes(t, path, edit.Filter{Comms: []string{name}}))
	}
}

func TestFilterKeepsTheSwitchesOfAThreadWithoutSamples(t *testing.T) {
	at := func(tid int32, time uint64) records.SampleID { return records.SampleID{PID: 1, TID: tid, Time: time} }
	path := fixture(t, clockEvent(0, 0),
		&records.Comm{PID: 1, TID: 1, Comm: []byte("w"), SampleID: at(1, 1)},
		&records.Fork{PID: 1, TID: 2, PPID: 1, PTID: 1, SampleID: at(1, 2)},
		&records.Switch{SampleID: at(2, 3)},
		&records.Comm{PID: 1, TID: 2, Comm: []byte("other"), SampleID: at(2, 4)},
		&records.Switch{SampleID: at(2, 5)},
		&records.Switch{SampleID: at(3, 6)})

	// The second filter finds the switch only if the first has kept where its name comes from.
	byName := edit.Filter{Comms: []string{"w"}}
	equal(t, []uint64{3}, timesOfType(t, through(t, path, nil, byName, byName), records.TypeSwitch))
	equal(t, []uint64{3, 5}, timesOfType(t, through(t, path, nil, edit.Filter{TIDs: []int32{2}}), records.TypeSwitch))
}

func TestFewSamplesKeepOnlyTheMapsThatTheyReferTo(t *testing.T) {
	mapAt := func(mode records.Misc, slot uint64, name string) records.Body {
		return &records.Mmap{Misc: mode, PID: 1, TID: 1, Addr: slot << 12, Len: 1 << 12, Filename: []byte(name)}
	}
	meta := clockEvent(header.SampleCallchain|header.SampleAddr|header.SampleBranchStack|header.SampleRegsUser, header.FlagDeferCallchain)
	meta.Events[0].Attr.SampleRegsUser = 1
	path := fixture(t, meta,
		mapAt(records.ModeUser, 1, "/program"), mapAt(records.ModeUser, 2, "/covered"), mapAt(records.ModeUser, 2, "/frame"),
		mapAt(records.ModeUser, 3, "/data"), mapAt(records.ModeUser, 4, "/branch"), mapAt(records.ModeUser, 5, "/register"),
		mapAt(records.ModeUser, 6, "/idle"), mapAt(records.ModeGuestUser, 2, "/guest"),
		mapAt(records.ModeKernel, 7, "/busy.ko"), mapAt(records.ModeKernel, 8, "/unused.ko"),
		&records.Sample{
			Misc: records.ModeKernel, PID: 1, TID: 1, Time: 1, IP: 0x7010, Addr: 0x3010,
			Callchain:   records.Callchain{uint64(records.ContextKernel), 0x7010, uint64(records.ContextUserDeferred), 99},
			BranchStack: []records.Branch{{From: 0x4010, To: 0x4020}},
			RegsUser:    records.Regs{ABI: records.ABI64, Values: []uint64{0x5010}},
		},
		&records.CallchainDeferred{Cookie: 99, IPs: records.Callchain{0x2010}, SampleID: records.SampleID{PID: 1, TID: 1, Time: 2}})

	out := string(content(t, through(t, path, nil, edit.Filter{})))
	needed := []string{"/program", "/frame", "/data", "/branch", "/register", "/busy.ko"}
	for _, name := range slices.Concat(needed, []string{"/covered", "/idle", "/guest", "/unused.ko"}) {
		if got, want := strings.Contains(out, name), slices.Contains(needed, name); got != want {
			t.Errorf("%s: kept is %v, want %v", name, got, want)
		}
	}
}

func TestManySamplesKeepAllMapsOfTheirProcessOnly(t *testing.T) {
	mapOf := func(pid int32, slot uint64, name string) records.Body {
		return &records.Mmap{Misc: records.ModeUser, PID: pid, TID: pid, Addr: slot << 12, Len: 1 << 12, Filename: []byte(name)}
	}
	bodies := []records.Body{mapOf(1, 1, "/program"), mapOf(1, 2, "/late"), mapOf(2, 1, "/foreign")}
	for time := range uint64(5000) {
		bodies = append(bodies, &records.Sample{Misc: records.ModeUser, PID: 1, TID: 1, IP: 0x1010, Time: time + 1})
	}
	bodies = append(bodies, &records.Sample{Misc: records.ModeUser, PID: 1, TID: 1, IP: 0x2010, Time: 6000})

	path := fixture(t, clockEvent(0, 0), bodies...)
	out := through(t, path, nil, edit.Filter{PIDs: []int32{1}})
	equal(t, samples(t, path), samples(t, out))
	if strings.Contains(string(content(t, out)), "/foreign") {
		t.Error("the map of another process is still there")
	}
}
