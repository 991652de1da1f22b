package session_test

import (
	"encoding/binary"
	"fmt"
	"testing"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/arch"
	"github.com/goperfdata/go-perfdata/records/spe"
)

func userPart(time uint64, tid int32, cookie uint64, ips ...uint64) *records.CallchainDeferred {
	return &records.CallchainDeferred{Cookie: cookie, IPs: ips, SampleID: records.SampleID{PID: tid, TID: tid, Time: time}}
}

func waiting(time uint64, tid int32, cookie uint64) *records.Sample {
	return sample(time, tid, tid, kernelText, inKernel, kernelText, toCome, cookie)
}

func TestDeferredChains(t *testing.T) {
	const k = " ffffffff81000000"
	for name, c := range map[string]struct {
		all  bodies
		want []string
	}{
		"a shared cookie":    {bodies{waiting(1, 7, 5), waiting(2, 7, 5), userPart(3, 7, 5, 0xa, 0xb)}, []string{":7" + k + " a b", ":7" + k + " a b"}},
		"stored first":       {bodies{userPart(3, 7, 5, 0xa), waiting(1, 7, 5)}, []string{":7" + k + " a"}},
		"earlier in time":    {bodies{userPart(1, 7, 5, 0xa), waiting(2, 7, 5), userPart(3, 7, 6, 0xb)}, []string{":7" + k + " a"}},
		"another's cookie":   {bodies{waiting(1, 7, 5), userPart(2, 8, 5, 0xa), userPart(3, 7, 6, 0xb)}, []string{":7" + k}},
		"never answered":     {bodies{waiting(1, 7, 5), sample(2, 8, 8, 0xc, toCome, 6)}, []string{":7" + k, ":8 c"}},
		"exit with cookie 0": {bodies{waiting(1, 7, 0), &records.Exit{PID: 7, TID: 7, SampleID: at(2)}}, []string{":7" + k}},
		"time order holds": {
			bodies{waiting(1, 7, 5), waiting(2, 8, 6), userPart(3, 8, 6, 0xb), sample(4, 8, 8, 0xc), comm(5, 8, 8, "late"), userPart(6, 8, 7, 0xd), userPart(7, 7, 5, 0xa)},
			[]string{":7" + k + " a", ":8" + k + " b", ":8 c"},
		},
		"an exec in between": {
			bodies{waiting(1, 7, 5), comm(2, 7, 7, "new"), mmap(3, 7, 0x1000, 0x1000, 0, "/new"), userPart(4, 7, 5, 0x1001)},
			[]string{"new" + k + " /new+1"},
		},
	} {
		t.Run(name, func(t *testing.T) { expect(t, start(t, clock(header.SampleCallchain), nil, c.all), where, c.want...) })
	}
}

func TestAnUnknownMarkerCostsNoFrame(t *testing.T) {
	all := bodies{mmap(1, 7, 0x1000, 0x1000, 0, "/a"), sample(2, 7, 7, 0x1001, inUser, 0x1001, 0x1002, 1<<64-1, 0x1003)}
	expect(t, start(t, clock(header.SampleCallchain), nil, all), where, ":7 /a+1 /a+2 1003")
}

func TestStacksOf8000Frames(t *testing.T) {
	chain := []uint64{inUser}
	for i := range uint64(8000) {
		chain = append(chain, 0x1000+i)
	}
	expect(t, start(t, clock(header.SampleCallchain), nil, bodies{
		mmap(1, 7, 0x1000, 0x8000, 0, "/a"), sample(2, 7, 7, 0x1000, chain...), waiting(3, 7, 5), userPart(4, 7, 5, chain[1:]...),
	}), func(s *session.Sample) string {
		stack := s.AppendStack(nil)
		last := stack[len(stack)-1]
		return fmt.Sprint(len(stack), last.Map.FileOffset(last.Address), stack[0].Return, last.Return)
	}, "8000 7999 false true", "8001 7999 false true")
}

