package perfdata_test

import (
	"fmt"
	"log"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

func ExampleOpen() {
	f, err := perfdata.Open("../testdata/corpus/built-big-endian-zstd.data", nil)
	if err != nil {
		log.Fatal(err)
	}
	defer f.Close()
	events := f.Meta().Events

	var s records.Sample
	r := f.Records(perfdata.TimeOrder)
	for r.Next() {
		if r.Record().Type() != records.TypeSample {
			continue
		}
		if err := s.Decode(r.Record()); err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s tid %d ip %#x\n", events[s.Event].Name, s.TID, s.IP)
	}
	if err := r.Err(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// cpu-clock tid 101 ip 0x401000
	// cpu-clock tid 101 ip 0x401010
	// cpu-clock tid 101 ip 0x401020
}
