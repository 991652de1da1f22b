package records_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/goperfdata/go-perfdata/header"
	w "github.com/goperfdata/go-perfdata/internal/testkit/wiretest"
	r "github.com/goperfdata/go-perfdata/records"
)

type (
	row = w.L
	u16 = w.U16
	u32 = w.U32
	bs  = []byte
)

const id20 = "0123456789abcdefghij"

// plain is an event with every field of a trailer, and trailer is one of its.
var (
	plain = header.Event{Name: "e", IDs: []uint64{94}, Attr: header.Attr{
		SampleType: 1<<16 | 1<<1 | 1<<2 | 1<<6 | 1<<9 | 1<<7, ReadFormat: 1 << 2, Flags: 1 << 18,
	}}
	trailer     = row{u32(91), u32(92), 93, 94, 95, u32(96), u32(0), 94}
	sid         = r.SampleID{PID: 91, TID: 92, Time: 93, ID: 94, StreamID: 95, CPU: 96}
	trailerText = " sample_id={event=0 pid=91 tid=92 time=93 stream_id=95 cpu=96 id=94}"
)

// A layoutCase is a record in canonical form. The bytes and text of a kernel record leave out the trailer.
type layoutCase struct {
	typ   u32
	name  string
	misc  u16
	bytes row
	want  r.Body
	text  string
}

func (c layoutCase) record(order header.ByteOrder) []byte {
	switch {
	case c.typ < 23 && c.typ != 9:
		return w.Record(order, c.typ, c.misc, c.bytes, trailer)
	case c.typ == 66 || c.typ == 71: // the last part is the payload
		last := len(c.bytes) - 1
		return append(w.Record(order, c.typ, c.misc, c.bytes[:last]), w.Bytes(order, c.bytes[last])...)
	}
	return w.Record(order, c.typ, c.misc, c.bytes)
}

func repeat[T any](v T, n int) (s []T) {
	for range n {
		s = append(s, v)
	}
	return s
}