func TestPointerSignaturesAreRemoved(t *testing.T) {
	const mask = 0x007f000000000000
	inSample := clock(header.SampleCallchain | header.SampleArch1)
	inSample.Events[0].PointerAuth = true
	simpleperf := clock(header.SampleCallchain, &features.SimpleperfMetaInfo{Entries: []features.MetaInfoEntry{{Key: "arm64_pac_mask", Value: "0x7f000000000000"}}})
	const stripped = ":7 ffff800000000010 aaaa00001000"
	for name, c := range map[string]struct {
		meta perfdata.Meta
		mask uint64
		want string
	}{
		"no mask": {clock(header.SampleCallchain), 0, ":7 ff93800000000010 25aaaa00001000"},
		"mask":    {clock(header.SampleCallchain), mask, stripped},
		"width":   {clock(header.SampleCallchain), arch.PointerAuthMask(48), stripped},
		"sample":  {inSample, 0, stripped}, "simpleperf": {simpleperf, 0, stripped},
	} {
		s := sample(1, 7, 7, 0x1000, inKernel, 0xff93800000000010, inUser, 0x0025aaaa00001000)
		s.PointerAuth = records.PointerAuth{EnabledKeys: 1, InsnMask: mask}
		t.Run(name, func(t *testing.T) {
			expect(t, start(t, c.meta, &session.Options{PointerAuthMask: c.mask}, bodies{s}), where, c.want)
		})
	}
}

func TestOffCPUSamplesAreUnwrapped(t *testing.T) {
	meta := clock(header.SampleRaw)
	meta.Events[0].Name, meta.Events[0].Attr.Config = "offcpu-time", 10
	s := sample(2, 1, 1, kernelText)
	for _, word := range []uint64{9<<32 | 7, 5000, 3, inUser, 0x1001, 0x1002, 44} {
		s.Raw = binary.LittleEndian.AppendUint64(s.Raw, word)
	}
	s.Raw = append(s.Raw, 0, 0, 0, 0)
	expect(t, start(t, meta, nil, bodies{mmap(1, 7, 0x1000, 0x1000, 0, "/a"), s}), func(s *session.Sample) string {
		return fmt.Sprintf("%d/%d %d %d %s", s.PID, s.TID, s.Period, s.Record.Cgroup, where(s))
	}, "7/9 5000 44 :9 /a+1 /a+2")
}

func TestLeaksOfA32BitKernelGoByItsMaps(t *testing.T) {
	meta := clock(0, &features.Arch{Name: "armv7l"})
	meta.Events[0].Attr.Flags |= header.FlagExcludeKernel
	expect(t, start(t, meta, nil, bodies{
		mmap(1, -1, 0, 1<<64-1, 0x80008000, "[kernel.kallsyms]_stext"), mmap(2, -1, 0x7f000000, 0x1000, 0, "/m.ko"),
		sample(3, 7, 7, 0x7effffff), sample(4, 7, 7, 0x7f000000),
	}), func(s *session.Sample) string { return fmt.Sprint(s.Leak == arch.LeakIP) }, "false", "true")
}

func TestRealLeaks(t *testing.T) {
	for name, want := range map[string][2]int{"header_features_aligned-6.12": {2, 9}, "header_feautres_group_desc-6.8": {2, 21}} {
		var got [2]int
		for s := session.New(open(t, testenv.Public(t, "quipper/perf.data.piped."+name)), nil); s.Next(); got[1]++ {
			if s.Sample().Leak != 0 {
				got[0]++
			}
		}
		if got != want {
			t.Errorf("%s: leaks and samples %v, want %v", name, got, want)
		}
	}
}

func TestNextDoesNotAllocate(t *testing.T) {
	const n = 3000
	var plain, groups, deferred bodies
	var trace []spe.Record
	for i := uint64(1); i <= n; i++ {
		plain = append(plain, sample(i, 7, 7+int32(i%2), 0x1000, inUser, 0x1000))
		groups = append(groups, reading(i, 7, 1, i, i))
		deferred = append(deferred, waiting(2*i, 7, i), userPart(2*i+1, 7, i, 0x1000))
		trace = append(trace, op(i, 7))
	}
	for name, s := range map[string]*session.Session{
		"plain": start(t, clock(header.SampleCallchain), nil, plain), "group": start(t, group(0, header.ReadID), nil, groups),
		"deferred": start(t, clock(header.SampleCallchain), nil, deferred), "SPE": start(t, speMeta(basic), nil, bodies{speInfo(1), piece(0, -1, trace...)}),
	} {
		if allocs := testing.AllocsPerRun(2, func() {
			for range n / 4 {
				if !s.Next() {
					t.Fatal(name, "ended early", s.Err())
				}
			}
		}); allocs > 5 {
			t.Errorf("%s: %v allocations in %d samples", name, allocs, n/4)
		}
	}
}
