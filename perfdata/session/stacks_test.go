package session_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

// stackOf describes the frames of a sample, with k for the kernel's and r for return addresses.
func stackOf(s *session.Sample) string {
	var words []string
	for _, f := range s.AppendStack(nil) {
		word := fmt.Sprintf("%x", f.Address&0xffff)
		if f.Kernel() {
			word += "k"
		}
		if f.Return {
			word += "r"
		}
		words = append(words, word)
	}
	if s.StackCut != 0 {
		words = append(words, s.StackCut.String())
	}
	return strings.Join(words, " ")
}

// A byteUnwinder takes each byte of the stack copy for a frame, and the register for one more.
type byteUnwinder struct{ calls int }

func (u *byteUnwinder) Unwind(dst records.Callchain, s *session.Sample) (records.Callchain, session.StackCut) {
	u.calls++
	if s.Record.RegsUser.Values[0] == 0 {
		return dst, session.CutNoRegister
	}

	dst = append(dst, s.Record.RegsUser.Values[0])
	for _, b := range s.Record.StackUser.Data {
		dst = append(dst, uint64(b))
	}
	return dst, 0
}

// withRegister makes an event record register 30, the link register of arm64.
func withRegister(machine string, fields header.SampleType) perfdata.Meta {
	meta := clock(header.SampleRegsUser|fields, &features.Arch{Name: machine})
	meta.Events[0].Attr.SampleRegsUser = 1 << 30
	return meta
}

func withCopy(s *records.Sample, register uint64, stack ...byte) *records.Sample {
	s.RegsUser = records.Regs{ABI: records.ABI64, Values: []uint64{register}}
	s.StackUser = records.Stack{Data: stack}
	return s
}

func unwound(t *testing.T, meta perfdata.Meta, all bodies, want ...string) (calls int) {
	t.Helper()
	s := start(t, meta, nil, all)
	u := new(byteUnwinder)
	s.UnwindWith(u)
	expect(t, s, stackOf, want...)
	return u.calls
}

const copies = header.SampleCallchain | header.SampleStackUser

func TestUnwoundFramesFollowTheKernels(t *testing.T) {
	unwound(t, withRegister("x86_64", copies), bodies{
		withCopy(sample(1, 7, 7, 0x10), 0x10, 0x20, 0x30),
		withCopy(sample(2, 7, 7, kernelText+1, inKernel, kernelText+1, kernelText+2), 0x11, 0x21),
		withCopy(sample(3, 7, 7, kernelText+1, inKernel, kernelText+1), 0, 0x22),
		sample(4, 0, 0, kernelText+3, inKernel, kernelText+3),
	}, "10 20r 30r", "1k 2kr 11 21r", "1k no_register", "3k")
}

func TestUnwindingWithoutCallchainsKeepsTheKernelsIP(t *testing.T) {
	all := bodies{withCopy(sample(1, 7, 7, kernelText+1), 0x10, 0x20)}
	unwound(t, withRegister("x86_64", header.SampleStackUser), all, "1k 10 20r")
}

func TestFramesThatSimpleperfUnwoundStay(t *testing.T) {
	unwound(t, withRegister("aarch64", copies), bodies{
		withCopy(sample(1, 7, 7, 0x10, inUser, 0x10, 0x40), 0x11),
		withCopy(sample(2, 7, 7, 0x10, inUser, 0x10, 0x40), 0x11, 0x20),
	}, "10 40r", "10 40r")
}

func TestUnwoundCallersOfSimpleperfAreInTheirCalls(t *testing.T) {
	meta := withRegister("aarch64", copies)
	info := features.SimpleperfMetaInfo{Entries: []features.MetaInfoEntry{{Key: "simpleperf_version", Value: "1"}}}
	if err := meta.Features.Put(&info); err != nil {
		t.Fatal(err)
	}
	unwound(t, meta, bodies{withCopy(sample(1, 7, 7, 0x10), 0x10, 0x20)}, "10 1fr")
}

func TestOnlyArm64UnwindsByTheLinkRegister(t *testing.T) {
	all := bodies{withCopy(sample(1, 7, 7, kernelText+1, inKernel, kernelText+1, inUser, 0x10, 0x40), 0x11)}
	unwound(t, withRegister("aarch64", header.SampleCallchain), all, "1k 11")
	unwound(t, withRegister("ppc64le", header.SampleCallchain), all, "1k 10 40r")
}

func TestHeldSamplesAreUnwound(t *testing.T) {
	unwound(t, withRegister("x86_64", copies), bodies{
		sample(1, 8, 8, kernelText+1, inKernel, kernelText+1, toCome, 99),
		withCopy(sample(2, 7, 7, 0x10), 0x10, 0x20),
		withCopy(sample(3, 7, 7, 0x11), 0x11, 0x21),
	}, "1k", "10 20r", "11 21r")
}

func TestACounterGroupIsUnwoundOnce(t *testing.T) {
	meta := withRegister("x86_64", copies|header.SampleRead)
	meta.Events[0].Attr.ReadFormat = header.ReadGroup | header.ReadID
	member := meta.Events[0]
	member.IDs = []uint64{2}
	meta.Events = append(meta.Events, member)

	var all bodies
	for i := range uint64(2) {
		s := withCopy(sample(1+i, 7, 7, 0x10+i), 0x10+i, 0x20)
		s.Read.Values = []records.Count{{ID: 1, Value: 1 + i}, {ID: 2, Value: 1 + i}}
		all = append(all, s)
	}
	if calls := unwound(t, meta, all, "10 20r", "10 20r", "11 20r", "11 20r"); calls != len(all) {
		t.Errorf("%d records were unwound %d times", len(all), calls)
	}
}

func TestLBRCallStackReplacesTheUserFrames(t *testing.T) {
	withCalls := func(s *records.Sample) *records.Sample {
		s.BranchStack = []records.Branch{{From: 0x24, To: 0x10}, {From: 0x34, To: 0x20}}
		return s
	}
	all := bodies{
		withCalls(sample(1, 7, 7, 0x11, inUser, 0x11, 0xbad)),
		withCalls(sample(2, 7, 7, kernelText+1, inKernel, kernelText+1, kernelText+2, inUser, 0x12)),
		withCalls(sample(3, 7, 7, kernelText+1, inKernel, kernelText+1, inUser)),
		withCalls(sample(4, 0, 0, kernelText+1, inKernel, kernelText+1)),
		sample(5, 7, 7, 0x11, inUser, 0x11, 0xbad),
	}

	meta := clock(header.SampleCallchain | header.SampleBranchStack)
	meta.Events[0].Attr.BranchSampleType = header.BranchUser | header.BranchCallStack
	expect(t, start(t, meta, nil, all), stackOf, "11 24 34", "1k 2kr 12 24 34", "1k 10 24 34", "1k", "11")

	meta.Events[0].Attr.BranchSampleType = header.BranchUser | header.BranchAny
	expect(t, start(t, meta, nil, all[:1]), stackOf, "11 badr")
}

func TestSimpleperfCallchainRecordsAreReported(t *testing.T) {
	chain := &records.SimpleperfCallchain{PID: 7, TID: 7, Time: 1, IPs: []uint64{0x10}, SPs: []uint64{0x80}}
	s := start(t, clock(0), nil, bodies{sample(1, 7, 7, 0x10), chain})
	expect(t, s, stackOf, "10")
	if got := s.Warnings(); len(got) != 1 || !strings.HasPrefix(got[0], "1 CALLCHAIN records") {
		t.Errorf("warnings: %q", got)
	}
}