var canonical = []layoutCase{
	{1, "MMAP", 2, row{u32(1), u32(2), 3, 4, 5, w.Chars("/bin/cat", 16)},
		&r.Mmap{Misc: 2, PID: 1, TID: 2, Addr: 3, Len: 4, Pgoff: 5, Filename: bs("/bin/cat"), SampleID: sid},
		`misc=2 cpumode="user" pid=1 tid=2 addr=0x3 len=0x4 pgoff=0x5 filename="/bin/cat"`},
	{2, "LOST", 0, row{1, 2}, &r.Lost{ID: 1, Lost: 2, SampleID: sid}, "misc=0 id=1 lost=2"},
	{3, "COMM", 1 << 13, row{u32(-1), u32(2), "seven77\x00"}, &r.Comm{Misc: r.MiscCommExec, PID: -1, TID: 2, Comm: bs("seven77"), SampleID: sid},
		`misc=8192 pid=-1 tid=2 comm="seven77"`},
	{4, "EXIT", 0, row{u32(1), u32(2), u32(3), u32(4), 5}, &r.Exit{PID: 1, PPID: 2, TID: 3, PTID: 4, Time: 5, SampleID: sid}, "misc=0 pid=1 ppid=2 tid=3 ptid=4 time=5"},
	{5, "THROTTLE", 0, row{1, 2, 3}, &r.Throttle{Time: 1, ID: 2, StreamID: 3, SampleID: sid}, "misc=0 time=1 id=2 stream_id=3"},
	{6, "UNTHROTTLE", 0, row{1, 2, 3}, &r.Unthrottle{Time: 1, ID: 2, StreamID: 3, SampleID: sid}, "misc=0 time=1 id=2 stream_id=3"},
	{7, "FORK", 0, row{u32(1), u32(2), u32(3), u32(4), 5}, &r.Fork{PID: 1, PPID: 2, TID: 3, PTID: 4, Time: 5, SampleID: sid}, "misc=0 pid=1 ppid=2 tid=3 ptid=4 time=5"},
	{8, "READ", 0, row{u32(1), u32(2), 3, 4}, &r.Read{PID: 1, TID: 2, Counts: r.Counts{Values: []r.Count{{Value: 3, ID: 4}}}, SampleID: sid},
		"misc=0 pid=1 tid=2 read={values=[{value=3 id=4}]}"},
	{9, "SAMPLE", 1, row{94, u32(1), u32(2), 3, 94, 4, u32(5), u32(0)}, &r.Sample{Misc: r.ModeKernel, ID: 94, PID: 1, TID: 2, Time: 3, StreamID: 4, CPU: 5},
		`misc=1 cpumode="kernel" event=0 event_name="e" id=94 pid=1 tid=2 time=3 stream_id=4 cpu=5`},
	{10, "MMAP2", 0, row{u32(1), u32(2), 3, 4, 5, u32(6), u32(7), 8, 9, u32(10), u32(11), w.Chars("f", 8)},
		&r.Mmap2{PID: 1, TID: 2, Addr: 3, Len: 4, Pgoff: 5, Maj: 6, Min: 7, Ino: 8, InoGeneration: 9, Prot: 10, Flags: 11, Filename: bs("f"), SampleID: sid},
		`misc=0 pid=1 tid=2 addr=0x3 len=0x4 pgoff=0x5 maj=6 min=7 ino=8 ino_generation=9 prot=10 flags=11 filename="f"`},
	{10, "MMAP2", 1 << 14, row{u32(1), u32(2), 3, 4, 5, w.U8(2), w.Zeros(3), w.Chars("ab", 20), u32(6), u32(7), w.Chars("f", 8)},
		&r.Mmap2{Misc: r.MiscMmapBuildID, PID: 1, TID: 2, Addr: 3, Len: 4, Pgoff: 5, BuildID: bs("ab"), Prot: 6, Flags: 7, Filename: bs("f"), SampleID: sid},
		`misc=16384 pid=1 tid=2 addr=0x3 len=0x4 pgoff=0x5 build_id=6162 prot=6 flags=7 filename="f"`},
	{11, "AUX", 0, row{1, 2, 3}, &r.Aux{AuxOffset: 1, AuxSize: 2, Flags: 3, SampleID: sid}, "misc=0 aux_offset=1 aux_size=2 flags=0x3"},
	{12, "ITRACE_START", 0, row{u32(1), u32(2)}, &r.ItraceStart{PID: 1, TID: 2, SampleID: sid}, "misc=0 pid=1 tid=2"},
	{13, "LOST_SAMPLES", 1 << 15, row{1}, &r.LostSamples{Misc: r.MiscLostSamplesBPF, Lost: 1, SampleID: sid}, "misc=32768 lost=1"},
	{14, "SWITCH", 3 << 13, nil, &r.Switch{Misc: r.MiscSwitchOut | r.MiscSwitchPreempt, SampleID: sid}, "misc=24576"},
	{14, "SWITCH", 0, row{"12345678"}, &r.Switch{Extra: bs("12345678"), SampleID: sid}, "misc=0 extra=3132333435363738"},
	{15, "SWITCH_CPU_WIDE", 0, row{u32(1), u32(2)}, &r.SwitchCPUWide{NextPrevPID: 1, NextPrevTID: 2, SampleID: sid}, "misc=0 next_prev_pid=1 next_prev_tid=2"},
	{16, "NAMESPACES", 0, row{u32(1), u32(2), 2, 3, 4, 5, 6}, &r.Namespaces{PID: 1, TID: 2, Links: []r.NamespaceLink{{3, 4}, {5, 6}}, SampleID: sid},
		"misc=0 pid=1 tid=2 link_info=[{dev=3 inode=4} {dev=5 inode=6}]"},
	{17, "KSYMBOL", 0, row{1, u32(2), u16(3), u16(4), w.Chars("bpf", 8)}, &r.Ksymbol{Addr: 1, Len: 2, KsymType: 3, Flags: 4, Name: bs("bpf"), SampleID: sid},
		`misc=0 addr=0x1 len=2 ksym_type=3 flags=4 name="bpf"`},
	{18, "BPF_EVENT", 0, row{u16(1), u16(2), u32(3), "12345678"}, &r.BPFEvent{BPFType: 1, Flags: 2, ID: 3, Tag: [8]byte(bs("12345678")), SampleID: sid},
		"misc=0 bpf_type=1 flags=2 id=3 tag=3132333435363738"},
	{19, "CGROUP", 0, row{1, w.Chars("/", 8)}, &r.Cgroup{ID: 1, Path: bs("/"), SampleID: sid}, `misc=0 id=1 path="/"`},
	{20, "TEXT_POKE", 0, row{1, u16(2), u16(3), "ab", "cde", w.Zeros(7)}, &r.TextPoke{Addr: 1, Old: bs("ab"), New: bs("cde"), SampleID: sid},
		"misc=0 addr=0x1 old=6162 new=636465"},
	{21, "AUX_OUTPUT_HW_ID", 0, row{1}, &r.AuxOutputHWID{HWID: 1, SampleID: sid}, "misc=0 hw_id=1"},
	{22, "CALLCHAIN_DEFERRED", 0, row{1, 2, 3, 4}, &r.CallchainDeferred{Cookie: 1, IPs: r.Callchain{3, 4}, SampleID: sid}, "misc=0 cookie=0x1 ips=[0x3 0x4]"},
	{23, "UNKNOWN_23", 8, row{"12345678"}, &r.Unknown{RecordType: 23, Misc: 8, Data: bs("12345678")}, "misc=8 data=3132333435363738"},

	{64, "ATTR", 0, row{u32(1), u32(72), 2, w.Zeros(48), 3, 4, 5}, &r.Attr{Attr: header.Attr{Type: 1, Size: 72, Config: 2, Config2: 3}, IDs: []uint64{4, 5}},
		"attr={type=1 size=72 config=0x2 config2=0x3} id=[4 5]"},
	{65, "EVENT_TYPE", 0, row{1, w.Chars("cycles", 8)}, &r.EventType{Config: 1, Name: bs("cycles")}, `event_id=1 name="cycles"`},
	{66, "TRACING_DATA", 0, row{u32(8), u32(0), "12345678"}, &r.TracingData{Data: bs("12345678")}, "data=3132333435363738"},
	{66, "TRACING_DATA", 0, row{u32(5), w.Chars("12345", 64), ""}, &r.TracingData{Inline: true, Data: bs("12345")}, "inline=true data=3132333435"},
	{66, "TRACING_DATA", 0, row{u32(1), w.Chars("1", 64), ""}, &r.TracingData{Inline: true, Data: bs("1")}, "inline=true data=31"},
	{67, "BUILD_ID", 1 << 15, row{u32(-1), w.Chars("ab", 20), w.U8(2), w.Zeros(3), w.Chars("/lib", 12)},
		&r.BuildID{Misc: r.MiscBuildIDSize, PID: -1, BuildID: bs("ab"), Filename: bs("/lib")}, `misc=32768 pid=-1 build_id=6162 filename="/lib"`},
	{68, "FINISHED_ROUND", 0, nil, &r.FinishedRound{}, ""},
	{69, "ID_INDEX", 0, row{1, 2, 3, 4, -1}, &r.IDIndex{Entries: []r.IDIndexEntry{{ID: 2, Idx: 3, CPU: 4, TID: -1}}}, "entries=[{id=2 idx=3 cpu=4 tid=-1}]"},
	{69, "ID_INDEX", 0, row{1, 2, 3, 4, 5, 6, 7}, &r.IDIndex{Entries: []r.IDIndexEntry{{2, 3, 4, 5}}, Guests: []r.IDIndexGuest{{MachinePID: 6, VCPU: 7}}},
		"entries=[{id=2 idx=3 cpu=4 tid=5}] guests=[{machine_pid=6 vcpu=7}]"},
	{70, "AUXTRACE_INFO", 0, row{u32(4), u32(0), 1, 2}, &r.AuxtraceInfo{AuxtraceType: r.AuxtraceArmSPE, Priv: []uint64{1, 2}}, "auxtrace_type=4 priv=[0x1 0x2]"},
	{71, "AUXTRACE", 0, row{8, 1, 2, u32(3), u32(-1), u32(4), u32(0), "12345678"},
		&r.Auxtrace{AuxOffset: 1, Reference: 2, Idx: 3, TID: -1, CPU: 4, Data: bs("12345678")}, "aux_offset=1 reference=2 idx=3 tid=-1 cpu=4 data=3132333435363738"},
	{72, "AUXTRACE_ERROR", 0, row{u32(1), u32(2), u32(3), u32(4), u32(5), u32(0), 6, w.Chars("m", 8)},
		&r.AuxtraceError{ErrorType: 1, Code: 2, CPU: 3, PID: 4, TID: 5, IP: 6, Msg: bs("m")}, `error_type=1 code=2 cpu=3 pid=4 tid=5 fmt=0 ip=0x6 msg="m"`},
	{72, "AUXTRACE_ERROR", 0, row{w.Zeros(20), u32(1), 6, 7, w.Chars("m", 8)},
		&r.AuxtraceError{Fmt: 1, IP: 6, Time: 7, Msg: bs("m")}, `error_type=0 code=0 cpu=0 pid=0 tid=0 fmt=1 ip=0x6 time=7 msg="m"`},
	{72, "AUXTRACE_ERROR", 0, row{w.Zeros(20), u32(2), 6, 7, w.Chars("m", 64), u32(8), u32(9)},
		&r.AuxtraceError{Fmt: 2, IP: 6, Time: 7, Msg: bs("m"), MachinePID: 8, VCPU: 9},
		`error_type=0 code=0 cpu=0 pid=0 tid=0 fmt=2 ip=0x6 time=7 msg="m" machine_pid=8 vcpu=9`},
	{73, "THREAD_MAP", 0, row{1, -1, w.Chars("sh", 16)}, &r.ThreadMap{Entries: []r.ThreadMapEntry{{PID: -1, Comm: bs("sh")}}}, `entries=[{pid=-1 comm="sh"}]`},
	{74, "CPU_MAP", 0, row{u16(0), u16(1), u16(-1), u16(0)}, &r.CPUMap{CPUs: r.CPUSet{List: []uint16{0xffff}}}, "map_type=0 cpu=[65535]"},
	{74, "CPU_MAP", 0, row{u16(1), u16(1), u16(4), u32(5), w.Zeros(6)}, &r.CPUMap{CPUs: r.CPUSet{Kind: r.CPUMask, Mask32: []uint32{5}}}, "map_type=1 mask32=[5]"},
	{74, "CPU_MAP", 0, row{u16(1), u16(1), u16(8), u32(0), 5, w.Zeros(6)}, &r.CPUMap{CPUs: r.CPUSet{Kind: r.CPUMask, Mask64: []uint64{5}}}, "map_type=1 mask64=[0x5]"},
	{74, "CPU_MAP", 0, row{u16(2), w.U8(1), w.U8(0), u16(2), u16(3)}, &r.CPUMap{CPUs: r.CPUSet{Kind: r.CPURange, AnyCPU: 1, First: 2, Last: 3}},
		"map_type=2 any_cpu=1 start_cpu=2 end_cpu=3"},
	{75, "STAT_CONFIG", 0, row{1, 2, 3}, &r.StatConfig{Entries: []r.StatConfigEntry{{Tag: 2, Val: 3}}}, "data=[{tag=2 val=3}]"},
	{76, "STAT", 0, row{1, u32(2), u32(3), 4, 5, 6}, &r.Stat{ID: 1, CPU: 2, Thread: 3, Val: 4, Enabled: 5, Running: 6}, "id=1 cpu=2 thread=3 val=4 ena=5 run=6"},
	{77, "STAT_ROUND", 0, row{1, 2}, &r.StatRound{Kind: 1, Time: 2}, "kind=1 time=2"},
	{78, "EVENT_UPDATE", 0, row{0, 7, w.Chars("ms", 8)}, &r.EventUpdate{ID: 7, Unit: bs("ms")}, `kind=0 id=7 unit="ms"`},
	{78, "EVENT_UPDATE", 0, row{1, 7, uint64(0x3fe0 << 48)}, &r.EventUpdate{Kind: r.UpdateScale, ID: 7, Scale: 0.5}, "kind=1 id=7 scale=0.5"},
	{78, "EVENT_UPDATE", 0, row{2, 7, w.Chars("n", 8)}, &r.EventUpdate{Kind: r.UpdateName, ID: 7, Name: bs("n")}, `kind=2 id=7 name="n"`},
	{78, "EVENT_UPDATE", 0, row{3, 7, u16(0), u16(2), u16(4), u16(5)}, &r.EventUpdate{Kind: r.UpdateCPUs, ID: 7, CPUs: r.CPUSet{List: []uint16{4, 5}}},
		"kind=3 id=7 map_type=0 cpu=[4 5]"},
	{79, "TIME_CONV", 0, row{1, 2, 3}, &r.TimeConv{TimeShift: 1, TimeMult: 2, TimeZero: 3, Short: true}, "time_shift=1 time_mult=2 time_zero=3 short=true"},
	{79, "TIME_CONV", 0, row{1, 2, 3, 4, 5, w.U8(6), w.U8(7), w.Zeros(6)},
		&r.TimeConv{TimeShift: 1, TimeMult: 2, TimeZero: 3, TimeCycles: 4, TimeMask: 5, CapUserTimeZero: 6, CapUserTimeShort: 7},
		"time_shift=1 time_mult=2 time_zero=3 time_cycles=4 time_mask=0x5 cap_user_time_zero=6 cap_user_time_short=7"},
	{80, "FEATURE", 0, row{3, "abcd"}, &r.Feature{FeatID: 3, Data: bs("abcd")}, "feat_id=3 data=61626364"},
	{81, "COMPRESSED", 0, row{"abc"}, &r.Compressed{Data: bs("abc")}, "data=616263"},
	{82, "FINISHED_INIT", 0, nil, &r.FinishedInit{}, ""},
	{83, "COMPRESSED2", 0, row{3, w.Chars("abc", 8)}, &r.Compressed2{Data: bs("abc")}, "data=616263"},
	{84, "BPF_METADATA", 0, row{w.Chars("p", 512), 1, w.Chars("k", 64), w.Chars("v", 256)},
		&r.BPFMetadata{ProgName: bs("p"), Entries: []r.BPFMetadataEntry{{Key: bs("k"), Value: bs("v")}}}, `prog_name="p" entries=[{key="k" value="v"}]`},
	{85, "SCHEDSTAT_CPU", 0, row{1, u32(2), u16(17), u16(0), u32(3), u32(4), u32(5), u32(6), u32(7), u32(8), 9, 10, 11},
		&r.SchedstatCPU{Timestamp: 1, CPU: 2, Version: 17, YldCount: 3, ArrayExp: 4, SchedCount: 5, SchedGoidle: 6, TTWUCount: 7, TTWULocal: 8, RqCPUTime: 9, RunDelay: 10, Pcount: 11},
		"timestamp=1 cpu=2 version=17 yld_count=3 array_exp=4 sched_count=5 sched_goidle=6 ttwu_count=7 ttwu_local=8 rq_cpu_time=9 run_delay=10 pcount=11"},
	{86, "SCHEDSTAT_DOMAIN", 0, row{1, u32(2), u16(16), u16(3), row(repeat[any](u32(4), 36)), w.Zeros(40)},
		&r.SchedstatDomain{Timestamp: 1, CPU: 2, Version: 16, Domain: 3, Counters: repeat[uint32](4, 36)},
		"timestamp=1 cpu=2 version=16 domain=3 counters=[4" + strings.Repeat(" 4", 35) + "]"},
	{86, "SCHEDSTAT_DOMAIN", 0, row{1, u32(2), u16(17), u16(3), row(repeat[any](u32(4), 45)), w.Zeros(4)},
		&r.SchedstatDomain{Timestamp: 1, CPU: 2, Version: 17, Domain: 3, Counters: repeat[uint32](4, 45)},
		"timestamp=1 cpu=2 version=17 domain=3 counters=[4" + strings.Repeat(" 4", 44) + "]"},

	{32769, "SIMPLEPERF_KERNEL_SYMBOL", 0, row{u32(2), w.Chars("ab", 8)}, &r.SimpleperfKernelSymbol{Kallsyms: bs("ab")}, "kallsyms=6162"},
	{32770, "SIMPLEPERF_DSO", 0, row{1, 2, 3, w.Chars("d", 8)}, &r.SimpleperfDSO{Kind: 1, ID: 2, MinVaddr: 3, Name: bs("d")}, `dso_type=1 dso_id=2 min_vaddr=0x3 dso_name="d"`},
	{32771, "SIMPLEPERF_SYMBOL", 0, row{1, 2, 3, w.Chars("s", 8)}, &r.SimpleperfSymbol{Addr: 1, Len: 2, DSOID: 3, Name: bs("s")}, `addr=0x1 len=2 dso_id=3 name="s"`},
	{32772, "SIMPLEPERF_SPLIT", 0, row{"abc"}, &r.SimpleperfSplit{Data: bs("abc")}, "data=616263"},
	{32773, "SIMPLEPERF_SPLIT_END", 0, nil, &r.SimpleperfSplitEnd{}, ""},
	{32774, "SIMPLEPERF_EVENT_ID", 0, row{1, 2, 3}, &r.SimpleperfEventID{Entries: []r.SimpleperfEventIDEntry{{Event: 2, ID: 3}}}, "data=[{attr_id=2 event_id=3}]"},
	{32775, "SIMPLEPERF_CALLCHAIN", 0, row{u32(1), u32(2), 3, 4, 2, 5, 6, 7, 8},
		&r.SimpleperfCallchain{PID: 1, TID: 2, Kind: 3, Time: 4, IPs: []uint64{5, 6}, SPs: []uint64{7, 8}}, "pid=1 tid=2 chain_type=3 time=4 ips=[0x5 0x6] sps=[0x7 0x8]"},
	{32776, "SIMPLEPERF_UNWINDING_RESULT", 0, row{1, 2, 3, 4, 5, 6},
		&r.SimpleperfUnwindingResult{Time: 1, UsedTime: 2, ErrorCode: 3, ErrorAddr: 4, StackStart: 5, StackEnd: 6, Short: true},
		"time=1 used_time=2 error_code=3 error_addr=0x4 stack_start=0x5 stack_end=0x6 short=true"},
	{32776, "SIMPLEPERF_UNWINDING_RESULT", 0, row{w.Zeros(48), 2, 5, 7, 8, 8, w.Chars("ab", 8), 2, 1, 3, 4},
		&r.SimpleperfUnwindingResult{ABI: 2, RegMask: 5, Regs: []uint64{7, 8}, Stack: r.Stack{Data: bs("ab"), Size: 8}, IPs: []uint64{3}, SPs: []uint64{4}},
		"time=0 used_time=0 error_code=0 error_addr=0x0 stack_start=0x0 stack_end=0x0 abi=2 reg_mask=0x5 regs=[0x7 0x8] stack_user={size=8 data=6162} ips=[0x3] sps=[0x4]"},
	{32777, "SIMPLEPERF_TRACING_DATA", 0, row{u32(2), w.Chars("ab", 64)}, &r.SimpleperfTracingData{Data: bs("ab")}, "data=6162"},
	{32778, "SIMPLEPERF_DEBUG", 0, row{1, w.Chars("m", 8)}, &r.SimpleperfDebug{Time: 1, Message: bs("m")}, `time=1 message="m"`},
}

