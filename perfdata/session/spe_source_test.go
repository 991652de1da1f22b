package session_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/internal/private"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/spe"
)

const (
	neoverseN1 = 0x413fd0c1
	ampereOne  = 0xc00fac40
	hip12      = 0x480fd060
	otherCore  = 0x480fd010
)

// machineOf returns the header and the info of a machine with a CPU for each model.
func machineOf(t *testing.T, version int, midrs ...uint64) (perfdata.Meta, records.Body) {
	meta := speMeta(basic)
	count := uint32(len(midrs))
	for _, f := range []features.Feature{
		&features.CPUID{CPUID: fmt.Sprintf("0x%016x", midrs[0])},
		&features.NrCPUs{Available: count, Online: count},
	} {
		if err := meta.Features.Put(f); err != nil {
			t.Fatal(err)
		}
	}

	info := spe.Info{Version: version, PMUType: speType, PerCPUMmaps: true}
	for cpu, midr := range midrs {
		const snoopedEvent = 1 << 23
		filter := uint64(cpu%2) * snoopedEvent
		info.CPUs = append(info.CPUs, spe.CPU{CPU: uint64(cpu), MIDR: midr, PMUType: speType, EventFilter: filter})
	}
	return meta, info.Record()
}

func TestSPEDataSourceDependsOnTheCore(t *testing.T) {
	// The words are those that perf 7.3 gives for a load that hit the first cache by its events.
	for _, c := range []struct {
		name    string
		version int
		midrs   []uint64
		cpu     int32
		source  uint64
		want    string
	}{
		{"Neoverse", 2, []uint64{neoverseN1}, 0, 8, "l2 400100442"},
		{"Ampere", 2, []uint64{ampereOne}, 0, 8, "l1d 200100142"},
		{"Ampere's memory", 2, []uint64{ampereOne}, 0, 7, "dram 1a00101042"},
		{"HiSilicon", 2, []uint64{hip12}, 0, 8, "dram 1a00101042"},
		{"a core of unknown meanings", 2, []uint64{otherCore}, 0, 8, "8 200080142"},
		{"the CPU's own core", 2, []uint64{neoverseN1, ampereOne}, 1, 0, "peer-core 8400100442"},
		{"the header's core in version 1", 1, []uint64{ampereOne}, 0, 0, "peer-core 8400080442"},
		{"a thread among equal cores", 2, []uint64{ampereOne, ampereOne}, -1, 8, "l1d 200100142"},
		{"a thread among different cores", 2, []uint64{ampereOne, neoverseN1}, -1, 8, "8 200080142"},
	} {
		t.Run(c.name, func(t *testing.T) {
			meta, info := machineOf(t, c.version, c.midrs...)
			load := op(10, 7)
			load.Source = c.source
			load.HasSource = true

			s := start(t, meta, nil, bodies{ticks, info, piece(c.cpu, 7, load)})
			expect(t, s, func(sample *session.Sample) string {
				name := private.Of(s).SPESource()
				return fmt.Sprintf("%s %x", name, uint64(sample.Record.DataSrc))
			}, c.want)
		})
	}
}

func TestSPEDataSrcEqualsPerfOnEveryCore(t *testing.T) {
	midrs := []uint64{ampereOne, ampereOne, hip12, hip12, otherCore, otherCore, 0xc00fac30, 0x4e0f0100, neoverseN1}
	for part := uint64(0xd40); part <= 0xd90; part++ { // Arm's own, known to perf or not
		midrs = append(midrs, 0x410f0000|part<<4)
	}
	meta, info := machineOf(t, 2, midrs...)

	random := rand.New(rand.NewPCG(1, 2))
	all := bodies{ticks, info}
	now := uint64(10)
	for cpu := range midrs {
		count := 400
		if cpu > 8 {
			count = 20 // enough to tell which meanings the core has
		}

		var ops []spe.Record
		for range count {
			now++
			r := op(now, 7)
			r.Op.Subclass = uint8(random.Uint32())
			if random.IntN(8) == 0 {
				r.Op.Class = spe.ClassOther
			}
			r.Events = spe.Events(random.Uint32() & random.Uint32())
			r.Source = random.Uint64N(20)
			r.HasSource = random.IntN(8) != 0
			ops = append(ops, r)
		}
		all = append(all, piece(int32(cpu), -1, ops...))
	}

	path := store(t, marshal(t, meta, nil, all))
	out := testenv.Output(t, testenv.Perf(t, "7.3", "script", "-i", path, "--itrace=i1i", "-F", "ip,data_src"))
	want := strings.Split(strings.TrimSpace(out), "\n")

	s := session.New(open(t, path), nil)
	defer s.Close()
	for _, line := range want {
		if !s.Next() {
			t.Fatalf("no sample for %s: %v", line, s.Err())
		}
		sample, words := s.Sample(), strings.Fields(line)
		got := fmt.Sprintf("%x %x", uint64(sample.Record.DataSrc), sample.Record.IP)
		if got != words[0]+" "+words[len(words)-1] {
			t.Fatalf("core %x, %+v: got %s, perf has %s", midrs[sample.CPU], sample.SPE, got, line)
		}
	}
	if s.Next() || s.Err() != nil {
		t.Errorf("more samples than perf's %d, or %v", len(want), s.Err())
	}
}
