package shrink_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer/edit"
	"github.com/goperfdata/go-perfdata/writer/shrink"
)

// Find the least of a recording that has a sample of thread 22772.
func ExampleReduce() {
	f, err := perfdata.Open("../../testdata/corpus/7.3-callchain.data", nil)
	if err != nil {
		log.Fatal(err)
	}
	defer f.Close()

	hasThread := func(path string) (bool, error) {
		candidate, err := perfdata.Open(path, nil)
		if err != nil {
			return false, err
		}
		defer candidate.Close()

		r := candidate.Records(perfdata.FileOrder)
		for r.Next() {
			_, tid, _ := r.Record().Task()
			if r.Record().Type() == records.TypeSample && tid == 22772 {
				return true, nil
			}
		}
		return false, r.Err()
	}

	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	out := edit.Output{Path: filepath.Join(dir, "small.data")}
	report, err := shrink.Reduce(context.Background(), f, out, hasThread, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.After.Records, "record and", report.After.Features, "features")
	// Output: 1 record and 0 features
}
