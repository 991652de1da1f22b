package arch_test

import (
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/arch"
)

// The numbers are those of each architecture's asm/perf_regs.h and calling convention.
func TestRegisters(t *testing.T) {
	type names = map[int]string
	for _, c := range []struct {
		machine string
		abi     records.ABI
		special [3]uint64 // pc, sp, fp
		names   names
	}{
		{"x86_64", records.ABI64, [3]uint64{8, 7, 6}, names{0: "ax", 9: "flags", 15: "gs", 16: "r8", 23: "r15", 24: "reg24", 32: "xmm0.lo", 63: "xmm15.hi"}},
		{"x86_64", records.ABI64 | records.ABISIMD, [3]uint64{8, 7, 6}, names{24: "r16", 39: "r31", 40: "ssp"}},
		{"i686", records.ABI32, [3]uint64{8, 7, 6}, names{5: "di"}},
		{"aarch64", records.ABI64, [3]uint64{32, 31, 29}, names{0: "x0", 30: "lr", 33: "reg33", 46: "vg"}},
		{"aarch64", records.ABI32, [3]uint64{32, 13, 11}, nil},
		{"armv7l", records.ABI32, [3]uint64{15, 13, 11}, names{10: "r10", 12: "ip", 14: "lr"}},
		{"riscv64", records.ABI64, [3]uint64{0, 2, 8}, names{1: "ra", 7: "t2", 10: "a0", 18: "s2", 27: "s11", 31: "t6"}},
		{"ppc64le", records.ABI64, [3]uint64{32, 1, 31}, names{34: "orig_r3", 36: "link", 44: "mmcra", 48: "mmcr3", 50: "sier3", 56: "pmc6", 58: "siar"}},
		{"s390x", records.ABI64, [3]uint64{33, 15, 11}, names{16: "fp0", 32: "mask"}},
		{"mips64", records.ABI64, [3]uint64{0, 29, 30}, names{31: "r31"}},
		{"loongarch64", records.ABI64, [3]uint64{0, 3, 22}, names{1: "r1"}},
		{"csky", records.ABI32, [3]uint64{2, 4, 14}, names{5: "orig_a0", 10: "regs0", 34: "exregs14", 37: "dcsr"}},
		{"parisc64", records.ABI64, [3]uint64{40, 30, 3}, names{32: "sr0", 43: "iasq1", 48: "ipsw"}},
	} {
		a, regs := arch.Parse(c.machine), &records.Regs{ABI: c.abi}
		for bit := range uint64(64) {
			regs.Values = append(regs.Values, bit)
		}
		for i, get := range []func(*records.Regs, uint64) (uint64, bool){a.PC, a.SP, a.FP} {
			if got, ok := get(regs, 1<<64-1); !ok || got != c.special[i] {
				t.Errorf("%s: special register %d is bit %d, %v; want %d", c.machine, i, got, ok, c.special[i])
			}
			if _, ok := get(regs, ^(1 << c.special[i])); ok {
				t.Errorf("%s: special register %d is found although the mask lacks it", c.machine, i)
			}
		}
		for bit, want := range c.names {
			if got := a.RegisterName(bit, c.abi); got != want {
				t.Errorf("%s: bit %d is %s, want %s", c.machine, bit, got, want)
			}
		}
	}
	if _, ok := arch.Parse("vax").PC(&records.Regs{ABI: records.ABI64, Values: []uint64{1}}, 1); ok {
		t.Error("an unknown architecture has a pc")
	}
}

func TestKernelAddresses(t *testing.T) {
	type addresses = map[uint64]bool
	for machines, want := range map[string]addresses{
		"x86_64":                             {0xffffffff81000000: true, 0x7fffffffffff: false, 0xffffffffff600400: false, uint64(records.ContextUser): false},
		"riscv64 ppc64le mips64 loongarch64": {0xc000000000000000: true, 0x3fffffffffff: false},
		"aarch64":                            {0x00ff800000000000: true, 0xb400007000000000: false},
		"i686 armv7l csky":                   {0xc0000000: true, 0xbfffffff: false},
		"s390x sparc64 parisc":               {0xffffffff81000000: false, 0xc0000000: false},
	} {
		for machine := range strings.FieldsSeq(machines) {
			a := arch.Parse(machine)
			a.KernelStart = 0xc0000000
			for addr, kernel := range want {
				if a.IsKernel(addr) != kernel {
					t.Errorf("%s: IsKernel(%#x) is %v", machine, addr, !kernel)
				}
			}
		}
	}
}

func TestLeaksByField(t *testing.T) {
	const kernel, user = 0xffffffff81000000, 0x400000
	regs := func(values ...uint64) records.Regs { return records.Regs{ABI: records.ABI64, Values: values} }
	for _, c := range []struct {
		sample records.Sample
		want   arch.Leak
	}{
		{records.Sample{IP: user, Misc: records.ModeUser}, 0},
		{records.Sample{IP: kernel, Misc: records.ModeUser}, arch.LeakIP},
		{records.Sample{Misc: records.ModeKernel}, arch.LeakMode},
		{records.Sample{Callchain: records.Callchain{uint64(records.ContextKernel), kernel}}, arch.LeakCallchain},
		{records.Sample{Callchain: records.Callchain{user, kernel}}, arch.LeakCallchain},
		{records.Sample{Callchain: records.Callchain{uint64(records.ContextKernel), uint64(records.ContextUser), user, kernel}}, 0},
		{records.Sample{RegsIntr: regs(0, user, kernel)}, arch.LeakRegs},
		{records.Sample{RegsIntr: regs(0, kernel, user)}, arch.LeakRegs},
		{records.Sample{RegsIntr: regs(kernel, user, user)}, 0},
		{records.Sample{BranchStack: []records.Branch{{From: user, To: user}, {From: kernel, To: user}}}, arch.LeakBranch},
	} {
		attr := header.Attr{SampleRegsIntr: 1 | 1<<7 | 1<<8}
		if got := arch.Parse("x86_64").Leaks(&attr, &c.sample); got != 0 {
			t.Errorf("%v leaks from an event that may sample the kernel", got)
		}
		attr.Flags = header.FlagExcludeKernel
		if got := arch.Parse("x86_64").Leaks(&attr, &c.sample); got != c.want {
			t.Errorf("%+v: %v, want %v", c.sample, got, c.want)
		}
	}
}
