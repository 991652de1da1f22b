package session_test

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

func exit(time uint64, pid, tid int32) *records.Exit {
	return &records.Exit{PID: pid, TID: tid, PPID: 1, PTID: 1, Time: time, SampleID: at(time)}
}

func fork(time uint64, pid, parent int32) *records.Fork {
	return &records.Fork{PID: pid, TID: pid, PPID: parent, PTID: parent, Time: time, SampleID: at(time)}
}

func TestAnExitedThreadStaysUntilItsIDIsReused(t *testing.T) {
	life := bodies{comm(1, 7, 7, "cc1"), mmap(2, 7, 0x1000, 0x1000, 0, "/cc1"), comm(3, 6, 6, "make"), exit(4, 7, 7)}
	for _, c := range []struct {
		name  string
		later bodies
		want  string
	}{
		{"not reused", bodies{sample(9, 7, 7, 0x1001)}, "cc1 /cc1+1"},
		{"exit reported twice", bodies{exit(5, 7, 7), sample(9, 7, 7, 0x1001)}, "cc1 /cc1+1"},
		{"by a fork", bodies{fork(5, 7, 6), sample(9, 7, 7, 0x1001)}, "make 1001"},
		{"by a task whose fork was not recorded", bodies{comm(5, 7, 7, "ld"), sample(9, 7, 7, 0x1001)}, "ld 1001"},
		{"in another process", bodies{sample(9, 6, 7, 0x1001)}, ":7 1001"},
	} {
		t.Run(c.name, func(t *testing.T) {
			expect(t, start(t, clock(0), nil, append(life[:len(life):len(life)], c.later...)), where, c.want)
		})
	}

	t.Run("as in perf report", func(t *testing.T) {
		path := store(t, marshal(t, clock(0), nil, append(life, sample(9, 7, 7, 0x1001))))
		report := testenv.Output(t, testenv.Perf(t, "7.3", "report", "-i", path, "--stdio", "-q", "--sort", "comm,dso"))
		if got := strings.Join(strings.Fields(report), " "); got != "100.00% cc1 cc1" {
			t.Errorf("perf report printed %q", got)
		}
	})
}

// shortLives returns the records of n processes that start and exit, with pids from 100.
func shortLives(n int) bodies {
	var all bodies
	for i := range int32(n) {
		all = append(all, comm(10, 100+i, 100+i, "short"), exit(10, 100+i, 100+i))
	}
	return all
}

func TestOnlyRecentlyExitedThreadsStay(t *testing.T) {
	const stay = 4096 // docs/limits.md
	all := append(shortLives(stay+1), sample(11, 100, 100, 1), sample(12, 101, 101, 1))
	expect(t, start(t, clock(0), nil, all), where, ":100 1", "short 1")
}

// offCPUMeta has the events of perf record --off-cpu.
func offCPUMeta() perfdata.Meta {
	meta := clock(0)
	attr := meta.Events[0].Attr
	attr.Config = 10
	attr.SampleType |= header.SampleRaw
	meta.Events = append(meta.Events, header.Event{Name: "offcpu-time", IDs: []uint64{2}, Attr: attr})
	return meta
}

// summedOffCPU returns a sample as perf appends it to a recording, with its dummy time.
func summedOffCPU(pid int32, nanoseconds uint64, chain ...uint64) *records.Sample {
	raw := binary.LittleEndian.AppendUint32(nil, uint32(pid))
	raw = binary.LittleEndian.AppendUint32(raw, uint32(pid))
	raw = binary.LittleEndian.AppendUint64(raw, nanoseconds)
	raw = binary.LittleEndian.AppendUint64(raw, uint64(len(chain)))
	for _, pc := range chain {
		raw = binary.LittleEndian.AppendUint64(raw, pc)
	}
	raw = append(raw, make([]byte, 8+4)...) // the cgroup and padding
	return &records.Sample{Misc: records.ModeUser, Event: 1, Time: 0xffffffff00000000, Raw: raw}
}

func TestOffCPUSamplesAtTheEndHaveNamesAndNoTime(t *testing.T) {
	all := bodies{comm(1, 7, 7, "app"), mmap(2, 7, 0x1000, 0x1000, 0, "/app"), exit(3, 7, 7)}
	all = append(all, shortLives(5000)...)
	all = append(all, summedOffCPU(7, 2e9, inUser, 0x1001, 0x1022))

	expect(t, start(t, offCPUMeta(), nil, all), func(s *session.Sample) string {
		return fmt.Sprintf("%d/%d at %d for %d: %s", s.PID, s.TID, s.Time, s.Period, where(s))
	}, "7/7 at 0 for 2000000000: app /app+1 /app+22")
}

func TestClosingInsideTheRecordCallbackIsNoError(t *testing.T) {
	for _, closeAt := range []records.Type{records.TypeComm, records.TypeSample} {
		var s *session.Session
		opts := &session.Options{Record: func(rec *records.Record) {
			if rec.Type() == closeAt {
				s.Close()
			}
		}}
		s = start(t, clock(0), opts, bodies{comm(1, 7, 7, "a"), sample(2, 7, 7, 1), sample(3, 7, 7, 1)})
		expect(t, s, where)
	}
}

func TestThreadIsWhatTheRecordsSoFarSay(t *testing.T) {
	s := start(t, clock(0), nil, bodies{comm(1, 7, 9, "old"), sample(2, 7, 9, 1), comm(3, 7, 9, "new"), sample(4, 7, 9, 1)})
	expect(t, s, func(*session.Sample) string {
		thread, _ := s.Thread(9)
		_, other := s.Thread(8)
		return fmt.Sprintf("%d %s %v", thread.PID, thread.Comm, other)
	}, "7 old false", "7 new false")
}
