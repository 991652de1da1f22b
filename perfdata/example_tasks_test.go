package perfdata_test

import (
	"fmt"
	"log"
	"os"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// Samples as they arrive from a running perf. A stored pipe stands in for its output:
//
//	cmd := exec.Command("perf", "record", "--no-buffering", "-o", "-", "--", "./workload")
//	stream, err := cmd.StdoutPipe()
//	...
//	err = cmd.Start()
//	... // read to the end, as below
//	err = cmd.Wait()
//
// Without --no-buffering, perf holds samples back until its ring buffer is half full or the workload ends.
// For thread names and maps, pass the reader to session.FromReader.
func ExampleNewReader_live() {
	stream, err := os.Open("../testdata/corpus/6.1-pipe.data")
	if err != nil {
		log.Fatal(err)
	}
	defer stream.Close()

	r, err := perfdata.NewReader(stream, perfdata.TimeOrder, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer r.Close()

	var s records.Sample
	n := 0
	for r.Next() {
		if r.Record().Type() != records.TypeSample {
			continue
		}
		if err := s.Decode(r.Record()); err != nil {
			log.Fatal(err)
		}
		if n++; n <= 3 {
			fmt.Printf("tid %d time %d ip %#x\n", s.TID, s.Time, s.IP)
		}
	}
	if err := r.Err(); err != nil {
		log.Fatal(err)
	}
	fmt.Println(n, "samples")
	// Output:
	// tid 22707 time 3602179828455 ip 0x7f326d43065a
	// tid 22708 time 3602181630068 ip 0x562430c8225e
	// tid 22707 time 3602181645871 ip 0x562430c8226b
	// 61 samples
}
