package writer_test

import (
	"fmt"
	"log"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

// A fixture with two events, a map and three samples.
func ExampleMarshal() {
	const fields = header.SampleIdentifier | header.SampleIP | header.SampleTID | header.SampleTime
	meta := perfdata.Meta{Events: []header.Event{
		{Name: "cpu-clock", Attr: header.Attr{Type: header.TypeSoftware, SampleType: fields}},
		{Name: "page-faults", Attr: header.Attr{Type: header.TypeSoftware, Config: 2, SampleType: fields}},
	}}
	b, err := writer.Marshal(meta, nil,
		&records.Mmap{Misc: records.ModeUser, PID: 7, TID: 7, Addr: 0x1000, Len: 0x1000, Filename: []byte("/bin/demo")},
		&records.Sample{Misc: records.ModeUser, Event: 0, PID: 7, TID: 7, Time: 1, IP: 0x1010},
		&records.Sample{Misc: records.ModeUser, Event: 1, PID: 7, TID: 7, Time: 2, IP: 0x1020},
		&records.Sample{Misc: records.ModeUser, Event: 0, PID: 7, TID: 7, Time: 3, IP: 0x1030},
	)
	if err != nil {
		log.Fatal(err)
	}

	f, err := perfdata.FromBytes(b, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer f.Close()
	r := f.Records(perfdata.FileOrder)
	for r.Next() {
		if ip, ok := r.Record().IP(); ok {
			event, _ := r.Record().Event()
			fmt.Printf("%s %#x\n", meta.Events[event].Name, ip)
		}
	}
	if err := r.Err(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// cpu-clock 0x1010
	// page-faults 0x1020
	// cpu-clock 0x1030
}
