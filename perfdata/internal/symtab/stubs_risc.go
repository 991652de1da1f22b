package symtab

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"math/bits"
)

const instructionSize = 4

// A pattern is an instruction, of which the bits in operands may have any value.
type pattern struct {
	bits, operands uint32
}

// An instructionReader steps through instructions of 32 bits.
type instructionReader struct {
	code  []byte
	order binary.ByteOrder
	size  int    // of the instructions taken
	last  uint32 // the one taken last
}

// take steps over the next instruction if it matches.
func (r *instructionReader) take(p pattern) bool {
	if len(r.code)-r.size < instructionSize {
		return false
	}
	instruction := r.order.Uint32(r.code[r.size:])
	if instruction&^p.operands != p.bits {
		return false
	}

	r.last = instruction
	r.size += instructionSize
	return true
}

// field returns some bits of the instruction taken last.
func (r *instructionReader) field(lowest, width int) uint64 {
	return uint64(r.last>>lowest) & (1<<width - 1)
}

func signExtend(value uint64, width int) uint64 {
	unused := 64 - width
	return uint64(int64(value<<unused) >> unused)
}

var (
	arm64Landing      = pattern{bits: 0xd503245f}                       // bti c
	arm64Page         = pattern{bits: 0x90000010, operands: 0x60ffffe0} // adrp x16, page
	arm64Load         = pattern{bits: 0xf9400211, operands: 0x003ffc00} // ldr x17, [x16, offset]
	arm64Add          = pattern{bits: 0x91000210, operands: 0x003ffc00} // add x16, x16, offset
	arm64Authenticate = pattern{bits: 0xd503219f, operands: 0x00000040} // autia1716 or autib1716
	arm64Jump         = pattern{bits: 0xd61f0220}                       // br x17
	arm64Nop          = pattern{bits: 0xd503201f}
)

// decodeARM64 reads a stub of 16 bytes, or of 24 with branch protection.
// The trampoline for TLS descriptors uses other registers, and is no stub.
func decodeARM64(code []byte, addr uint64) (slot uint64, size int) {
	const (
		pageBits    = 12
		slotSize    = 8
		maxStubSize = 24
	)

	r := instructionReader{code: code, order: binary.LittleEndian}
	r.take(arm64Landing)
	page := (addr + uint64(r.size)) >> pageBits
	if !r.take(arm64Page) {
		return 0, 0
	}
	page += signExtend(r.field(5, 19)<<2|r.field(29, 2), 21)

	if !r.take(arm64Load) {
		return 0, 0
	}
	slot = page<<pageBits + r.field(10, 12)*slotSize

	r.take(arm64Add)
	r.take(arm64Authenticate)
	if !r.take(arm64Jump) {
		return 0, 0
	}
	for r.size < maxStubSize {
		if !r.take(arm64Nop) {
			break
		}
	}
	return slot, r.size
}

var (
	armFromThumb  = pattern{bits: 0x00004778, operands: 0xffff0000} // bx pc, in Thumb code, and padding
	armAddToPC    = pattern{bits: 0xe28fc000, operands: 0x00000fff} // add ip, pc, constant
	armAdd        = pattern{bits: 0xe28cc000, operands: 0x00000fff} // add ip, ip, constant
	armJump       = pattern{bits: 0xe5bcf000, operands: 0x00000fff} // ldr pc, [ip, offset]!
	armLLDPadding = pattern{bits: 0xd4d4d4d4}
)

// decodeARM reads a stub that adds up the distance to its slot in two or three steps.
func decodeARM(code []byte, addr uint64) (slot uint64, size int) {
	const pcAhead = 8 // the pc reads as the address of the instruction after the next

	r := instructionReader{code: code, order: binary.LittleEndian}
	constant := func() uint32 { return bits.RotateLeft32(uint32(r.field(0, 8)), -2*int(r.field(8, 4))) }

	r.take(armFromThumb)
	sum := uint32(addr) + uint32(r.size) + pcAhead
	if !r.take(armAddToPC) {
		return 0, 0
	}
	sum += constant()
	for range 2 {
		if r.take(armAdd) {
			sum += constant()
		}
	}

	if !r.take(armJump) {
		return 0, 0
	}
	sum += uint32(r.field(0, 12))
	r.take(armLLDPadding)
	return uint64(sum), r.size
}

