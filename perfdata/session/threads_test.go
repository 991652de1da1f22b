package session_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

func withMisc(s *records.Sample, misc records.Misc) *records.Sample {
	s.Misc = misc
	return s
}

func TestThreadsAndMaps(t *testing.T) {
	for _, c := range []struct {
		name string
		all  bodies
		want []string
	}{
		{"a newer map splits an older", bodies{
			comm(1, 7, 7, "a"), mmap(2, 7, 0x1000, 0x4000, 0x10000, "/old"), sample(3, 7, 7, 0x2000), mmap(4, 7, 0x2000, 0x1000, 0, "/new"),
			sample(5, 7, 7, 0x1fff), sample(6, 7, 7, 0x2000), sample(7, 7, 7, 0x3000), sample(8, 7, 7, 0x5000),
		}, []string{"a /old+11000", "a /old+10fff", "a /new+0", "a /old+12000", "a 5000"}},
		{"a process copies maps and a thread shares them", bodies{
			comm(1, 7, 7, "a"), mmap(2, 7, 0x1000, 0x1000, 0, "/first"),
			&records.Fork{PID: 8, TID: 8, PPID: 7, PTID: 7, SampleID: at(3)}, &records.Fork{PID: 7, TID: 9, PPID: 7, PTID: 7, SampleID: at(4)},
			mmap(5, 7, 0x1000, 0x1000, 0, "/second"), comm(6, 7, 9, "worker"),
			sample(7, 7, 7, 0x1001), sample(8, 8, 8, 0x1002), sample(9, 7, 9, 0x1003),
		}, []string{"a /second+1", "a /first+2", "worker /second+3"}},
		{"exec keeps old maps", bodies{
			comm(1, 7, 7, "a"), mmap(2, 7, 0x1000, 0x1000, 0, "/a"),
			&records.Comm{Misc: records.MiscCommExec, PID: 7, TID: 7, Comm: []byte("b"), SampleID: at(3)}, sample(4, 7, 7, 0x1001),
		}, []string{"b /a+1"}},
		{"a thread outlives its leader", bodies{
			comm(1, 7, 7, "a"), mmap(2, 7, 0x1000, 0x1000, 0, "/a"), &records.Fork{PID: 7, TID: 9, PPID: 7, PTID: 7, SampleID: at(3)},
			&records.Exit{PID: 7, TID: 7, SampleID: at(4)}, sample(5, 7, 9, 0x1001),
		}, []string{"a /a+1"}},
		{"a reused pid starts afresh", bodies{
			comm(1, 7, 7, "a"), mmap(2, 7, 0x1000, 0x1000, 0, "/a"), comm(3, 6, 6, "sh"),
			&records.Fork{PID: 7, TID: 7, PPID: 6, PTID: 6, SampleID: at(4)}, sample(5, 7, 7, 0x1001),
		}, []string{"sh 1001"}},
		{"a synthesized fork copies no maps", bodies{
			comm(1, 7, 7, "a"), mmap(2, 7, 0x1000, 0x1000, 0, "/a"),
			&records.Fork{Misc: records.MiscForkExec, PID: 8, TID: 8, PPID: 7, PTID: 7, SampleID: at(3)}, sample(4, 8, 8, 0x1001),
		}, []string{"a 1001"}},
		{"generated code", bodies{mmap(1, 7, 0x1000, 0x1000, 0, "//anon"), sample(2, 7, 7, 0x1001)}, []string{":7 /tmp/perf-7.map+1001"}},
		{"an unknown or hypervisor mode has no map", bodies{
			mmap(1, 7, 0x1000, 0x1000, 0, "/a"), withMisc(sample(2, 7, 7, 0x1001), 0), withMisc(sample(3, 7, 7, 0x1001), records.ModeHypervisor),
		}, []string{":7 1001", ":7 1001"}},
		{"kernel, modules and BPF", bodies{
			mmap(1, -1, kernelText, 0x1000, kernelText, "[kernel.kallsyms]_text"),
			mmap(2, -1, kernelText+0x100000, 0x1000, 0, "/lib/modules/1/snd-pcm.ko.xz"),
			&records.Ksymbol{Addr: kernelText + 0x200000, Len: 0x100, KsymType: 1, Name: []byte("bpf_prog_1"), SampleID: at(3)},
			sample(4, 0, 0, kernelText+1), sample(5, 0, 0, kernelText+0x100002), sample(6, 0, 0, kernelText+0x200003),
			&records.Ksymbol{Addr: kernelText + 0x200000, Len: 0x100, KsymType: 1, Flags: 1, Name: []byte("bpf_prog_1"), SampleID: at(7)},
			sample(8, 0, 0, kernelText+0x200003),
		}, []string{"swapper [kernel.kallsyms]+ffffffff81000001", "swapper [snd_pcm]+2", "swapper bpf_prog_1+3", "swapper ffffffff81200003"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			expect(t, start(t, clock(0), nil, c.all), where, c.want...)
			t.Run("as in perf", func(t *testing.T) {
				path := store(t, marshal(t, clock(0), nil, c.all))
				perf, err := perfRows(t, "7.3", path, clock(0).Events)
				if err != nil {
					t.Fatal(err)
				}
				compare(t, ownRows(t, open(t, path), false), perf, withoutSymbols)
			})
		})
	}
}

