package writer_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

// A rewrite that rounds the IP of each sample down to its page, and copies all other records.
//
// Only fields that the event's sample type selects are written. This recording
// has no PERIOD field, so a change to Period would be lost without an error.
func ExampleWriter_Patch() {
	f, err := perfdata.Open("../testdata/corpus/6.1-small.data", nil)
	if err != nil {
		log.Fatal(err)
	}
	defer f.Close()
	var out bytes.Buffer
	w, err := writer.New(&out, f.Meta(), nil) // or Create, for a path
	if err != nil {
		log.Fatal(err)
	}
	defer w.Abort()

	var s records.Sample
	r := f.Records(perfdata.FileOrder)
	for r.Next() {
		rec := r.Record()
		if rec.Type() != records.TypeSample {
			err = w.Copy(rec)
		} else if err = s.Decode(rec); err == nil {
			s.IP &^= 0xfff
			err = w.Patch(rec, &s)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
	if err := r.Err(); err != nil {
		log.Fatal(err)
	}
	if err := w.Close(); err != nil {
		log.Fatal(err)
	}

	changed, err := perfdata.FromBytes(out.Bytes(), nil)
	if err != nil {
		log.Fatal(err)
	}
	defer changed.Close()
	r = changed.Records(perfdata.TimeOrder)
	for r.Next() {
		if ip, ok := r.Record().IP(); ok {
			fmt.Printf("%#x\n", ip)
		}
	}
	if err := r.Err(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 0x7fd5304a2000
	// 0x556728298000
	// 0x556728298000
	// 0x556728298000
	// 0xffffffff813c6000
	// 0x556728298000
	// 0x556728298000
}

// A fixture for a test of a profiler: its samples resolve to a thread name and a map, in a session and in perf.
//
// Two events need SampleIdentifier to be told apart, and a sample needs a CPU mode to be found in a map.
func ExampleMarshal_profile() {
	const fields = header.SampleIdentifier | header.SampleIP | header.SampleTID | header.SampleTime | header.SamplePeriod
	meta := perfdata.Meta{Events: []header.Event{
		{Name: "cpu-clock", Attr: header.Attr{Type: header.TypeSoftware, SampleType: fields}},
		{Name: "page-faults", Attr: header.Attr{Type: header.TypeSoftware, Config: 2, SampleType: fields}},
	}}
	b, err := writer.Marshal(meta, nil,
		&records.Comm{PID: 7, TID: 7, Comm: []byte("demo")},
		&records.Mmap{Misc: records.ModeUser, PID: 7, TID: 7, Addr: 0x400000, Len: 0x10000, Filename: []byte("/bin/demo")},
		&records.Sample{Misc: records.ModeUser, Event: 0, PID: 7, TID: 7, Time: 1000, Period: 500, IP: 0x401000},
		&records.Sample{Misc: records.ModeUser, Event: 1, PID: 7, TID: 7, Time: 2000, Period: 1, IP: 0x402000},
		&records.Sample{Misc: records.ModeUser, Event: 0, PID: 7, TID: 7, Time: 3000, Period: 500, IP: 0x900000},
	)
	if err != nil {
		log.Fatal(err)
	}

	f, err := perfdata.FromBytes(b, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer f.Close()
	s := session.New(f, nil)
	defer s.Close()
	for s.Next() {
		sample := s.Sample()
		frame, object := sample.IP(), "[unknown]"
		if frame.Map != nil {
			object = frame.Map.Object.Name
		}
		fmt.Printf("%s %d %s: %x (%s)\n", sample.Comm, sample.Period, s.Events()[sample.Event].Name, frame.Address, object)
	}
	if err := s.Err(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// demo 500 cpu-clock: 401000 (/bin/demo)
	// demo 1 page-faults: 402000 (/bin/demo)
	// demo 500 cpu-clock: 900000 ([unknown])
}