func schemaOf(order header.ByteOrder, events ...header.Event) *r.Schema {
	return r.NewSchema(order, events)
}

func split(t testing.TB, s *r.Schema, b []byte) *r.Record {
	t.Helper()
	rec, rest, err := s.Split(b)
	if err != nil || len(rest) != 0 {
		t.Fatalf("Split leaves %d of %d bytes, %v", len(rest), len(b), err)
	}
	return &rec
}

// decodesTo checks the value of a record, and the laws.
func decodesTo(t *testing.T, s *r.Schema, b []byte, want r.Body) *r.Record {
	t.Helper()
	rec := split(t, s, b)
	got, err := new(r.Decoder).Decode(rec)
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
		t.Fatal(err, diff)
	}
	checkLaws(t, rec, true)
	return rec
}

// encodes is decodesTo for canonical bytes.
func encodes(t *testing.T, s *r.Schema, b []byte, want r.Body) *r.Record {
	t.Helper()
	if got, err := s.Append([]byte("odd"), want); err != nil || !bytes.Equal(got[3:], b) {
		t.Errorf("Append gives %x, %v; want %x", got[3:], err, b)
	}
	return decodesTo(t, s, b, want)
}

func TestEveryRecordMatchesItsLayout(t *testing.T) {
	for _, c := range canonical {
		w.EachOrder(t, c.name, func(t *testing.T, order header.ByteOrder) {
			s, text := schemaOf(order, plain), c.text
			rec := encodes(t, s, c.record(order), c.want)
			if c.typ < 23 && c.typ != 9 {
				text += trailerText
			}
			if got := string(s.AppendText(nil, c.want)); got != strings.TrimSpace(c.name+" "+text) {
				t.Errorf("text is %s, want %s", got, text)
			}
			if err := w.SameFields(s.AppendJSON(nil, c.want), "type", c.name, text); err != nil {
				t.Error(err)
			}
			if typ, ok := r.ParseType("perf_record_" + c.name); typ != r.Type(c.typ) || !ok {
				t.Errorf("ParseType = %d, %t", typ, ok)
			}
			for n := range len(rec.Bytes) - 8 {
				if cut, _, err := s.Split(w.Record(order, c.typ, c.misc, rec.Bytes[8:8+n])); err == nil {
					checkLaws(t, &cut, false)
				}
			}
		})
	}
}

