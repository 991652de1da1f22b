package unwind

import (
	"bytes"
	"context"
	"debug/elf"
	"encoding/binary"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/internal/placecache"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

// The places in the program that the tests unwind, which is mapped at base.
const (
	base      = 0x400000
	leaf      = base + 0x200 // ret
	afterCall = base + 0x215 // in a function with a frame of 24 bytes and no frame pointer
	endless   = base + 0x225 // after a call, in a function that never returns
	restorer  = base + 0x230
	inStart   = base + 0x305
	missing   = 0x500000
	jit       = 0x600000
	stackBase = 0x7ff000000000
	user      = uint64(records.ContextUser)
)

// program is an ELF file for x86-64 without any table.
func program() []byte {
	const size = 0x400
	var b bytes.Buffer
	for _, part := range []any{
		elf.Header64{
			Ident: [16]byte{0x7f, 'E', 'L', 'F', 2, 1, 1}, Type: uint16(elf.ET_EXEC), Machine: uint16(elf.EM_X86_64),
			Version: 1, Entry: base + 0x300, Phoff: 64, Ehsize: 64, Phentsize: 56, Phnum: 1,
		},
		elf.Prog64{Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_X), Vaddr: base, Filesz: size, Memsz: size},
	} {
		if err := binary.Write(&b, binary.LittleEndian, part); err != nil {
			panic(err)
		}
	}

	const call = "\xe8\x01\x00\x00\x00"
	file := append(b.Bytes(), bytes.Repeat([]byte{0xcc}, size-b.Len())...)
	copy(file[0x200:], "\xc3")
	copy(file[0x210:], call+"\x48\x83\xc4\x18\xc3")
	copy(file[0x220:], call+"\xeb\xfe")
	copy(file[0x230:], "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05")
	copy(file[0x300:], call)
	return file
}

type onlyProgram struct{}

func (onlyProgram) Open(_ context.Context, ref objfile.Ref) (objfile.Blob, error) {
	if ref.Path != "/program" {
		return nil, objfile.ErrNotFound
	}
	return objfile.NewBlob(ref.Path, program()), nil
}

func sampleAt(pc, fp uint64, words ...uint64) *records.Sample {
	var stack []byte
	for _, word := range words {
		stack = binary.LittleEndian.AppendUint64(stack, word)
	}
	return &records.Sample{
		Misc: records.ModeUser, PID: 1, TID: 1, IP: pc,
		RegsUser:  records.Regs{ABI: records.ABI64, Values: []uint64{fp, stackBase, pc}},
		StackUser: records.Stack{Data: stack},
	}
}

func mapAt(addr uint64, name string) *records.Mmap {
	return &records.Mmap{Misc: records.ModeUser, PID: 1, TID: 1, Addr: addr, Len: 0x1000, Filename: []byte(name)}
}

// record returns a session that is at the first of the samples among bodies.
func record(t testing.TB, machine string, bodies ...records.Body) (*session.Session, *Unwinder) {
	t.Helper()
	const bpSPAndIP = 0b111 << 6
	attr := header.Attr{
		SampleType:     header.SampleIP | header.SampleTID | header.SampleRegsUser | header.SampleStackUser,
		SampleRegsUser: bpSPAndIP, SampleStackUser: 8192, SamplePeriod: 1,
	}
	meta := perfdata.Meta{Events: []header.Event{{Attr: attr}}}
	name := features.Arch{Name: machine}
	if err := meta.Features.Put(&name); err != nil {
		t.Fatal(err)
	}

	maps := []records.Body{mapAt(base, "/program"), mapAt(missing, "/gone.so"), mapAt(jit, "//anon")}
	data, err := writer.Marshal(meta, nil, append(maps, bodies...)...)
	if err != nil {
		t.Fatal(err)
	}
	f, err := perfdata.FromBytes(data, nil)
	if err != nil {
		t.Fatal(err)
	}

	s := session.New(f, nil)
	u := New(s, objfile.NewCache(onlyProgram{}, nil))
	t.Cleanup(func() { _, _ = u.Close(), s.Close() })
	s.UnwindWith(u)
	if !s.Next() {
		t.Fatal("no sample:", s.Err())
	}
	return s, u
}

