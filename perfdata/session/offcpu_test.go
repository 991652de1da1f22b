package session_test

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/private"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

var offCPU = &session.Options{OffCPU: true}

// switchMeta has the event context-switches, with switch records.
func switchMeta() perfdata.Meta {
	meta := clock(header.SampleCallchain)
	meta.Events[0].Name = "context-switches"
	meta.Events[0].Attr.Config = 3
	meta.Events[0].Attr.Flags |= header.FlagContextSwitch
	return meta
}

// secondEvent adds a copy of the first event, and returns it.
func secondEvent(meta *perfdata.Meta) *header.Event {
	meta.Events = append(meta.Events, meta.Events[0])
	meta.Events[1].IDs = []uint64{2}
	return &meta.Events[1]
}

func blocksAt(time uint64, tid int32, ip uint64) *records.Sample {
	return sample(time, tid, tid, ip, inUser, ip)
}

func switchIn(time uint64, tid int32) *records.Switch {
	return &records.Switch{SampleID: records.SampleID{Time: time, PID: tid, TID: tid}}
}

func switchOut(time uint64, tid int32) *records.Switch {
	out := switchIn(time, tid)
	out.Misc = records.MiscSwitchOut
	return out
}

func cpuWide(s *records.Switch) *records.SwitchCPUWide {
	return &records.SwitchCPUWide{Misc: s.Misc, SampleID: s.SampleID}
}

func exitOf(time uint64, tid int32) *records.Exit {
	return &records.Exit{PID: tid, TID: tid, Time: time, SampleID: at(time)}
}

func wait(s *session.Sample) string {
	return fmt.Sprintf("%s: %d ns until %d", where(s), s.Period, s.Time)
}

// expectWarnings wants one warning with each of some texts, in order.
func expectWarnings(t *testing.T, s *session.Session, want ...string) {
	t.Helper()
	if got := s.Warnings(); !slices.EqualFunc(got, want, strings.Contains) {
		t.Errorf("warnings %q, want %q", got, want)
	}
}

func TestOffCPUPairsSwitchRecords(t *testing.T) {
	preempted := switchOut(11, 7)
	preempted.Misc |= records.MiscSwitchPreempt
	deferred := sample(10, 7, 7, kernelText, inKernel, kernelText, toCome, 99)
	userPart := &records.CallchainDeferred{Cookie: 99, IPs: []uint64{0xa}, SampleID: switchIn(60, 7).SampleID}
	reuse := &records.Fork{PID: 7, TID: 7, PPID: 1, PTID: 1, Time: 30, SampleID: at(30)}

	tests := map[string]struct {
		records        bodies
		want, warnings []string
	}{
		"threads wait side by side": {
			records: bodies{
				blocksAt(10, 7, 0xa), switchOut(11, 7), blocksAt(20, 8, 0xb), switchOut(21, 8),
				switchIn(25, 8), switchIn(111, 7),
			},
			want: []string{":8 b: 4 ns until 25", ":7 a: 100 ns until 111"},
		},
		"the idle task is left out": {
			records: bodies{
				blocksAt(10, 7, 0xa), cpuWide(switchOut(11, 7)), blocksAt(12, 0, 0xb), cpuWide(switchOut(13, 0)),
				cpuWide(switchIn(20, 0)), cpuWide(switchIn(31, 7)),
			},
			want: []string{":7 a: 20 ns until 31"},
		},
		"a stack serves one wait": {
			records:  bodies{blocksAt(10, 7, 0xa), switchOut(11, 7), switchIn(21, 7), switchOut(30, 7), switchIn(35, 7)},
			want:     []string{":7 a: 10 ns until 21", ":7 0: 5 ns until 35"},
			warnings: []string{"without a stack"},
		},
		"preemption counts": {
			records:  bodies{blocksAt(10, 7, 0xa), preempted, switchIn(5011, 7)},
			want:     []string{":7 a: 5000 ns until 5011"},
			warnings: []string{"for 5µs of the 5µs, threads were not blocked but preempted"},
		},
		"a thread never runs again": {
			records:  bodies{blocksAt(10, 7, 0xa), switchOut(11, 7), comm(511, 8, 8, "other")},
			want:     []string{":7 a: 500 ns until 511"},
			warnings: []string{"count up to its end: 1"},
		},
		"a thread was away at the start": {
			records:  bodies{switchIn(10, 7)},
			warnings: []string{"before the recording: 1"},
		},
		"a thread exits, and its id is reused": {
			records: bodies{
				exitOf(5, 7), blocksAt(10, 7, 0xa), switchOut(11, 7),
				reuse, switchIn(40, 7), blocksAt(50, 7, 0xb), switchOut(51, 7), switchIn(54, 7),
			},
			want: []string{":7 b: 3 ns until 54"},
		},
		"a return is missing": {
			records:  bodies{blocksAt(10, 7, 0xa), switchOut(11, 7), blocksAt(50, 7, 0xb), switchOut(51, 7), switchIn(54, 7)},
			want:     []string{":7 b: 3 ns until 54"},
			warnings: []string{"was not recorded: 1"},
		},
		"records are lost": {
			records:  bodies{blocksAt(10, 7, 0xa), switchOut(11, 7), &records.Lost{Lost: 3, SampleID: at(20)}, switchIn(54, 7)},
			warnings: []string{"lost 3 records", "lost meanwhile: 1"},
		},
		"the user stack is deferred": {
			records: bodies{
				deferred, switchOut(11, 7), blocksAt(20, 8, 0xb), switchOut(21, 8),
				switchIn(25, 8), switchIn(51, 7), userPart,
			},
			want: []string{":8 b: 4 ns until 25", ":7 ffffffff81000000 a: 40 ns until 51"},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			s := start(t, switchMeta(), offCPU, test.records)
			expect(t, s, wait, test.want...)
			expectWarnings(t, s, test.warnings...)
		})
	}
}

