package symtab

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
)

// An x86 stub has 16 bytes, or 8 if it is only a jump and padding.
const (
	x86StubSize      = 16
	shortX86StubSize = 8
)

// The byte after the opcode of an indirect jump says what its 32-bit operand counts from.
const (
	x86IndirectJump = 0xff
	operandDirect   = 0x25 // from the next instruction on x86-64, and from 0 on i386
	operandFromEBX  = 0xa3 // from %ebx, which holds the address of the GOT
)

var (
	endbr64     = []byte{0xf3, 0x0f, 0x1e, 0xfa}
	endbr32     = []byte{0xf3, 0x0f, 0x1e, 0xfb}
	boundPrefix = []byte{0xf2}
	oneByteNop  = []byte{0x90}
	twoByteNop  = []byte{0x66, 0x90}
)

// An x86Jump is the indirect jump that a stub starts with.
type x86Jump struct {
	mode     byte
	operand  int32
	end      int // the offset of the next instruction
	stubSize int
}

func decodeX86Jump(code []byte) (x86Jump, bool) {
	const jumpSize = 6

	rest := bytes.TrimPrefix(code, endbr64)
	rest = bytes.TrimPrefix(rest, endbr32)
	rest = bytes.TrimPrefix(rest, boundPrefix)
	if len(rest) < jumpSize || rest[0] != x86IndirectJump {
		return x86Jump{}, false
	}

	jump := x86Jump{
		mode:     rest[1],
		operand:  int32(binary.LittleEndian.Uint32(rest[2:])),
		end:      len(code) - len(rest) + jumpSize,
		stubSize: x86StubSize,
	}
	if jump.end < shortX86StubSize && len(code) >= shortX86StubSize {
		padding := code[jump.end:shortX86StubSize]
		if bytes.Equal(padding, oneByteNop) || bytes.Equal(padding, twoByteNop) {
			jump.stubSize = shortX86StubSize
		}
	}
	return jump, true
}

func decodeAMD64(code []byte, addr uint64) (slot uint64, size int) {
	jump, ok := decodeX86Jump(code)
	if !ok || jump.mode != operandDirect {
		return 0, 0
	}
	return addr + uint64(jump.end) + uint64(jump.operand), jump.stubSize
}

func (src *source) i386Decoder() stubDecoder {
	got := uint32(src.dynamicValue(elf.DT_PLTGOT))
	if section := src.elf.Section(".got.plt"); got == 0 && section != nil {
		got = uint32(section.Addr)
	}

	return func(code []byte, _ uint64) (slot uint64, size int) {
		jump, ok := decodeX86Jump(code)
		switch {
		case ok && jump.mode == operandDirect:
			return uint64(uint32(jump.operand)), jump.stubSize
		case ok && jump.mode == operandFromEBX && got != 0:
			return uint64(got + uint32(jump.operand)), jump.stubSize
		default:
			return 0, 0
		}
	}
}