// signalled is a sample in a handler of a signal that has interrupted leaf.
func signalled() *records.Sample {
	const rsp, rip, top = 1 + 20, 1 + 21, 30 // in struct ucontext, which follows the return address
	words := make([]uint64, top+1)
	words[0] = restorer
	words[rsp] = stackBase + 8*top
	words[rip] = leaf
	words[top] = inStart
	return sampleAt(leaf, 0, words...)
}

func TestStacksAreWholeOrSayWhyNot(t *testing.T) {
	tests := []struct {
		name    string
		sample  *records.Sample
		want    []uint64
		cut     session.StackCut
		summary string
	}{
		{"whole", sampleAt(leaf, 0, afterCall, 0, 0, 0, inStart), []uint64{leaf, afterCall, inStart}, 0, ""},
		{"signal", signalled(), []uint64{leaf, user, restorer, user, leaf, inStart}, 0, ""},
		{"copy ends", sampleAt(leaf, 0, afterCall, 0), []uint64{leaf, afterCall}, session.CutStackCopy, "dwarf,64"},
		{"unmapped code", sampleAt(0x1234, 0, inStart), []uint64{0x1234}, session.CutNoMap, "no record maps"},
		{"unmapped caller", sampleAt(leaf, 0, 0x1234), []uint64{leaf}, session.CutNoRule, "/program"},
		{"caller after no call", sampleAt(leaf, 0, leaf+8), []uint64{leaf}, session.CutNoRule, "/program"},
		{"missing file", sampleAt(missing, stackBase, 0, inStart), []uint64{missing}, session.CutNoFile, "/gone.so"},
		{"generated", sampleAt(jit, stackBase+8, 0, 0, inStart), []uint64{jit, inStart}, 0, ""},
		{"generated stub", sampleAt(jit, stackBase+8, afterCall, 0, inStart), []uint64{jit}, session.CutNoRule, "generated"},
		{"frame pointer", sampleAt(endless, stackBase+8, 0, 0, inStart), []uint64{endless, inStart}, 0, ""},
		{
			"frame pointer of another", sampleAt(endless, stackBase+24, 0, 0, afterCall, 0, inStart),
			[]uint64{endless}, session.CutNoRule, "/program",
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			s, u := record(t, "x86_64", test.sample)
			got := s.Sample()
			if !slices.Equal(userFrames(got.Callchain), test.want) || got.StackCut != test.cut {
				t.Errorf("got %x, cut %q; want %x, cut %q", got.Callchain, got.StackCut, test.want, test.cut)
			}
			if line := u.Summary(); !strings.Contains(line, test.summary) || (line == "") != (test.cut == 0) {
				t.Errorf("summary %q, want one with %q", line, test.summary)
			}
		})
	}
}

func TestOtherArchitectureGetsAMessage(t *testing.T) {
	s, u := record(t, "mips64", sampleAt(leaf, 0, inStart))
	if s.Sample().StackCut != session.CutArch || !strings.Contains(u.Summary(), "architecture") {
		t.Errorf("cut %q, summary %q", s.Sample().StackCut, u.Summary())
	}
}

func TestSignalFrameNeedsNoVDSO(t *testing.T) {
	// An i386 handler has its return address at the stack pointer, then the signal's number and struct sigcontext.
	const vdso, eip, esp, stack32 = 0x700000, 2 + 14, 2 + 7, 0xff000000
	words := make([]uint32, 32)
	words[0] = vdso + 0x500
	words[eip] = missing
	words[esp] = stack32 + 0x400

	// The handler is generated code, so its frame starts with a saved frame pointer.
	sample := sampleAt(jit, 0)
	sample.RegsUser = records.Regs{ABI: records.ABI32, Values: []uint64{stack32, stack32, jit}}
	sample.StackUser.Data, _ = binary.Append(make([]byte, 4), binary.LittleEndian, words)

	s, _ := record(t, "x86_64", mapAt(vdso, "[vdso]"), sample)
	want := []uint64{jit, user, vdso + 0x500, user, missing}
	if got := userFrames(s.Sample().Callchain); !slices.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
}

