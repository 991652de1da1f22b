package session_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

func listed(path string, id byte) features.BuildIDEntry {
	return features.BuildIDEntry{Misc: records.ModeUser, PID: -1, Filename: path, BuildID: []byte{id}}
}

func TestFilesAtOnePathShareNoBuildID(t *testing.T) {
	first := mmap(1, 7, 0x1000, 0x1000, 0, "/app")
	first.Ino = 70
	second := mmap(2, 8, 0x1000, 0x1000, 0, "/app")
	second.Ino = 80
	ids := &features.BuildID{Entries: []features.BuildIDEntry{listed("/app", 1), listed("/app", 2)}}

	s := start(t, clock(0, ids), nil, bodies{first, second, sample(3, 7, 7, 0x1000), sample(4, 8, 8, 0x1000)})
	expect(t, s, func(s *session.Sample) string {
		obj := s.IP().Map.Object
		return fmt.Sprintf("%d %d %q %t", obj.PID, obj.Inode, obj.BuildID, obj.SharedPath)
	}, `7 70 "" true`, `8 80 "" true`)
}

func TestVDSOHasNoOffsetAndOneBuildForEachWordSize(t *testing.T) {
	const high, low = 0x7fff00000000, 0xf7700000
	ids := &features.BuildID{Entries: []features.BuildIDEntry{listed("[vdso]", 0x64), listed("[vdso32]", 0x32)}}
	s := start(t, clock(0, ids, &features.Arch{Name: "x86_64"}), nil, bodies{
		mmap(1, 7, high, 0x2000, high, "[vdso]"), mmap(2, 8, low, 0x2000, 0, "[vdso]"),
		sample(3, 7, 7, high+0x10), sample(4, 8, 8, low+0x20),
	})
	expect(t, s, func(s *session.Sample) string {
		return where(s) + " " + s.IP().Map.Object.BuildID[:2]
	}, ":7 [vdso]+10 64", ":8 [vdso]+20 32")
}

func TestMapsAtAddressZeroDoNotHideTheKernel(t *testing.T) {
	name := func(s *session.Sample) string { return s.IP().ObjectName() }
	expect(t, start(t, clock(0), nil, bodies{
		mmap(1, -1, 0, 0, 0, "[kernel.kallsyms]_text"), mmap(2, -1, 0, math.MaxUint64, 0, "/lib/ext4.ko"),
		sample(3, 7, 7, kernelText),
	}), name, "[kernel.kallsyms]")

	for _, bpfTime := range []uint64{1, 3} {
		expect(t, start(t, clock(0), nil, bodies{
			mmap(bpfTime, -1, 0, math.MaxUint64, 0, "[bpf]"), mmap(2, -1, kernelText, 0x1000, 0, "[kernel.kallsyms]"),
			sample(4, 7, 7, kernelText), sample(5, 7, 7, kernelText+0x1000),
		}), name, "[kernel.kallsyms]", "[bpf]")
	}
}

func TestCodeInHugePagesBelongsToItsFileOnlyIfNothingElseFits(t *testing.T) {
	const huge = 2 << 20
	program := mmap(1, 7, huge, 4*huge, 0, "/app")
	library := mmap(2, 7, 8*huge, 4*huge, 0, "/lib.so")
	anon := func(addr, size uint64) *records.Mmap2 { return mmap(3, 7, addr, size, 0, "//anon") }

	for want, all := range map[string]bodies{
		":7 /app+200010":             {program, anon(2*huge, huge), sample(9, 7, 7, 2*huge+0x10)},
		":7 /tmp/perf-7.map+400010":  {program, anon(2*huge, 0x1000), sample(9, 7, 7, 2*huge+0x10)},
		":7 /tmp/perf-7.map+1200010": {program, library, anon(9*huge, huge), sample(9, 7, 7, 9*huge+0x10)},
		":7 /old+1010":               {anon(huge, huge), mmap(4, 7, 2*huge, 0x1000, huge+0x1000, "/old"), sample(9, 7, 7, huge+0x10)},
		":7 /tmp/perf-7.map+200010":  {anon(huge, huge), mmap(4, 7, 2*huge, 0x1000, 0x1000, "/old"), sample(9, 7, 7, huge+0x10)},
	} {
		expect(t, start(t, clock(0), nil, all), where, want)
	}
}

func TestCallAtTheEndOfAMapIsInThatMap(t *testing.T) {
	expect(t, start(t, clock(header.SampleCallchain), nil, bodies{
		mmap(1, 7, 0x1000, 0x1000, 0, "/a"), mmap(2, 7, 0x2000, 0x1000, 0, "/b"),
		sample(3, 7, 7, 0x2000, inUser, 0x2000, 0x2000),
	}), where, ":7 /b+0 /a+1000")
}