var (
	riscvUpper = pattern{bits: 0x00000e17, operands: 0xfffff000} // auipc t3, upper
	riscvLoad  = pattern{bits: 0x000e2e03, operands: 0xfff01000} // ld or lw t3, lower(t3)
	riscvJump  = pattern{bits: 0x000e0367}                       // jalr t1, t3
	riscvNop   = pattern{bits: 0x00000013}
)

func decodeRISCV(code []byte, addr uint64) (slot uint64, size int) {
	r := instructionReader{code: code, order: binary.LittleEndian}
	if !r.take(riscvUpper) {
		return 0, 0
	}
	slot = addr + signExtend(r.field(12, 20)<<12, 32)

	if !r.take(riscvLoad) {
		return 0, 0
	}
	slot += signExtend(r.field(20, 12), 12)

	if !r.take(riscvJump) {
		return 0, 0
	}
	r.take(riscvNop)
	return slot, r.size
}

var (
	s390xAddress     = []byte{0xc0, 0x10}                                     // larl %r1, a distance in halfwords
	s390xLoadAndJump = []byte{0xe3, 0x10, 0x10, 0x00, 0x00, 0x04, 0x07, 0xf1} // lg %r1, 0(%r1); br %r1
)

func decodeS390X(code []byte, addr uint64) (slot uint64, size int) {
	const (
		addressSize = 6
		stubSize    = 32
	)

	if len(code) < stubSize || !bytes.HasPrefix(code, s390xAddress) {
		return 0, 0
	}
	if !bytes.HasPrefix(code[addressSize:], s390xLoadAndJump) {
		return 0, 0
	}
	halfwords := int32(binary.BigEndian.Uint32(code[len(s390xAddress):]))
	return addr + 2*uint64(halfwords), stubSize
}

var (
	ppc64SaveTOC     = pattern{bits: 0xf8410008, operands: 0x00000030} // std r2, 24(r1), or 40(r1) in ELFv1
	ppc64UpperInR12  = pattern{bits: 0x3d820000, operands: 0x0000ffff} // addis r12, r2, upper
	ppc64UpperInR11  = pattern{bits: 0x3d620000, operands: 0x0000ffff} // addis r11, r2, upper
	ppc64LoadFromR12 = pattern{bits: 0xe98c0000, operands: 0x0000fffc} // ld r12, lower(r12)
	ppc64LoadFromR11 = pattern{bits: 0xe98b0000, operands: 0x0000fffc} // ld r12, lower(r11)
	ppc64LoadFromTOC = pattern{bits: 0xe9820000, operands: 0x0000fffc} // ld r12, lower(r2)
	ppc64SetTarget   = pattern{bits: 0x7d8903a6}                       // mtctr r12
	ppc64LoadTOC     = pattern{bits: 0xe8400000, operands: 0x001ffffc} // ld r2, from the descriptor in ELFv1
	ppc64Jump        = pattern{bits: 0x4e800420}                       // bctr
)

// ppc64Decoder reads call stubs, which lie among the functions and find their slot
// from the TOC pointer in r2. Saving r2 first tells them from a function's own code.
func (src *source) ppc64Decoder() stubDecoder {
	const (
		tocBias     = 0x8000 // from the start of the GOT to where r2 points
		severalTOCs = 2      // PPC64_OPT_MULTI_TOC: r2 depends on the caller
	)

	got := src.elf.Section(".got")
	if got == nil || src.dynamicValue(elf.DT_PPC64_OPT)&severalTOCs != 0 {
		return nil
	}

	return func(code []byte, _ uint64) (slot uint64, size int) {
		r := instructionReader{code: code, order: src.elf.ByteOrder}
		if !r.take(ppc64SaveTOC) {
			return 0, 0
		}

		slot = got.Addr + tocBias
		load := ppc64LoadFromTOC
		if r.take(ppc64UpperInR12) {
			load = ppc64LoadFromR12
		} else if r.take(ppc64UpperInR11) {
			load = ppc64LoadFromR11
		}
		if load != ppc64LoadFromTOC {
			slot += signExtend(r.field(0, 16)<<16, 32)
		}
		if !r.take(load) {
			return 0, 0
		}
		slot += signExtend(r.field(0, 16), 16)

		if !r.take(ppc64SetTarget) {
			return 0, 0
		}
		r.take(ppc64LoadTOC)
		if !r.take(ppc64Jump) {
			return 0, 0
		}
		return slot, r.size
	}
}
