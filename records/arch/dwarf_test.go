package arch_test

import (
	"testing"

	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/arch"
)

// The bits are those of the kernel's asm/perf_regs.h, and the numbers those of each processor's ABI.
func TestDWARFNumbersFollowTheSamplesABI(t *testing.T) {
	const none = -1
	i386 := map[int]int{0: 0, 1: 3, 2: 1, 3: 2, 4: 6, 5: 7, 6: 5, 7: 4, 8: 8, 16: none}
	amd64 := map[int]int{0: 0, 1: 3, 2: 2, 3: 1, 4: 4, 5: 5, 6: 6, 7: 7, 8: 16, 9: none, 16: 8, 23: 15, 64: none, -1: none}
	for _, c := range []struct {
		machine string
		abi     records.ABI
		numbers map[int]int
	}{
		{"x86_64", records.ABI64, amd64},
		{"x86_64", records.ABI64 | records.ABISIMD, amd64},
		{"x86_64", records.ABI32, i386},
		{"i686", records.ABI32, i386},
		{"aarch64", records.ABI64, map[int]int{0: 0, 29: 29, 30: 30, 31: 31, 32: 32, 33: none, 46: 46}},
		{"aarch64", records.ABI32, map[int]int{13: none}},
		{"riscv64", records.ABI64, map[int]int{0: none, 1: 1, 2: 2, 8: 8, 31: 31}},
		{"ppc64le", records.ABI64, map[int]int{1: 1, 31: 31, 32: none, 35: 66, 36: 65}},
		{"s390x", records.ABI64, map[int]int{14: 14, 15: 15, 16: 16, 17: 20, 18: 17, 24: 24, 25: 28, 31: 31, 33: 65}},
		{"mips64", records.ABI64, map[int]int{29: none}},
	} {
		for bit, want := range c.numbers {
			got, ok := arch.Parse(c.machine).DWARFRegister(bit, c.abi)
			if !ok {
				got = none
			}
			if got != want {
				t.Errorf("%s, ABI %v: bit %d is register %d, want %d", c.machine, c.abi, bit, got, want)
			}
		}
	}
}
