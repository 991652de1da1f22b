package records_test

import (
	"fmt"
	"log"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
)

// A Schema works on any bytes, such as those of a live ring buffer.
func ExampleSchema_Split() {
	schema := records.NewSchema(header.LittleEndian, []header.Event{{Attr: header.Attr{SampleType: header.SampleCallchain}}})
	buf, err := schema.Append(nil, &records.Sample{Callchain: records.Callchain{uint64(records.ContextUser), 0x1010, 0x2020}})
	if err != nil {
		log.Fatal(err)
	}

	var sample records.Sample
	for len(buf) > 0 {
		var rec records.Record
		if rec, buf, err = schema.Split(buf); err != nil {
			log.Fatal(err)
		}
		if err := sample.Decode(&rec); err != nil {
			log.Fatal(err)
		}
		for context, pc := range sample.Callchain.Frames() {
			fmt.Printf("%s %#x\n", context.Mode().ModeName(), pc)
		}
	}
	// Output:
	// user 0x1010
	// user 0x2020
}

func ExampleDecoder() {
	schema := records.NewSchema(header.LittleEndian, nil)
	b, err := schema.Assemble(nil, []byte(`{"type":"COMM","pid":7,"tid":8,"comm":"worker"}`))
	if err != nil {
		log.Fatal(err)
	}

	var decoder records.Decoder
	body, err := decoder.Decode(&records.Record{Bytes: b, Schema: schema})
	if err != nil {
		log.Fatal(err)
	}
	if comm, ok := body.(*records.Comm); ok {
		fmt.Printf("thread %d is %s\n", comm.TID, comm.Comm)
	}
	// Output: thread 8 is worker
}
