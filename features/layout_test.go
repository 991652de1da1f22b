package features_test

import (
	"bytes"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	f "github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	w "github.com/goperfdata/go-perfdata/internal/testkit/wiretest"
)

type (
	row = w.L
	u32 = w.U32
	str = w.Str
)

const id20 = "0123456789abcdefghij"

func attr(size u32) row { return row{u32(1), size, 2, w.Zeros(48)} }

var (
	siblings = row{u32(1), str("0-1"), u32(2), str("0"), str("1")}
	places   = row{u32(3), u32(4), u32(5), u32(-1)}
)

// canonical has each feature as perf lays it out on a machine with two CPUs, one of them online.
var canonical = []struct {
	id    f.ID
	name  string
	bytes row
	want  f.Feature
	text  string
}{
	{1, "TRACING_DATA", row{"abc"}, &f.TracingData{Data: []byte("abc")}, "data=616263"},
	{2, "BUILD_ID", row{
		u32(0), w.U16(1), w.U16(100), u32(-1), id20, u32(0), w.Chars("/a", 64),
		u32(0), w.U16(0x8002), w.U16(100), u32(7), w.Chars("id", 20), w.U8(2), w.Zeros(3), w.Chars("/b", 64),
	}, &f.BuildID{Entries: []f.BuildIDEntry{
		{Misc: 1, PID: -1, BuildID: []byte(id20), Filename: "/a"}, {Misc: 0x8002, PID: 7, BuildID: []byte("id"), Filename: "/b"},
	}}, `entries=[{misc=1 pid=-1 build_id=303132333435363738396162636465666768696a filename="/a"} {misc=32770 pid=7 build_id=6964 filename="/b"}]`},
	{2, "BUILD_ID", row{u32(0), w.U16(1), w.U16(96), id20, u32(0), w.Chars("[kernel.kallsyms]", 64)},
		&f.BuildID{NoPID: true, Entries: []f.BuildIDEntry{{Misc: 1, PID: -1, BuildID: []byte(id20), Filename: "[kernel.kallsyms]"}}},
		`no_pid=true entries=[{misc=1 build_id=303132333435363738396162636465666768696a filename="[kernel.kallsyms]"}]`},
	{3, "HOSTNAME", row{str("box")}, &f.Hostname{Name: "box"}, `hostname="box"`},
	{4, "OSRELEASE", row{str("6.1")}, &f.OSRelease{Release: "6.1"}, `os_release="6.1"`},
	{5, "VERSION", row{str("")}, &f.Version{}, `version=""`},
	{6, "ARCH", row{str("s390x")}, &f.Arch{Name: "s390x"}, `arch="s390x"`},
	{7, "NRCPUS", row{u32(2), u32(1)}, &f.NrCPUs{Available: 2, Online: 1}, "nr_cpus_avail=2 nr_cpus_online=1"},
	{8, "CPUDESC", row{str("z\x1b")}, &f.CPUDesc{Desc: "z\x1b"}, `cpu_desc="z\u001b"`},
	{9, "CPUID", row{str("a,b")}, &f.CPUID{CPUID: "a,b"}, `cpuid="a,b"`},
	{10, "TOTAL_MEM", row{9}, &f.TotalMem{KiB: 9}, "total_mem=9"},
	{11, "CMDLINE", row{u32(2), str("perf"), str("-g")}, &f.Cmdline{Args: []string{"perf", "-g"}}, `cmdline=["perf" "-g"]`},
	{12, "EVENT_DESC", row{u32(1), u32(64), attr(64), u32(2), str("faults"), 5, 6},
		&f.EventDesc{Events: []f.EventDescEntry{{Attr: header.Attr{Type: 1, Size: 64, Config: 2}, Name: "faults", IDs: []uint64{5, 6}}}},
		`events=[{attr={type=1 size=64 config=0x2} name="faults" ids=[5 6]}]`},
	{13, "CPU_TOPOLOGY", siblings, &f.CPUTopology{CoreSiblings: []string{"0-1"}, ThreadSiblings: []string{"0", "1"}},
		`sibling_cores=["0-1"] sibling_threads=["0" "1"]`},
	{13, "CPU_TOPOLOGY", row{u32(0), u32(0), places}, &f.CPUTopology{CPUs: []f.CPUPlace{{3, 4}, {5, -1}}},
		"sibling_cores=[] sibling_threads=[] cpus=[{core_id=3 socket_id=4} {core_id=5 socket_id=-1}]"},
	{13, "CPU_TOPOLOGY", row{u32(0), u32(0), places, u32(1), str("0-1"), u32(6), u32(7)},
		&f.CPUTopology{CPUs: []f.CPUPlace{{3, 4}, {5, -1}}, DieSiblings: []string{"0-1"}, DieIDs: []uint32{6, 7}},
		`sibling_cores=[] sibling_threads=[] cpus=[{core_id=3 socket_id=4} {core_id=5 socket_id=-1}] sibling_dies=["0-1"] die_ids=[6 7]`},
	{14, "NUMA_TOPOLOGY", row{u32(1), u32(2), 3, 4, str("0")}, &f.NUMATopology{Nodes: []f.NUMANode{{Node: 2, TotalKiB: 3, FreeKiB: 4, CPUs: "0"}}},
		`nodes=[{node=2 mem_total=3 mem_free=4 cpus="0"}]`},
	{15, "BRANCH_STACK", nil, &f.BranchStack{}, ""},
	{16, "PMU_MAPPINGS", row{u32(1), u32(4), str("cpu")}, &f.PMUMappings{PMUs: []f.PMUMapping{{Type: 4, Name: "cpu"}}}, `pmus=[{type=4 name="cpu"}]`},
	{17, "GROUP_DESC", row{u32(1), str("g"), u32(2), u32(3)}, &f.GroupDesc{Groups: []f.Group{{Name: "g", Leader: 2, Members: 3}}},
		`groups=[{name="g" leader_idx=2 nr_members=3}]`},
	{18, "AUXTRACE", row{1, 200, 48}, &f.Auxtrace{Entries: []f.AuxtraceEntry{{FileOffset: 200, Size: 48}}}, "entries=[{file_offset=200 sz=48}]"},
	{18, "AUXTRACE", row{200, 48}, &f.Auxtrace{Uncounted: true, Entries: []f.AuxtraceEntry{{FileOffset: 200, Size: 48}}},
		"uncounted=true entries=[{file_offset=200 sz=48}]"},
	{19, "STAT", nil, &f.Stat{}, ""},
	{20, "CACHE", row{u32(1), u32(1), u32(2), u32(64), u32(16), u32(8), str("Data"), str("8K"), str("0")},
		&f.Cache{Version: 1, Levels: []f.CacheLevel{{Level: 2, LineSize: 64, Sets: 16, Ways: 8, Type: "Data", Size: "8K", CPUs: "0"}}},
		`version=1 caches=[{level=2 line_size=64 sets=16 ways=8 type="Data" size="8K" map="0"}]`},
	{21, "SAMPLE_TIME", row{1, 2}, &f.SampleTime{First: 1, Last: 2}, "first_sample_time=1 last_sample_time=2"},
	{22, "MEM_TOPOLOGY", row{1, 4096, 2, 3, 64, 64, 7, 4, 65, 65, 8, 1},
		&f.MemTopology{Version: 1, BlockBytes: 4096, Nodes: []f.MemNode{{Node: 3, Bits: 64, Bitmap: []uint64{7}}, {Node: 4, Bits: 65, Bitmap: []uint64{8, 1}}}},
		"version=1 block_size=4096 nodes=[{node=3 bits=64 bitmap=[0x7]} {node=4 bits=65 bitmap=[0x8 0x1]}]"},
	{23, "CLOCKID", row{1}, &f.ClockID{ResolutionNS: 1}, "clockid_res_ns=1"},
	{24, "DIR_FORMAT", row{1}, &f.DirFormat{Version: 1}, "version=1"},
	{25, "BPF_PROG_INFO", row{u32(1), u32(2), u32(1), 5, "ab", "c"},
		&f.BPFProgInfo{Programs: []f.BPFProgram{{Arrays: 5, Info: []byte("ab"), Data: []byte("c")}}}, "programs=[{arrays=0x5 info=6162 data=63}]"},
	{26, "BPF_BTF", row{u32(1), u32(9), u32(2), "ab"}, &f.BPFBTF{Objects: []f.BTF{{ID: 9, Data: []byte("ab")}}}, "btfs=[{id=9 data=6162}]"},
	{27, "COMPRESSED", row{u32(0), u32(1), u32(2), u32(3), u32(4096)}, &f.Compressed{Type: 1, Level: 2, Ratio: 3, MmapLen: 4096},
		"comp_ver=0 comp_type=1 comp_level=2 comp_ratio=3 comp_mmap_len=4096"},
	{28, "CPU_PMU_CAPS", row{u32(1), str("k"), str("v")}, &f.CPUPMUCaps{Caps: []f.Capability{{Name: "k", Value: "v"}}}, `caps=[{name="k" value="v"}]`},
	{29, "CLOCK_DATA", row{u32(1), u32(2), 3, 4}, &f.ClockData{Version: 1, ClockID: 2, WallNS: 3, ClockNS: 4},
		"version=1 clockid=2 wall_clock_ns=3 clockid_time_ns=4"},
	{30, "HYBRID_TOPOLOGY", row{u32(1), str("atom"), str("1")}, &f.HybridTopology{Nodes: []f.HybridNode{{PMU: "atom", CPUs: "1"}}},
		`nodes=[{pmu_name="atom" cpus="1"}]`},
	{31, "PMU_CAPS", row{u32(1), u32(1), str("k"), str("v"), str("pt")},
		&f.PMUCaps{PMUs: []f.PMUCapabilities{{Caps: []f.Capability{{Name: "k", Value: "v"}}, Name: "pt"}}}, `pmus=[{caps=[{name="k" value="v"}] pmu_name="pt"}]`},
	{32, "CPU_DOMAIN_INFO", row{u32(17), u32(2), u32(3), u32(1), u32(4), str("MC"), str("f"), str("0-3")},
		&f.CPUDomainInfo{SchedstatVersion: 17, MaxDomains: 2, CPUs: []f.CPUDomains{{CPU: 3, Domains: []f.SchedDomain{{Domain: 4, Name: "MC", CPUMask: "f", CPUList: "0-3"}}}}},
		`schedstat_version=17 max_sched_domains=2 cpus=[{cpu=3 domains=[{domain=4 dname="MC" cpumask="f" cpulist="0-3"}]}]`},
	{32, "CPU_DOMAIN_INFO", row{u32(16), u32(2), u32(3), u32(1), u32(4), str("f"), str("0-3")},
		&f.CPUDomainInfo{SchedstatVersion: 16, MaxDomains: 2, CPUs: []f.CPUDomains{{CPU: 3, Domains: []f.SchedDomain{{Domain: 4, CPUMask: "f", CPUList: "0-3"}}}}},
		`schedstat_version=16 max_sched_domains=2 cpus=[{cpu=3 domains=[{domain=4 cpumask="f" cpulist="0-3"}]}]`},
	{33, "E_MACHINE", row{u32(62), u32(1)}, &f.EMachine{Machine: 62, Flags: 1}, "e_machine=62 e_flags=1"},
	{34, "CLN_SIZE", row{u32(64)}, &f.ClnSize{Bytes: 64}, "cln_size=64"},
	{128, "SIMPLEPERF_FILE", row{
		u32(40), "a\x00", u32(2), 16, u32(1), 32, u32(4), "f\x00", 64,
		u32(30), "b\x00", u32(3), 0, u32(0), u32(1), 9,
		u32(18), "c\x00", u32(1), 0, u32(0),
	}, &f.SimpleperfFile{Files: []f.EmbeddedFile{
		{Path: "a", Kind: f.FileELF, MinVaddr: 16, Symbols: []f.EmbeddedSymbol{{Vaddr: 32, Len: 4, Name: "f"}}, Offset: 64, HasOffset: true},
		{Path: "b", Kind: f.FileDEX, DEXOffsets: []uint64{9}}, {Path: "c", Kind: f.FileModule},
	}}, `files=[{path="a" kind=2 min_vaddr=0x10 symbols=[{vaddr=0x20 len=4 name="f"}] has_offset=true offset=0x40} ` +
		`{path="b" kind=3 min_vaddr=0x0 symbols=[] dex_offsets=[9]} {path="c" kind=1 min_vaddr=0x0 symbols=[]}]`},
	{129, "SIMPLEPERF_META_INFO", row{"k\x00v\x00e\x00\x00"}, &f.SimpleperfMetaInfo{Entries: []f.MetaInfoEntry{{Key: "k", Value: "v"}, {Key: "e"}}},
		`entries=[{key="k" value="v"} {key="e" value=""}]`},
	{132, "SIMPLEPERF_FILE2", row{u32(3), "\x0a\x01a"}, &f.SimpleperfFile2{Messages: [][]byte{[]byte("\x0a\x01a")}}, "files=[{protobuf=0a0161}]"},
	{200, "UNKNOWN_200", row{"ab"}, &f.Unknown{FeatureID: 200, Data: []byte("ab")}, "data=6162"},
}