// odd has records that differ from the canonical form of the same value.
var odd = []struct {
	name       string
	typ        u32
	misc       u16
	bytes, was row
}{
	{"stale text after NUL", 3, 0, row{0, "a.gz\x00.ko", trailer}, row{0, w.Chars("a.gz", 8), trailer}},
	{"not UTF-8", 3, 0, row{0, w.Chars("\xff", 16), trailer}, row{0, w.Chars("\xff", 8), trailer}},
	{"junk after KSYMBOL trailer", 17, 0, row{1, 0, w.Chars("f", 8), trailer, 7}, row{1, 0, w.Chars("f", 8), trailer}},
	{"junk after BPF_EVENT trailer", 18, 0, row{1, 2, trailer, 7, 7}, row{1, 2, trailer}},
	{"junk after TEXT_POKE trailer", 20, 0, row{1, u16(1), u16(0), "abcd", trailer, 7}, row{1, u16(1), u16(0), w.Chars("a", 4), trailer}},
	{"reserved half of cpu", 14, 0, row{0, 1, 94, 2, u32(3), u32(7), 94}, row{0, 1, 94, 2, u32(3), u32(0), 94}},
	{"IDENTIFIER outranks ID in a trailer", 14, 0, row{0, 1, 7, 2, 0, 94}, row{0, 1, 94, 2, 0, 94}},
	{"IDENTIFIER outranks ID in a sample", 9, 0, row{94, 0, 1, 7, 2, 0}, row{94, 0, 1, 94, 2, 0}},
	{"uninitialized misc and attr size 0", 64, 0x1234, row{w.Zeros(64), 5}, row{u32(0), u32(64), w.Zeros(56), 5}},
	{"event type without NUL", 65, 0, row{4, "branches"}, row{4, w.Chars("branches", 16)}},
	{"tracing data of 12 bytes", 66, 0, row{u32(0)}, row{0}},
	{"build id length without its flag", 67, 0, row{u32(-1), id20, "\x02bad", w.Chars("/a", 64)}, row{u32(-1), id20, u32(0), w.Chars("/a", 4)}},
	{"unaligned cpu map", 74, 0, row{u16(1), u16(1), u16(4), u32(5), u16(0)}, row{u16(1), u16(1), u16(4), u32(5), w.Zeros(6)}},
	{"spare bytes in an update", 78, 0, row{1, 2, 3, 7, 7}, row{1, 2, 3}},
	{"scale that is not a number", 78, 9, row{1, 2, -1}, row{1, 2, -1}},
	{"misc that is not half of the size", 32773, 10, nil, nil},
	{"kallsyms as release 1 padded it", 32769, 0, row{u32(2), w.Chars("ab", 4)}, row{u32(2), w.Chars("ab", 8)}},
}

