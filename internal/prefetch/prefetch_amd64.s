//go:build !purego

#include "textflag.h"

// func Lines(p *byte)
TEXT ·Lines(SB), NOSPLIT|NOFRAME, $0-8
	MOVQ       p+0(FP), AX

	// Five cache lines of 64 bytes, from one page ahead.
	PREFETCHT0 4096(AX)
	PREFETCHT0 4160(AX)
	PREFETCHT0 4224(AX)
	PREFETCHT0 4288(AX)
	PREFETCHT0 4352(AX)
	RET

// func Span(p *byte, offset, size int)
TEXT ·Span(SB), NOSPLIT|NOFRAME, $0-24
	MOVQ p+0(FP), AX
	ADDQ offset+8(FP), AX
	MOVQ size+16(FP), CX

line:
	PREFETCHT1 (AX)
	ADDQ       $64, AX
	SUBQ       $64, CX
	JG         line
	RET
