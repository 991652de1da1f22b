package perfscript

import (
	"math/bits"
	"strconv"
	"strings"

	line "github.com/goperfdata/go-perfdata/perfdata/internal/scriptline"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/arch"
)

// maskBits is the number of registers that a mask can have.
const maskBits = 64

// registerNames returns perf's name for each bit of a mask.
func registerNames(a arch.Arch) (names [maskBits]string) {
	for bit := range names {
		// perf gives both halves of a vector register one name.
		name, _, _ := strings.Cut(a.RegisterName(bit, 0), ".")
		if name == "reg"+strconv.Itoa(bit) {
			name = "unknown"
		} else if a.Family == arch.X86 || a.Family == arch.S390 {
			name = strings.ToUpper(name)
		}
		names[bit] = name
	}
	return names
}

// appendRegisters appends text such as " ABI:2    AX:0x1    BX:0x7ffd0 ".
func (f *formatter) appendRegisters(b []byte, regs *records.Regs, mask uint64) []byte {
	const nameWidth = 5

	if regs.ABI == 0 {
		return b
	}
	b = append(b, " ABI:"...)
	b = strconv.AppendUint(b, uint64(regs.ABI), 10)
	b = append(b, ' ')

	for _, value := range regs.Values[:min(len(regs.Values), bits.OnesCount64(mask))] {
		name := f.registers[bits.TrailingZeros64(mask)]
		mask &= mask - 1

		b = line.AppendFill(b, nameWidth-len(name), ' ')
		b = append(b, name...)
		b = append(b, ':')
		b = line.AppendHex(b, value)
		b = append(b, ' ')
	}
	return b
}
