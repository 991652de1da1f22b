package edit_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

// This keeps the samples of one thread, and takes their stacks away.
func ExampleSampleFunc() {
	f, err := perfdata.Open("../../testdata/corpus/6.1-callchain.data", nil)
	if err != nil {
		log.Fatal(err)
	}
	defer f.Close()

	step := edit.SampleFunc(func(s *session.Sample) (keep bool, err error) {
		s.Record.Callchain = nil
		return s.Comm == "worker", nil
	})

	var out bytes.Buffer
	report, err := edit.Copy(f, edit.Output{Writer: &out}, nil, step)
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(report.DroppedByType["SAMPLE"], "samples dropped")
	fmt.Println(report.Notes)
	// Output:
	// 46 samples dropped
	// [SAMPLE records that were changed: 20]
}
