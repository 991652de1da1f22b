package session_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

const (
	basic      = header.SampleIdentifier | header.SampleIP | header.SampleTID | header.SampleTime | header.SampleCPU | header.SamplePeriod
	kernelText = 0xffffffff81000000
	inKernel   = uint64(records.ContextKernel)
	inUser     = uint64(records.ContextUser)
	toCome     = uint64(records.ContextUserDeferred)
)

type bodies = []records.Body

func clock(fields header.SampleType, extra ...features.Feature) perfdata.Meta {
	attr := header.Attr{Type: header.TypeSoftware, SamplePeriod: 1, SampleType: basic | fields, Flags: header.FlagSampleIDAll}
	meta := perfdata.Meta{Events: []header.Event{{Name: "cpu-clock", IDs: []uint64{1}, Attr: attr}}}
	for _, f := range extra {
		if err := meta.Features.Put(f); err != nil {
			panic(err)
		}
	}
	return meta
}

func marshal(t testing.TB, meta perfdata.Meta, opts *writer.Options, all bodies) []byte {
	t.Helper()
	b, err := writer.Marshal(meta, opts, all...)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func start(t testing.TB, meta perfdata.Meta, opts *session.Options, all bodies) *session.Session {
	t.Helper()
	f, err := perfdata.FromBytes(marshal(t, meta, nil, all), &perfdata.Options{PointerAuth: meta.Events[0].PointerAuth})
	if err != nil {
		t.Fatal(err)
	}
	s := session.New(f, opts)
	t.Cleanup(func() { s.Close() })
	return s
}

// expect reads a session to its end, and compares a description of each sample.
func expect(t *testing.T, s *session.Session, describe func(*session.Sample) string, want ...string) {
	t.Helper()
	var got []string
	for s.Next() {
		got = append(got, describe(s.Sample()))
	}
	if err := s.Err(); err != nil || !slices.Equal(got, want) {
		t.Errorf("error %v, samples:\n%s\nwant:\n%s", err, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func at(time uint64) records.SampleID { return records.SampleID{Time: time} }

func mmap(time uint64, pid int32, addr, size, offset uint64, name string) *records.Mmap2 {
	m := &records.Mmap2{Misc: records.ModeUser, PID: pid, TID: pid, Addr: addr, Len: size, Pgoff: offset, Prot: 5, Filename: []byte(name), SampleID: at(time)}
	if pid == -1 {
		m.Misc, m.TID = records.ModeKernel, 0
	}
	return m
}

func comm(time uint64, pid, tid int32, name string) *records.Comm {
	return &records.Comm{PID: pid, TID: tid, Comm: []byte(name), SampleID: at(time)}
}

func sample(time uint64, pid, tid int32, ip uint64, chain ...uint64) *records.Sample {
	s := &records.Sample{Misc: records.ModeUser, Time: time, PID: pid, TID: tid, IP: ip, Period: 1, Callchain: chain}
	if ip>>63 != 0 {
		s.Misc = records.ModeKernel
	}
	return s
}

// where describes a sample as "comm object+offset ...".
func where(s *session.Sample) string {
	text := s.Comm
	for _, f := range s.AppendStack(nil) {
		if f.Map == nil {
			text += fmt.Sprintf(" %x", f.Address)
		} else {
			text += fmt.Sprintf(" %s+%x", f.Map.Object.Name, f.Map.FileOffset(f.Address))
		}
	}
	return text
}