func TestRulesFollowAChangeOfMaps(t *testing.T) {
	sample := sampleAt(leaf, 0, inStart)
	s, _ := record(t, "x86_64", sample, mapAt(base, "/gone.so"), sample)
	if !s.Next() || s.Sample().StackCut != session.CutNoFile {
		t.Errorf("got %x, cut %q", s.Sample().Callchain, s.Sample().StackCut)
	}
}

func TestCachedRulesAllocateNothing(t *testing.T) {
	for _, sample := range []*records.Sample{signalled(), sampleAt(leaf, 0, afterCall, 0)} {
		s, u := record(t, "x86_64", sample)
		chain := make(records.Callchain, 0, 16)
		if n := testing.AllocsPerRun(10, func() { u.Unwind(chain, s.Sample()) }); n != 0 {
			t.Errorf("%v allocations", n)
		}
	}
}

func TestRuleCacheIsBounded(t *testing.T) {
	var cache ruleCache
	mod := &module{}
	for offset := range int64(2 * placecache.Capacity) {
		// At first few rules differ, and then all.
		r := &rule{cfa: sum(amd64.sp, offset)}
		if offset < placecache.Capacity {
			r.cfa.offset %= 100
		}

		key := keyOf(mod, place{offset: uint64(offset)})
		cache.add(key, r, &amd64)
		if !cache.find(key).equal(r) || len(cache.rules) > maxDistinctRules {
			t.Fatalf("after %d places, with %d rules", offset, len(cache.rules))
		}
	}
}

func TestPlainStepEqualsTheGeneralOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	near := func() int64 { return random.Int64N(96) - 32 }
	stack := make([]byte, 64)
	for i := range stack {
		stack[i] = byte(i)
	}

	steps := 0
	for range 20_000 {
		machines := []*machine{&amd64, &i386, &arm64, &riscv64, &s390x, &ppc64}
		m := machines[random.IntN(len(machines))]
		columns := []column{m.sp, m.fp, 3}
		anyColumn := func() column { return columns[random.IntN(len(columns))] }

		r := &rule{cfa: sum(anyColumn(), near()), returnAddress: wordAt(cfaColumn, near())}
		r.set(anyColumn(), wordAt(cfaColumn, near()))
		r.plain = r.isPlain(m)

		general := frame{machine: m, stack: stack, stackStart: stackBase, sp: stackBase, interrupted: random.IntN(4) == 0}
		for _, c := range columns {
			general.values[c] = uint64(stackBase + near())
			general.states[c] = state(random.IntN(3))
		}
		plain := general

		got, done := plain.stepPlainly(r)
		if done {
			steps++
			want, why := general.step(r)
			if got != want || why != none {
				t.Fatalf("%+v gives %#x, want %#x and cause %v", r, got, want, why)
			}

			// Each step computes the CFA anew.
			general.values[cfaColumn] = 0
			general.states[cfaColumn] = unknown
		}
		if !reflect.DeepEqual(plain, general) {
			t.Fatalf("%+v gives\n%+v, want\n%+v", r, plain, general)
		}
	}
	if steps == 0 {
		t.Error("no step was plain")
	}
}

func TestTracingFindsTheCaller(t *testing.T) {
	const (
		stp = "\xfd\x7b\xbe\xa9" // stp x29, x30, [sp, #-32]!
		ldp = "\xfd\x7b\xc2\xa8" // ldp x29, x30, [sp], #32
		bl  = "\x10\x00\x00\x94"
		ret = "\xc0\x03\x5f\xd6"
	)
	pushed := wordAt(cfaColumn, -8)
	tests := []struct {
		name          string
		machine       *machine
		code          string
		cfa, returnAt location
	}{
		{"prologue", &amd64, "\x55\x48\x89\xe5\x48\x83\xe4\xf0\xc9\xc3", sum(7, 8), pushed},
		{"body", &amd64, "\x48\x29\xc4\xc9\xc3", sum(6, 16), pushed},
		{"realigned", &amd64, "\x4c\x8b\x55\xf8\xc9\x49\x8d\x62\xf8\xc3", wordAt(6, -8), pushed},
		{"PLT entry", &amd64, "\xff\x25\x00\x10\x00\x00", sum(7, 8), pushed},
		{"call of abort", &amd64, "\xe8\x00\x01\x00\x00\x55\x5d\xc3", lost, lost},
		{"i386", &i386, "\x5b\x5d\xc3", sum(4, 12), wordAt(cfaColumn, -4)},
		{"arm64 prologue", &arm64, stp + bl + ldp + ret, sum(31, 0), sum(30, 0)},
		{"arm64 body", &arm64, bl + ldp + ret, sum(31, 32), wordAt(31, 8)},
		{"arm64 call of abort", &arm64, bl + stp + ldp + ret, lost, lost},
	}
	for _, test := range tests {
		r := traceRule(test.machine, []byte(test.code), place{})
		if r == nil {
			r = &rule{cfa: lost, returnAddress: lost}
		}
		if r.cfa != test.cfa || r.returnAddress != test.returnAt {
			t.Errorf("%s: CFA %+v, return address %+v", test.name, r.cfa, r.returnAddress)
		}
	}
}

