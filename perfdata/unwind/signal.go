package unwind

import (
	"bytes"
	"slices"
)

// A trampoline is the code that a signal handler returns to, which has the kernel restore the interrupted
// registers from the stack. The kernel's ABI fixes both, so they are known without any table.
type trampoline struct {
	code      string
	syscallAt uint64 // the offset of the system call, if the stack is the same there as at the start
	pcAt      int64  // the offset of the saved program counter from the stack pointer
	registers []savedRun
}

// A savedRun is an array of saved registers, at an offset from the stack pointer.
type savedRun struct {
	offset  int64
	columns []column
}

// The order of the registers in each struct sigcontext.
var (
	amd64Context = []column{8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7}
	i386Context  = []column{7, 6, 5, 4, 3, 2, 1, 0}
	s390xFloats  = []column{16, 20, 17, 21, 18, 22, 19, 23, 24, 28, 25, 29, 26, 30, 27, 31}
)

var amd64Trampolines = []trampoline{{
	code:      "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05", // mov $15, %rax; syscall
	syscallAt: 7,
	pcAt:      168,
	registers: []savedRun{{offset: 40, columns: amd64Context}},
}}

var i386Trampolines = []trampoline{{
	code:      "\x58\xb8\x77\x00\x00\x00\xcd\x80", // pop %eax; mov $119, %eax; int $0x80
	pcAt:      60,
	registers: []savedRun{{offset: 20, columns: i386Context}},
}, {
	code:      "\xb8\xad\x00\x00\x00\xcd\x80", // mov $173, %eax; int $0x80
	syscallAt: 5,
	pcAt:      216,
	registers: []savedRun{{offset: 176, columns: i386Context}},
}}

var arm64Trampolines = []trampoline{{
	code:      "\x68\x11\x80\xd2\x01\x00\x00\xd4", // mov x8, #139; svc #0
	syscallAt: 4,
	pcAt:      568,
	registers: []savedRun{{offset: 312, columns: columnRange(0, 31)}},
}}

var riscv64Trampolines = []trampoline{{
	code:      "\x93\x08\xb0\x08\x73\x00\x00\x00", // li a7, 139; ecall
	syscallAt: 4,
	pcAt:      304,
	registers: []savedRun{{offset: 312, columns: columnRange(1, 31)}},
}}

var s390xTrampolines = []trampoline{{
	code:      "\x0a\x77", // svc 119
	pcAt:      184,
	registers: []savedRun{{offset: 192, columns: columnRange(0, 15)}, {offset: 392, columns: s390xFloats}},
}, {
	code:      "\x0a\xad", // svc 173
	pcAt:      344,
	registers: []savedRun{{offset: 352, columns: columnRange(0, 15)}, {offset: 552, columns: s390xFloats}},
}}

func columnRange(first, last column) []column {
	var columns []column
	for c := first; c <= last; c++ {
		columns = append(columns, c)
	}
	return columns
}

// trampolineRule returns the rule for a signal frame, or nil if the place is in no trampoline.
func trampolineRule(m *machine, code []byte, at place) *rule {
	hasCodeAt := func(t trampoline, offset uint64) bool {
		return offset < uint64(len(code)) && bytes.HasPrefix(code[offset:], []byte(t.code))
	}
	index := slices.IndexFunc(m.trampolines, func(t trampoline) bool {
		return hasCodeAt(t, at.offset) || (!at.isReturn && hasCodeAt(t, at.offset-t.syscallAt))
	})
	if index < 0 {
		return nil
	}
	return m.trampolines[index].rule(m)
}

// rule returns the rule that restores the interrupted registers.
func (t *trampoline) rule(m *machine) *rule {
	r := &rule{
		traits:        traits{trampoline: true, interruptsCaller: true},
		cfa:           sum(m.sp, 0),
		returnAddress: wordAt(cfaColumn, t.pcAt),
	}
	for _, run := range t.registers {
		for i, c := range run.columns {
			r.set(c, wordAt(cfaColumn, run.offset+int64(i)*m.wordSize))
		}
	}
	return r
}