func setOf(order header.ByteOrder, id f.ID, parts ...any) f.Set {
	var s f.Set
	s.PutSection(f.Section{ID: 7, ByteOrder: order, Data: w.Bytes(order, u32(2), u32(1))})
	s.PutSection(f.Section{ID: id, ByteOrder: order, Data: w.Bytes(order, parts...)})
	return s
}

func stored(s f.Set, id f.ID) []byte {
	sec, _ := s.Section(id)
	return sec.Data
}

func TestEveryFeatureMatchesItsLayout(t *testing.T) {
	for _, c := range canonical {
		w.EachOrder(t, c.name, func(t *testing.T, order header.ByteOrder) {
			s, data := setOf(order, c.id, c.bytes), w.Bytes(order, c.bytes)
			got, err := s.Decode(c.id)
			if diff := cmp.Diff(c.want, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
				t.Fatal(err, diff)
			}
			if text := f.AppendText(nil, got); !bytes.Equal(text, bytes.TrimSpace([]byte(c.name+" "+c.text))) {
				t.Errorf("text is %s, want %s", text, c.text)
			}
			if err := w.SameFields(f.AppendJSON(nil, got), "feature", c.name, c.text); err != nil {
				t.Error(err)
			}
			if id, ok := f.ParseID("header_" + c.name); id != c.id || !ok {
				t.Errorf("ParseID = %d, %t", id, ok)
			}
			checkLaws(t, s, c.id)
			if err := s.Put(c.want); err != nil || !bytes.Equal(stored(s, c.id), data) {
				t.Errorf("Put gives %x, %v; want %x", stored(s, c.id), err, data)
			}
			err = s.Reencode(c.id, 1-order)
			if !c.id.Known() {
				if err != nil || !bytes.Equal(stored(s, c.id), data) {
					t.Errorf("an unknown feature changed in the other order: %x, %v", stored(s, c.id), err)
				}
			} else if want := w.Bytes(1-order, c.bytes); err != nil || !bytes.Equal(stored(s, c.id), want) {
				t.Errorf("swapped is %x, %v; want %x", stored(s, c.id), err, want)
			}
			for n := range data {
				checkLaws(t, setOf(order, c.id, data[:n]), c.id)
			}
		})
	}
}