func TestGoIsOnItsOwnStackOutsideASwitch(t *testing.T) {
	// Each instruction, and whether the stack is the function's own when it is about to run.
	function := []struct {
		instruction string
		own         bool
	}{
		{"\x55", true},             // push %rbp
		{"\x48\x83\xec\x10", true}, // sub $16, %rsp
		{"\x48\x8b\x62\x38", true}, // mov 56(%rdx), %rsp
		{"\xff\xd7", false},        // call *%rdi
		{"\x48\x89\xf4", false},    // mov %rsi, %rsp
		{"\x48\x83\xc4\x10", true}, // add $16, %rsp
		{"\x5d", true},             // pop %rbp
		{"\xc3", true},             // ret
		{"\xff\xe3", false},        // jmp *%rbx
	}
	var code []byte
	for _, line := range function {
		code = append(code, line.instruction...)
	}

	var pc uint64
	for _, line := range function {
		if got := isOnOwnStack(&amd64, code, pc); got != line.own {
			t.Errorf("at %d, before %x: %v", pc, line.instruction, got)
		}
		pc += uint64(len(line.instruction))
	}
}

// checkAnyStack unwinds any bytes, and traces them as code. The callers must be mapped.
func checkAnyStack(t *testing.T, u *Unwinder, s *session.Sample, stack []byte, pc, fp uint64) {
	s.Record.StackUser.Data = stack
	s.Record.RegsUser.Values = []uint64{fp, stackBase, pc}
	chain, _ := u.Unwind(nil, s)
	for _, addr := range chain[1:] {
		isMapped := s.Maps.Find(records.ModeUser, addr) != nil || s.Maps.Find(records.ModeUser, addr-1) != nil
		if addr != user && !isMapped {
			t.Fatalf("%x has a caller outside the maps", chain)
		}
	}

	for _, m := range []*machine{&amd64, &i386, &arm64} {
		traceRule(m, stack, place{})
		isOnOwnStack(m, stack, uint64(len(stack)/2))
	}
}

func FuzzUnwind(f *testing.F) {
	s, u := record(f, "x86_64", signalled())
	f.Add(signalled().StackUser.Data, uint64(leaf), uint64(0))
	f.Add(sampleAt(0, 0, 0, stackBase+8, jit+8).StackUser.Data, uint64(jit), uint64(stackBase+8))
	f.Fuzz(func(t *testing.T, stack []byte, pc, fp uint64) { checkAnyStack(t, u, s.Sample(), stack, pc, fp) })
}

func TestMutatedStacksGiveOnlyMappedCallers(t *testing.T) {
	s, u := record(t, "x86_64", signalled())
	random := rand.New(rand.NewPCG(1, 2))
	word := func() uint64 {
		choices := []uint64{
			leaf, afterCall, endless, restorer, jit + 8, base + random.Uint64N(0x1000),
			stackBase + 8*random.Uint64N(40), random.Uint64(),
		}
		return choices[random.IntN(len(choices))]
	}

	for range 1000 {
		stack := signalled().StackUser.Data
		for range random.IntN(30) {
			binary.LittleEndian.PutUint64(stack[8*random.IntN(len(stack)/8):], word())
		}
		checkAnyStack(t, u, s.Sample(), stack, word(), word())
	}
}