func TestOffCPUKeepsDeferredStacksUnderPerfsRules(t *testing.T) {
	s := start(t, switchMeta(), offCPU, bodies{
		sample(10, 7, 7, 0xa, toCome, 99), switchOut(11, 7), switchIn(51, 7),
		&records.CallchainDeferred{Cookie: 99, IPs: []uint64{0xb}, SampleID: switchIn(60, 7).SampleID},
	})
	private.Of(s).FollowPerf(nil)
	expect(t, s, wait, ":7 b: 40 ns until 51")
}

func TestOffCPUSelectsWaitsByThreadAndEnd(t *testing.T) {
	// The range starts at 110, after the wait of thread 7 began.
	selection := &session.Selection{PIDs: []int32{7}, From: &session.Instant{NS: 100, Relative: true}}
	s := start(t, switchMeta(), &session.Options{OffCPU: true, Selection: selection}, bodies{
		blocksAt(10, 7, 0xa), switchOut(11, 7), switchIn(50, 7),
		blocksAt(60, 7, 0xb), switchOut(61, 7), blocksAt(70, 8, 0xc), switchOut(71, 8),
		switchIn(115, 8), switchIn(121, 7),
	})
	expect(t, s, wait, ":7 b: 60 ns until 121")
}

func TestOffCPUCountsASwitchOnceThatTwoEventsReport(t *testing.T) {
	meta := switchMeta()
	secondEvent(&meta)
	shallow := sample(10, 7, 7, 0xb)
	shallow.Event = 1
	out := switchOut(12, 7)
	out.SampleID.Event = 1
	in := switchIn(22, 7)
	in.SampleID.Event = 1

	s := start(t, meta, offCPU, bodies{blocksAt(9, 7, 0xa), shallow, switchOut(11, 7), out, switchIn(21, 7), in})
	expect(t, s, wait, ":7 a: 10 ns until 21")
	expectWarnings(t, s)

	if events := s.Events(); len(events) != 3 || events[2].Name != "off-cpu" || private.Of(s).SampleCount(2) != 1 {
		t.Errorf("events %v, with %d samples of the third", events, private.Of(s).SampleCount(2))
	}
}

