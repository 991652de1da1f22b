package session_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/spe"
	"github.com/goperfdata/go-perfdata/writer"
)

const speType = 8

func speMeta(fields header.SampleType) perfdata.Meta {
	meta := clock(0, &features.Arch{Name: "aarch64"}, &features.NrCPUs{Available: 2, Online: 2}, &features.CPUID{CPUID: "0x00000000410fd0c0"})
	e := &meta.Events[0]
	e.Name, e.Attr.Type, e.Attr.SampleType = "arm_spe_0//", speType, fields
	e.Attr.Flags |= header.FlagContextSwitch
	return meta
}

func speInfo(version int) records.Body {
	cpus := []spe.CPU{{CPU: 0, MIDR: 0x410fd0c0, PMUType: speType}, {CPU: 1, MIDR: 0x410fd0c0, PMUType: speType}}
	return (&spe.Info{Version: version, PMUType: speType, PerCPUMmaps: true, CPUs: cpus}).Record()
}

// op has a context packet unless tid is 0.
func op(ticks uint64, tid uint32) spe.Record {
	return spe.Record{
		Timestamp: ticks, PC: 0x1000 + ticks, Context: tid, HasContext: tid != 0, TotalLatency: uint16(ticks + 3),
		Op: spe.Op{Class: spe.ClassLoadStore}, Events: spe.Retired | spe.L1DAccess, DataAddr: 0x9000 + ticks,
	}
}

func piece(cpu, tid int32, ops ...spe.Record) *records.Auxtrace {
	p := &records.Auxtrace{Idx: uint32(max(cpu, 0)), CPU: cpu, TID: tid}
	for _, r := range ops {
		p.Data = r.Append(p.Data)
	}
	p.Data = append(p.Data, make([]byte, -len(p.Data)&7)...)
	return p
}

func switchTo(time uint64, cpu, pid, tid int32) records.Body {
	return &records.SwitchCPUWide{Misc: records.MiscSwitchOut, NextPrevPID: pid, NextPrevTID: tid, SampleID: records.SampleID{Time: time, CPU: cpu}}
}

func task(s *session.Sample) string {
	return fmt.Sprintf("%d %d/%d [%d] %s", s.Time, s.PID, s.TID, s.CPU, where(s))
}

// Two nanoseconds to the tick, from 1000.
var ticks = &records.TimeConv{TimeShift: 1, TimeMult: 4, TimeZero: 1000, CapUserTimeZero: 1}

func TestSPEThreads(t *testing.T) {
	round := &records.FinishedRound{}
	whole := piece(0, -1, op(10, 7), op(20, 7))
	for _, c := range []struct {
		name   string
		fields header.SampleType
		all    bodies
		perf   bool // perf agrees
		want   []string
	}{
		{"a context has no pid until a record ties it", basic, bodies{
			piece(0, -1, op(10, 9), op(20, 0), op(30, 9)), comm(1050, 7, 9, "a"),
		}, true, []string{"1020 -1/9 [0] :9 100a", "1040 -1/9 [0] :9 1014", "1060 7/9 [0] a 101e"}},
		{"switches name the task of each CPU", basic, bodies{
			piece(0, -1, op(10, 0), op(30, 0)), piece(1, -1, op(20, 0), op(40, 0)), switchTo(1030, 0, 7, 9), switchTo(1050, 1, 5, 6),
		}, true, []string{"1020 -1/-1 [0] :-1 100a", "1040 -1/-1 [1] :-1 1014", "1060 7/9 [0] :9 101e", "1080 5/6 [1] :6 1028"}},
		{"a context outranks switches", basic, bodies{
			comm(1001, 7, 9, "a"), piece(0, -1, op(10, 9), op(30, 0)), switchTo(1030, 0, 5, 6),
		}, true, []string{"1020 7/9 [0] a 100a", "1060 7/9 [0] a 101e"}},
		{"a switch ties a context to its process", basic, bodies{
			piece(0, -1, op(10, 9), op(30, 9)), switchTo(1030, 0, 7, 9),
		}, false, []string{"1020 -1/9 [0] :9 100a", "1060 7/9 [0] :9 101e"}},
		{"trace that comes late sees the maps of its time", basic, bodies{
			mmap(1001, 7, 0x1000, 0x1000, 0, "/old"), round, mmap(1030, 7, 0x1000, 0x1000, 0, "/new"), round, comm(1100, 7, 7, "late"), round, round,
			piece(0, -1, op(10, 7), op(20, 7)),
		}, true, []string{"1020 7/7 [0] :7 /old+a", "1040 7/7 [0] :7 /new+14"}},
		{"a record across pieces", basic, bodies{
			&records.Auxtrace{TID: -1, Data: whole.Data[:48]}, piece(1, -1, op(15, 8)), &records.Auxtrace{TID: -1, AuxOffset: 48, Data: whole.Data[48:]},
		}, false, []string{"1020 -1/7 [0] :7 100a", "1030 -1/8 [1] :8 100f", "1040 -1/7 [0] :7 1014"}},
		{"per thread with times", basic, bodies{
			comm(1, 7, 9, "a"), piece(-1, 9, op(10, 0), op(20, 9)),
		}, false, []string{"1020 7/9 [-1] a 100a", "1040 7/9 [-1] a 1014"}},
		{"per thread without times", basic &^ header.SampleTime, bodies{
			comm(0, 7, 9, "a"), piece(-1, 9, op(0, 5)), mmap(0, 7, 0x1000, 0x1000, 0, "/a"), &records.Exit{PID: 7, TID: 9},
		}, false, []string{"0 7/9 [-1] a /a+0"}},
	} {
		for version := 1; version <= 2; version++ {
			t.Run(fmt.Sprint(c.name, " v", version), func(t *testing.T) {
				all := append(bodies{ticks, speInfo(version)}, c.all...)
				expect(t, start(t, speMeta(c.fields), nil, all), task, c.want...)
				if c.perf {
					t.Run("as in perf", func(t *testing.T) { compareSPE(t, store(t, marshal(t, speMeta(c.fields), nil, all))) })
				}
			})
		}
	}
}