func TestSlackIsKeptByPatchAndDroppedByAppend(t *testing.T) {
	for _, c := range odd {
		w.EachOrder(t, c.name, func(t *testing.T, order header.ByteOrder) {
			s := schemaOf(order, plain)
			rec := split(t, s, w.Record(order, c.typ, c.misc, c.bytes))
			checkLaws(t, rec, true)
			body, _ := new(r.Decoder).Decode(rec)
			got, err := s.Append(nil, body)
			if want := w.Record(order, c.typ, 0, c.was); err != nil || !bytes.Equal(got, want) {
				t.Errorf("got %x, %v; want %x", got, err, want)
			}
		})
	}
}

func TestDecodingAllocatesNothing(t *testing.T) {
	for _, order := range w.Orders {
		all := []*r.Record{split(t, schemaOf(order, everything), w.Record(order, 9, 0, everythingBytes))}
		for _, c := range canonical {
			if c.typ != 64 { // an attr comes once per event
				all = append(all, split(t, schemaOf(order, plain, plain), c.record(order)))
			}
		}
		var d r.Decoder
		for _, rec := range all {
			if n := testing.AllocsPerRun(10, func() {
				rec.Time()
				if _, err := d.Decode(rec); err != nil {
					t.Fatal(err)
				}
			}); n != 0 {
				t.Errorf("%v, %v-endian: %v allocations", rec.Type(), order, n)
			}
		}
	}
}