func TestOffCPUTakesPerfsOwnSamplesAlone(t *testing.T) {
	meta := switchMeta()
	bpf := secondEvent(&meta)
	bpf.Name = "offcpu-time"
	bpf.Attr.Config = 10
	bpf.Attr.SampleType |= header.SampleRaw

	// The raw data has pid and tid, the period, a callchain and a cgroup, and then padding.
	direct := &records.Sample{Event: 1, Time: 21, PID: 9, TID: 9}
	for _, word := range []uint64{7<<32 | 7, 600, 2, inUser, 0xc, 0} {
		direct.Raw = binary.LittleEndian.AppendUint64(direct.Raw, word)
	}
	direct.Raw = append(direct.Raw, 0, 0, 0, 0)

	summed := blocksAt(0xffffffff_00000000, 7, 0xd)
	summed.Event = 1
	summed.Period = 70

	s := start(t, meta, offCPU, bodies{blocksAt(10, 7, 0xa), switchOut(11, 7), direct, switchIn(22, 7), summed})
	expect(t, s, wait, ":7 c: 600 ns until 21", ":7 d: 70 ns until 0")
}

func schedMeta(t *testing.T) perfdata.Meta {
	const format = `name: sched_switch
ID: 300
format:
	field:pid_t prev_pid;	offset:0;	size:4;	signed:1;
	field:int prev_state;	offset:4;	size:4;	signed:1;
	field:pid_t next_pid;	offset:8;	size:4;	signed:1;
`
	data := tracefmt.Data{Systems: []tracefmt.System{{Name: "sched", Formats: []string{format}}}}
	blob, err := data.Append(nil)
	if err != nil {
		t.Fatal(err)
	}

	meta := clock(header.SampleCallchain|header.SampleRaw, &features.TracingData{Data: blob})
	meta.Events[0].Name = "sched:sched_switch"
	meta.Events[0].Attr.Type = header.TypeTracepoint
	meta.Events[0].Attr.Config = 300
	return meta
}

// Values of prev_state.
const sleeping, zombie = 0x1, 0x20

func schedSwitch(time uint64, prev, state, next int32) *records.Sample {
	s := blocksAt(time, prev, time)
	for _, field := range []int32{prev, state, next} {
		s.Raw = binary.LittleEndian.AppendUint32(s.Raw, uint32(field))
	}
	return s
}

func TestOffCPUFromTracepointsOfWholeCPUs(t *testing.T) {
	s := start(t, schedMeta(t), offCPU, bodies{
		schedSwitch(1, 7, sleeping, 0), schedSwitch(5, 0, 0, 7), schedSwitch(6, 7, zombie, 0), schedSwitch(9, 0, 0, 8),
	})
	expect(t, s, wait, ":7 1: 4 ns until 5")
	expectWarnings(t, s, "before the recording: 1")
}

func TestOffCPUFromTracepointsInAPIDNamespace(t *testing.T) {
	inside := schedSwitch(1, 7000, sleeping, 0)
	inside.PID, inside.TID = 7, 7

	s := start(t, schedMeta(t), offCPU, bodies{inside, exitOf(2, 7000), schedSwitch(5, 0, 0, 7000)})
	expect(t, s, wait, ":7 1: 4 ns until 5")
}

func TestOffCPUSaysWhatToRecord(t *testing.T) {
	command := schedMeta(t)
	command.Events[0].Attr.Flags |= header.FlagEnableOnExec
	outsOnly := bodies{schedSwitch(1, 7, sleeping, 0), schedSwitch(6, 7, sleeping, 0)}

	tests := map[string]struct {
		meta    perfdata.Meta
		records bodies
		atOnce  bool
	}{
		"a CPU profile":               {meta: clock(0), records: bodies{sample(1, 7, 7, 0xa)}, atOnce: true},
		"sched_switch of a command":   {meta: command, records: outsOnly, atOnce: true},
		"sched_switch of a process":   {meta: schedMeta(t), records: outsOnly},
		"switch records were removed": {meta: switchMeta(), records: bodies{blocksAt(1, 7, 0xa)}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			s := start(t, test.meta, offCPU, test.records)
			if err := s.Err(); (err != nil) != test.atOnce {
				t.Errorf("error before the first sample: %v", err)
			}
			if s.Next() {
				t.Errorf("sample %s", wait(s.Sample()))
			}
			if err := s.Err(); err == nil || !strings.Contains(err.Error(), "--switch-events") {
				t.Errorf("error %v", err)
			}
		})
	}
}
