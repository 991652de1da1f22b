package perfdata_test

import (
	"fmt"
	"math/bits"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// noSymbols saves perf most of its start-up time.
const noSymbols = "--kallsyms=" + os.DevNull

// squeeze removes all white space, which differs between versions of perf.
func squeeze(s string) string { return strings.Join(strings.Fields(s), "") }

// dump returns what perf's -D says about each record, by type and in file order.
func dump(t *testing.T, version, path string) map[string][]string {
	// The exit code says little: perf fails on the trace data and the trailing text of some files, after the records.
	out, _ := testenv.Perf(t, version, "script", "-f", noSymbols, "--dump-unsorted-raw-trace", "--no-itrace", "-F", "tid", "-i", path).Output()
	var names []string
	var texts [][]string
	for line := range strings.Lines(string(out)) {
		if _, rest, ok := strings.Cut(line, "]: PERF_RECORD_"); ok {
			names, texts = append(names, rest[:strings.IndexAny(rest+"\n", " (:,\n")]), append(texts, nil)
		}
		if len(texts) > 0 && !strings.HasPrefix(line, ".  ") {
			texts[len(texts)-1] = append(texts[len(texts)-1], line)
		}
	}
	byType := map[string][]string{}
	for i, name := range names {
		byType[name] = append(byType[name], strings.Join(texts[i], ""))
	}
	return byType
}

// phrases collects the pieces of text that perf's dump of one record must have, in order.
type phrases []string

func (p *phrases) add(format string, args ...any) { *p = append(*p, fmt.Sprintf(format, args...)) }

func (p *phrases) addIf(present bool, format string, args ...any) {
	if present {
		p.add(format, args...)
	}
}

func either[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

// hex is C's %#x.
func hex(v uint64) string { return either(v == 0, "0", fmt.Sprintf("%#x", v)) }

func pageSize(v uint64) string {
	if v == 0 {
		return "N/A"
	}
	unit := (bits.Len64(v) - 1) / 10
	return fmt.Sprintf("%d%c", v>>(10*unit), "BKMG"[unit])
}

func (p *phrases) chain(chain records.Callchain) {
	p.add("FP chain: nr:%d", len(chain))
	for i, pc := range chain {
		p.add("%d: %016x", i, pc)
	}
}

func (p *phrases) regs(kind string, mask uint64, regs records.Regs) {
	p.addIf(regs.ABI != 0, "%s regs: mask %#x ABI %s", kind, mask, either(regs.ABI == records.ABI32, "32-bit", "64-bit"))
	for _, v := range regs.Values {
		p.add("0x%016x", v)
	}
}

func (p *phrases) branches(a header.Attr, stack []records.Branch) {
	types := strings.Split(",COND,UNCOND,IND,CALL,IND_CALL,RET,SYSCALL,SYSRET,COND_CALL,COND_RET,ERET,IRQ,SERROR,NO_TX,", ",")
	specs := []string{"", "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH", "SPEC_CORRECT_PATH"}
	if a.BranchSampleType&header.BranchCallStack != 0 {
		return // perf merges these into the callchain
	}
	p.add("branch stack: nr:%d", len(stack))
	for i, b := range stack {
		p.add("%d: %016x -> %016x %d cycles %s%s%s%s %x %s %s", i, b.From, b.To, b.Cycles, either(b.Mispredicted, "M", ""), either(b.Predicted, "P", ""),
			either(b.Abort, "A", ""), either(b.InTx, "T", ""), b.Reserved, types[b.Type], specs[b.Spec])
	}
	for i, b := range stack {
		p.addIf(a.BranchSampleType&header.BranchCounters != 0, "%d: %016x", i, b.Counters)
	}
}

func (p *phrases) sample(a header.Attr, s *records.Sample) {
	has := func(bit header.SampleType) bool { return a.SampleType&bit != 0 }
	p.addIf(has(header.SampleTID), "(IP, %#x): %d/%d: %s period: %d addr: %s",
		uint16(s.Misc), s.PID, s.TID, hex(s.IP), either(has(header.SamplePeriod), s.Period, a.SamplePeriod), hex(s.Addr))
	if has(header.SampleCallchain) {
		p.chain(s.Callchain)
	}
	if has(header.SampleBranchStack) {
		p.branches(a, s.BranchStack)
	}
	p.regs("user", a.SampleRegsUser, s.RegsUser)
	p.regs("intr", a.SampleRegsIntr, s.RegsIntr)
	p.addIf(has(header.SampleStackUser), "ustack: size %d,", len(s.StackUser.Data))
	p.addIf(has(header.SampleWeight), "weight: %d", uint64(s.Weight))
	weight, latency, retire := s.Weight.Parts()
	p.addIf(has(header.SampleWeightStruct), "weight: %d,%#x,%#x", weight, latency, retire)
	p.addIf(has(header.SampleDataSrc), "data_src: %#x", uint64(s.DataSrc))
	p.addIf(has(header.SamplePhysAddr), "phys_addr: %#x", s.PhysAddr)
	p.addIf(has(header.SampleDataPageSize), "data page size: %s", pageSize(s.DataPageSize))
	p.addIf(has(header.SampleCodePageSize), "code page size: %s", pageSize(s.CodePageSize))
	p.addIf(has(header.SampleTransaction), "transaction: %x", uint64(s.Transaction))
	if !has(header.SampleRead) {
		return
	}
	p.addIf(a.ReadFormat&header.ReadTotalTimeEnabled != 0, "time enabled %016x", s.Read.TimeEnabled)
	p.addIf(a.ReadFormat&header.ReadTotalTimeRunning != 0, "time running %016x", s.Read.TimeRunning)
	p.addIf(a.ReadFormat&header.ReadGroup != 0, "group nr %d", len(s.Read.Values))
	for _, v := range s.Read.Values {
		p.add("id %016x, value %016x", v.ID, v.Value)
		p.addIf(a.ReadFormat&header.ReadLost != 0, "lost %d", v.Lost)
	}
}

func (p *phrases) body(a header.Attr, body records.Body) {
	switch b := body.(type) {
	case *records.Sample:
		p.sample(a, b)
	case *records.Mmap:
		p.add("%d/%d: [%s(%s) @ %s]: %s %s", b.PID, b.TID, hex(b.Addr), hex(b.Len), hex(b.Pgoff), either(b.Misc&records.MiscMmapData != 0, "r", "x"), b.Filename)
	case *records.Mmap2:
		p.add("%d/%d: [%s(%s) @ %s %s]: %s%s%s%s %s", b.PID, b.TID, hex(b.Addr), hex(b.Len), hex(b.Pgoff),
			either(b.Misc&records.MiscMmapBuildID != 0, fmt.Sprintf("<%x>", b.BuildID), fmt.Sprintf("%02x:%02x %d %d", b.Maj, b.Min, b.Ino, b.InoGeneration)),
			either(b.Prot&1 != 0, "r", "-"), either(b.Prot&2 != 0, "w", "-"), either(b.Prot&4 != 0, "x", "-"), either(b.Flags&1 != 0, "s", "p"), b.Filename)
	case *records.Comm:
		p.add("COMM%s: %s:%d/%d", either(b.Misc&records.MiscCommExec != 0, " exec", ""), b.Comm, b.PID, b.TID)
	case *records.Fork:
		p.add("(%d:%d):(%d:%d)", b.PID, b.TID, b.PPID, b.PTID)
	case *records.Exit:
		p.add("(%d:%d):(%d:%d)", b.PID, b.TID, b.PPID, b.PTID)
	case *records.Lost:
		p.add("id:%d: lost:%d", b.ID, b.Lost)
	case *records.LostSamples:
		p.add("lost samples :%d", b.Lost)
	case *records.Read:
		p.add("READ: %d %d", b.PID, b.TID)
		p.add("%d ... time enabled : %d ... time running : %d ... id : %d ... lost : %d",
			b.Counts.Values[0].Value, b.Counts.TimeEnabled, b.Counts.TimeRunning, b.Counts.Values[0].ID, b.Counts.Values[0].Lost)
	case *records.Switch:
		p.add("SWITCH %s", direction(b.Misc))
	case *records.SwitchCPUWide:
		p.add("%s %s pid/tid: %d/%d", direction(b.Misc), either(b.Misc&records.MiscSwitchOut != 0, "next", "prev"), b.NextPrevPID, b.NextPrevTID)
	case *records.Namespaces:
		p.add("%d/%d - nr_namespaces: %d", b.PID, b.TID, len(b.Links))
		for _, l := range b.Links {
			p.add(": %d/%s", l.Dev, hex(l.Inode))
		}
	case *records.Cgroup:
		p.add("cgroup: %d %s", b.ID, b.Path)
	case *records.Ksymbol:
		p.add("addr %x len %d type %d flags %#x name %s", b.Addr, b.Len, b.KsymType, b.Flags, b.Name)
	case *records.BPFEvent:
		p.add("type %d, flags %d, id %d", b.BPFType, b.Flags, b.ID)
	case *records.TextPoke:
		p.add("%x old len %d new len %d Old bytes: %x New bytes: %x", b.Addr, len(b.Old), len(b.New), b.Old, b.New)
	case *records.Aux:
		p.add("offset: %s size: %s flags: %s", hex(b.AuxOffset), hex(b.AuxSize), hex(b.Flags))
	case *records.ItraceStart:
		p.add("pid: %d tid: %d", b.PID, b.TID)
	case *records.AuxOutputHWID:
		p.add("hw_id: %s", hex(b.HWID))
	case *records.CallchainDeferred:
		p.add(": %s", hex(b.Cookie))
		p.chain(b.IPs)
	case *records.Auxtrace:
		p.add("size: %s offset: %s ref: %s idx: %d tid: %d cpu: %d", hex(uint64(len(b.Data))), hex(b.AuxOffset), hex(b.Reference), b.Idx, b.TID, b.CPU)
	case *records.AuxtraceInfo:
		p.add("type: %d", uint32(b.AuxtraceType))
	case *records.IDIndex:
		p.add("nr: %d", len(b.Entries))
		for _, e := range b.Entries {
			p.add("id: %d idx: %d cpu: %d tid: %d", e.ID, e.Idx, e.CPU, e.TID)
		}
	case *records.ThreadMap:
		p.add("nr: %d", len(b.Entries))
		for _, e := range b.Entries {
			p.add("%d", e.PID)
		}
	case *records.EventUpdate:
		p.add("id: %d", b.ID)
		p.addIf(b.Kind == records.UpdateUnit, "unit: %s", b.Unit)
		p.addIf(b.Kind == records.UpdateScale, "scale: %f", b.Scale)
		p.addIf(b.Kind == records.UpdateName, "name: %s", b.Name)
	}
}

func direction(m records.Misc) string {
	return either(m&records.MiscSwitchOut != 0, "OUT", "IN") + either(m&records.MiscSwitchPreempt != 0, " preempt", "")
}

func TestFieldsEqualPerfsDump(t *testing.T) {
	eachRecording(t, func(t *testing.T, want testenv.Recording) {
		if !want.Whole || must(os.Stat(want.Path)).IsDir() || want.Name == "built-big-endian-pipe.data" {
			t.Skip("perf refuses killed recordings, interleaves the files of a directory, and swaps pid and tid in a big-endian pipe")
		}
		var byType map[string][]string
		// 7.3 comes last because it prints CPU 0 for every sample of a file without NRCPUS.
		if !slices.ContainsFunc([]string{"6.12", "7.3"}, func(version string) bool {
			byType = dump(t, version, want.Path)
			return len(byType) > 0 && uint64(len(byType["SAMPLE"])) == want.Samples
		}) {
			if strings.Contains(want.Name, "/") || want.Name == "built-simd.data" || want.Name == "7.3-stat.data" {
				t.Skip("no perf reads all of it")
			}
			t.Fatal("no perf reads all of it")
		}
		f := open(t, want.Path)
		events := f.Meta().Events
		var d records.Decoder
		for r := f.Records(perfdata.FileOrder); r.Next(); {
			rec := r.Record()
			var p phrases
			cpu, hasCPU := rec.CPU()
			time, hasTime := rec.Time()
			p.addIf(hasTime, "%s %d 0", either(hasCPU, fmt.Sprint(uint32(cpu)), ""), time)
			event, _ := rec.Event()
			if p.body(events[event].Attr, must(d.Decode(rec))); len(p) == 0 {
				continue
			}
			name := rec.Type().String()
			if len(byType[name]) == 0 {
				t.Fatalf("%v: perf has no further %s", rec.Pos, name)
			}
			text, rest := byType[name][0], squeeze(byType[name][0])
			byType[name] = byType[name][1:]
			for _, phrase := range p {
				var found bool
				if _, rest, found = strings.Cut(rest, squeeze(phrase)); !found {
					t.Fatalf("%v: no %q in\n%.700s", rec.Pos, phrase, text)
				}
			}
		}
	})
}

// This covers what the dump leaves out: the event of a sample, its cgroup, its raw bytes, and the order.
func TestTimeOrderEqualsPerfScript(t *testing.T) {
	for _, name := range []string{
		"6.1-two-events.data", "6.1-zstd.data", "6.12-mixed.data", "6.12-overwrite.data", "6.12-threads.data", "6.12-lost.data",
		"6.12-tracepoint-pipe.data", "7.3-tracepoint.data", "7.3-threads-zstd.data", "7.3-zstd-pipe.data", "7.3-memory.data",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path, fields := testenv.Own(t, name), "pid,tid,time,event"
			fields += either(strings.Contains(name, "memory"), ",cgroup", "") + either(strings.Contains(name, "tracepoint"), ",trace", "")
			out := testenv.Output(t, testenv.Perf(t, "7.3", "script", "-f", noSymbols, "--ns", "-F", fields, "-i", path))
			// For a pipe, 7.3 prints callchains that were not asked for.
			lines := slices.DeleteFunc(strings.Split(out, "\n"), func(line string) bool { return line == "" || line[0] == '\t' })
			f := open(t, path)
			events, cgroups := f.Meta().Events, map[uint64]string{}
			var d records.Decoder
			for r := f.Records(perfdata.TimeOrder); r.Next(); {
				switch s := must(d.Decode(r.Record())).(type) {
				case *records.Cgroup:
					cgroups[s.ID] = string(s.Path)
				case *records.Sample:
					e := events[s.Event]
					want := fmt.Sprintf("%d/%d %d.%09d: %s: %s", s.PID, s.TID, s.Time/1e9, s.Time%1e9, e.Name, cgroups[s.Cgroup])
					if e.Name == "raw_syscalls:sys_exit" {
						want += fmt.Sprintf("NR %d = %d", int64(le.Uint64(s.Raw[8:])), int64(le.Uint64(s.Raw[16:])))
					}
					if len(lines) == 0 {
						t.Fatalf("perf ends before %q", want)
					}
					if rest, ok := strings.CutPrefix(squeeze(lines[0]), squeeze(want)); !ok || rest != "" && e.Attr.Type != header.TypeTracepoint {
						t.Fatalf("got %q, but perf goes on with %q", want, lines[0])
					}
					lines = lines[1:]
				}
			}
			if len(lines) > 0 {
				t.Errorf("perf has %d more samples", len(lines))
			}
		})
	}
}

func TestStatRecordsEqualPerfScript(t *testing.T) {
	path := testenv.Own(t, "6.12-stat.data")
	out := testenv.Output(t, testenv.Perf(t, "6.12", "script", "-f", noSymbols, "-i", path))
	var got []string
	f := open(t, path)
	var d records.Decoder
	for r := f.Records(perfdata.FileOrder); r.Next(); {
		if s, ok := must(d.Decode(r.Record())).(*records.Stat); ok {
			event, _ := f.Schema().EventByID(s.ID)
			got = append(got, fmt.Sprintf(`%d +%d +%d +\d+ %s`, s.Val, s.Enabled, s.Running, f.Meta().Events[event].Name))
		}
	}
	if len(got) != 2 || !regexp.MustCompile(strings.Join(got, `\n.* `)).MatchString(out) {
		t.Errorf("got %q, but perf prints\n%s", got, out)
	}
}
