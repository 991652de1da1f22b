package writer_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

// This reads a recording and writes a compressed copy.
func Example() {
	check := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(dir)
	in, out := "../testdata/corpus/built-big-endian.data", filepath.Join(dir, "copy.data")

	f, err := perfdata.Open(in, nil)
	check(err)
	defer f.Close()
	w, err := writer.Create(out, f.Meta(), &writer.Options{Zstd: 3})
	check(err)
	defer w.Abort()

	var s records.Sample
	r := f.Records(perfdata.TimeOrder)
	for r.Next() {
		rec := r.Record() // valid until the next call of Next
		if rec.Type() == records.TypeSample {
			check(s.Decode(rec))
			fmt.Printf("tid %d ip %#x\n", s.TID, s.IP)
		}
		check(w.Copy(rec))
	}
	check(r.Err())
	check(w.Close())
	// Output:
	// tid 101 ip 0x401000
	// tid 101 ip 0x401010
	// tid 101 ip 0x401020
}
