// Scan is the benchmark's job on the public API: it decodes every sample and
// prints their number and the wrapping sum of ip, tid, time and callchain.
//
//	scan [-order file|time] FILE
//
// On damaged input it prints the result so far and exits with 1.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

var orders = map[string]perfdata.Order{"file": perfdata.FileOrder, "time": perfdata.TimeOrder}

func main() {
	name := flag.String("order", "file", "read in `file` or time order")
	flag.Parse()
	order, ok := orders[*name]
	if !ok || flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: scan [-order file|time] FILE")
		os.Exit(2)
	}

	samples, sum, err := scan(flag.Arg(0), order)
	fmt.Printf("%d %016x\n", samples, sum)
	if err != nil {
		fmt.Fprintln(os.Stderr, "scan:", err)
		os.Exit(1)
	}
}

// open reads a file, or a pipe on standard input if path is "-".
func open(path string, order perfdata.Order) (*perfdata.Reader, error) {
	if path == "-" {
		return perfdata.NewReader(os.Stdin, order, &perfdata.Options{Name: "stdin"})
	}
	f, err := perfdata.Open(path, nil)
	if err != nil {
		return nil, err
	}
	return f.Records(order), nil
}

func scan(path string, order perfdata.Order) (samples, sum uint64, err error) {
	r, err := open(path, order)
	if err != nil {
		return 0, 0, err
	}
	defer r.Close()

	var s records.Sample
	var firstDecodeErr error
	rec := r.Record() // Next fills the same Record each time
	for r.Next() {
		if rec.Type() != records.TypeSample {
			continue
		}
		if err := s.Decode(rec); err != nil {
			if firstDecodeErr == nil {
				firstDecodeErr = err
			}
			// A sample of an unknown event counts all the same.
			if !errors.Is(err, records.ErrUnknownEvent) {
				continue
			}
		}

		samples++
		sum += s.IP + uint64(uint32(s.TID)) + s.Time
		for _, pc := range s.Callchain {
			sum += pc
		}
	}
	return samples, sum, errors.Join(firstDecodeErr, r.Err())
}
