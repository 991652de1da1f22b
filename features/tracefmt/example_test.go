package tracefmt_test

import (
	"fmt"
	"log"

	"github.com/goperfdata/go-perfdata/features/tracefmt"
)

func ExampleField_Value() {
	// A recording has such a blob among its features; see FromFeatures.
	blob, err := (&tracefmt.Data{Version: "0.6", LongSize: 8, Systems: []tracefmt.System{{Name: "sched", Formats: []string{`
name: sched_process_wait
ID: 300
format:
	field:char comm[4];	offset:0;	size:4;	signed:0;
	field:pid_t pid;	offset:4;	size:4;	signed:1;
`}}}}).Append(nil)
	if err != nil {
		log.Fatal(err)
	}
	data, err := tracefmt.Parse(blob)
	if err != nil {
		log.Fatal(err)
	}

	raw := []byte("sh\x00\x00\xff\xff\xff\xff") // Sample.Raw of an event whose Config is 300
	for _, field := range data.Format(300).Fields {
		value, err := field.Value(raw)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(field.Name, value)
	}
	// Output:
	// comm sh
	// pid -1
}