// odd has sections that differ from the canonical form of the same value.
var odd = []struct {
	name       string
	id         f.ID
	bytes, was row
}{
	{"empty string section", 8, nil, row{str("")}},
	{"string not rounded to 64", 3, row{u32(4), "box\x00"}, row{str("box")}},
	{"string without NUL", 3, row{u32(3), "box"}, row{str("box")}},
	{"stale bytes after NUL", 3, row{u32(64), w.Chars("box\x00old", 64)}, row{str("box")}},
	{"not UTF-8", 3, row{u32(2), "\xff\x00"}, row{str("\xff")}},
	{"pipe padding is no topology revision", 13, row{siblings, u32(0)}, siblings},
	{"pipe padding after revision 2", 13, row{siblings, places, u32(0)}, row{siblings, places}},
	{"build id length without its flag", 2, row{u32(67), w.U16(2), w.U16(44), u32(-1), id20, "\x02bad", "/a\x00stale"},
		row{u32(0), w.U16(2), w.U16(100), u32(-1), id20, u32(0), w.Chars("/a", 64)}},
	{"attr size 0", 12, row{u32(1), u32(64), attr(0), u32(0), str("e")}, row{u32(1), u32(64), attr(64), u32(0), str("e")}},
	{"attr smaller than its slot", 12, row{u32(1), u32(72), attr(64), 9, u32(0), str("e")}, row{u32(1), u32(64), attr(64), u32(0), str("e")}},
	{"attr larger than its slot", 12, row{u32(1), u32(64), attr(72), u32(0), str("e")}, row{u32(1), u32(64), attr(64), u32(0), str("e")}},
	{"attr size without events", 12, row{u32(0), u32(128)}, row{u32(0), u32(0)}},
	{"memory node sizes disagree", 22, row{1, 1, 1, 0, 9, 1, 1}, row{1, 1, 1, 0, 1, 1, 1}},
}

func TestSlackIsKeptByPatchAndDroppedByReencode(t *testing.T) {
	for _, c := range odd {
		w.EachOrder(t, c.name, func(t *testing.T, order header.ByteOrder) {
			s := setOf(order, c.id, c.bytes)
			checkLaws(t, s, c.id)
			if err, want := s.Reencode(c.id, order), w.Bytes(order, c.was); err != nil || !bytes.Equal(stored(s, c.id), want) {
				t.Errorf("got %x, %v; want %x", stored(s, c.id), err, want)
			}
		})
	}
}