func store(t *testing.T, b []byte) string {
	path := filepath.Join(t.TempDir(), "perf.data")
	if err := os.WriteFile(path, b, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestKernelKeepsItsRelocationAndYieldsToModules(t *testing.T) {
	s := start(t, clock(0), nil, bodies{
		mmap(1, -1, kernelText+0x9000, 0x1000, 0, "[early]"), mmap(2, -1, 0, 1<<64-1, kernelText+0x40, "[kernel.kallsyms]_stext"),
		sample(3, 0, 0, kernelText+0x9001), sample(4, 0, 0, kernelText+0xa000),
	})
	expect(t, s, where, "swapper [early]+1", "swapper [kernel.kallsyms]+ffffffff8100a000")
	if k := s.Kernel(); k.RefSymbol != "_stext" || k.RefAddress != kernelText+0x40 {
		t.Errorf("kernel %+v", k)
	}
}

func TestBuildIDsFromEverySource(t *testing.T) {
	id := func(b byte) []byte { return bytes.Repeat([]byte{b}, 20) }
	inline := mmap(2, 7, 0x2000, 0x1000, 0, "/header")
	inline.Misc, inline.BuildID = inline.Misc|records.MiscMmapBuildID, id(0xbb)
	meta := clock(0, &features.BuildID{Entries: []features.BuildIDEntry{
		{Misc: records.ModeUser, PID: -1, BuildID: id(0xaa), Filename: "/header"},
		{Misc: records.ModeUser, PID: -1, BuildID: id(0), Filename: "/none"},
		{Misc: records.ModeKernel, PID: -1, BuildID: id(0xdd), Filename: "/boot/vmlinux-1"},
		{Misc: records.ModeKernel, PID: -1, BuildID: id(0xee), Filename: "/lib/m.ko"},
	}})
	expect(t, start(t, meta, nil, bodies{
		mmap(1, 7, 0x1000, 0x1000, 0, "/header"), inline, mmap(0, 7, 0x3000, 0x1000, 0, "/record"), mmap(3, 7, 0x4000, 0x1000, 0, "/none"),
		mmap(3, -1, kernelText, 0x1000, kernelText, "[kernel.kallsyms]_text"), mmap(3, -1, kernelText+0x1000, 0x1000, 0, "/lib/m.ko"),
		&records.BuildID{Misc: records.ModeUser, PID: -1, BuildID: id(0xcc), Filename: []byte("/record")},
		sample(4, 7, 7, 0x1000), sample(5, 7, 7, 0x2000), sample(6, 7, 7, 0x3000), sample(7, 7, 7, 0x4000),
		sample(8, 7, 7, kernelText), sample(9, 7, 7, kernelText+0x1000),
	}), func(s *session.Sample) string {
		return fmt.Sprintf("%s %.4s", s.IP().Map.Object.Name, s.IP().Map.Object.BuildID)
	}, "/header aaaa", "/header bbbb", "/record cccc", "/none ", "[kernel.kallsyms] dddd", "/lib/m.ko eeee")
}