// compareSPE asks perf for its memory samples, which have the data address, so every record must be a load or store.
func compareSPE(t *testing.T, path string) {
	out := testenv.Output(t, testenv.Perf(t, "7.3", "script", "-i", path, "--itrace=M", "--ns", "-F", "comm,pid,tid,cpu,time,addr,weight,ip"))
	var want []string
	for line := range strings.Lines(out) {
		want = append(want, strings.Join(strings.Fields(line), " "))
	}
	expect(t, session.New(open(t, path), nil), func(s *session.Sample) string {
		r := s.Record
		return fmt.Sprintf("%s %d/%d [%03d] %d.%09d: %x %d %x", s.Comm, s.PID, s.TID, s.CPU, s.Time/1e9, s.Time%1e9, r.Addr, r.Weight, r.IP)
	}, want...)
}

func TestSPEFileOfTheCorpusEqualsPerf(t *testing.T) { compareSPE(t, testenv.Own(t, "built-spe.data")) }

func TestSPEMergesWithSamplesInAFileAndAStream(t *testing.T) {
	all := bodies{ticks, speInfo(1), sample(1030, 7, 7, 0xa), piece(0, -1, op(10, 7), op(20, 7)), sample(1050, 7, 7, 0xb)}
	r, err := perfdata.NewReader(bytes.NewReader(marshal(t, speMeta(basic), &writer.Options{Pipe: true}, all)), perfdata.TimeOrder, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range []*session.Session{start(t, speMeta(basic), nil, all), session.FromReader(r, nil)} {
		expect(t, s, func(s *session.Sample) string { return fmt.Sprint(s.Time, s.SPE != nil) }, "1020 true", "1030 false", "1040 true", "1050 false")
	}
}

func TestDamagedSPEIsReportedAfterTheGoodRecords(t *testing.T) {
	for want, tail := range map[error][]byte{header.ErrCorrupt: {0xff, 0, 0, 0, 0, 0, 0, 0}, header.ErrTruncated: {0xb0, 1, 2, 3, 4, 5, 6, 7}} {
		p := piece(0, -1, op(10, 7))
		p.Data = append(p.Data, tail...)
		if s := start(t, speMeta(basic), nil, bodies{speInfo(1), p}); !s.Next() || s.Next() || !errors.Is(s.Err(), want) {
			t.Errorf("error %v, want one sample and %v", s.Err(), want)
		}
	}
}

func TestAuxStreamsHaveTheSizesThatPerfDumps(t *testing.T) {
	path := testenv.Public(t, "quipper/perf.data.intel_pt-4.14")
	want := map[string]int64{}
	dump := testenv.Output(t, testenv.Perf(t, "6.12", "report", "-f", "-D", "-i", path))
	for _, m := range regexp.MustCompile(`PERF_RECORD_AUXTRACE size: (\w+) .* idx: (\d+) +tid: (-?\d+) +cpu: (-?\d+)`).FindAllStringSubmatch(dump, -1) {
		size, _ := strconv.ParseInt(m[1], 0, 64)
		want[strings.Join(m[2:], " ")] += size
	}
	content := map[uint32]*bytes.Buffer{}
	streams, err := session.AuxStreams(open(t, path), func(s session.AuxStream) io.Writer {
		content[s.Idx] = new(bytes.Buffer)
		return content[s.Idx]
	})
	if err != nil || len(streams) != len(want) || len(want) == 0 {
		t.Fatalf("streams %v, %v; want %v", streams, err, want)
	}
	syncPacket := bytes.Repeat([]byte{0x02, 0x82}, 8)
	for _, s := range streams {
		if b := content[s.Idx].Bytes(); want[fmt.Sprint(s.Idx, s.TID, s.CPU)] != s.Bytes || int64(len(b)) != s.Bytes || !bytes.Contains(b, syncPacket) {
			t.Errorf("stream %+v with %d bytes; want %v", s, len(b), want)
		}
	}
}
