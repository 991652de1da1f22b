package inspect_test

import (
	"encoding/binary"
	"errors"
	"runtime"
	"slices"
	"testing"

	"github.com/goperfdata/go-perfdata/cmd/perfdump/internal/inspect"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/generate"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

func TestCountsOfSeveralCoresAddUp(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	const n, spoiled = 60000, 0xbad
	attr := header.Attr{
		SampleType: header.SampleIdentifier | header.SampleTime | header.SampleCallchain,
		Flags:      header.FlagExcludeKernel, SamplePeriod: 3, SampleMaxStack: 5,
	}
	var all []records.Body
	for i := range n {
		s := &records.Sample{Misc: records.ModeUser, Event: i % 2, Time: uint64(100 + i), Callchain: make(records.Callchain, i%6)}
		switch i % 6000 {
		case 1:
			s.Misc = records.ModeKernel
			all = append(all, &records.Lost{Lost: 2}, &records.LostSamples{Lost: 4}, &records.LostSamples{Misc: records.MiscLostSamplesBPF, Lost: 8})
		case 3000:
			s.Time = spoiled << 32
		}
		all = append(all, s)
	}
	b, err := writer.Marshal(perfdata.Meta{Events: []header.Event{{Name: "even", Attr: attr}, {Name: "odd", Attr: attr}}}, nil, all...)
	if err != nil {
		t.Fatal(err)
	}
	var faults []int64 // of samples that are made to claim a callchain
	for at := 0; at+16 <= len(b); at += 8 {
		if binary.LittleEndian.Uint64(b[at:]) == spoiled<<32 && binary.LittleEndian.Uint32(b[at-16:]) == uint32(records.TypeSample) {
			b[at+8], faults = 9, append(faults, int64(at-16))
		}
	}
	f, err := perfdata.FromBytes(b, nil)
	if err != nil {
		t.Fatal(err)
	}

	st, err := inspect.Count(f, nil)
	if fault, ok := errors.AsType[*header.FormatError](err); !ok || len(faults) != 10 || fault.Pos.Offset != faults[0] {
		t.Errorf("%v, want the first of %x", err, faults)
	}
	got := []uint64{st.Samples, st.ByType["LOST"], st.FirstTime, st.LastTime, uint64(st.DeepestStack), st.StacksAtLimit, st.KernelLeaks, st.Lost.Records, st.Lost.Samples, st.Lost.Filtered}
	if want := []uint64{n, 10, 100, 100 + n - 1, 5, n / 6, 10, 20, 40, 80}; !slices.Equal(got, want) {
		t.Errorf("counts %v, want %v", got, want)
	}
	if want := []inspect.EventStats{{Name: "even", Samples: n/2 - 10, Period: 3 * (n/2 - 10)}, {Name: "odd", Samples: n / 2, Period: 3 * n / 2}}; !slices.Equal(st.Events, want) {
		t.Errorf("events %v, want %v", st.Events, want)
	}
}

// A stream is always counted through a session, and a file only where its samples need one.
func TestAFileCountsAsItsStreamDoes(t *testing.T) {
	agree := func(t *testing.T, r *generate.Recording) {
		file, err := inspect.Count(r.Open(t, nil), nil)
		if err != nil {
			t.Fatal(err)
		}
		stream, err := inspect.CountStream(r.Open(t, nil).Records(perfdata.TimeOrder))
		if err != nil {
			t.Fatal(err)
		}
		if file.Text() != stream.Text() {
			t.Errorf("the file has\n%s\nand the stream\n%s", file.Text(), stream.Text())
		}
		if file.LastTime >= 0xffffffff00000000 {
			t.Errorf("the last time is perf's dummy time %#x", file.LastTime)
		}
	}

	generate.Each(t, 100, agree)
	for _, traits := range []generate.Traits{{}, {Guests: true}, {AbsentFields: true}, {OffCPU: true}, {Leaks32: true}} {
		agree(t, generate.With(1, traits))
	}
}
