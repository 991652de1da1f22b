package edit_test

import (
	"fmt"
	"io"
	"log"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

// This cuts a recording down to a fixture that can be published, and that an older perf reads.
func ExampleCopy() {
	f, err := perfdata.Open("../../testdata/corpus/7.3-callchain.data", nil)
	if err != nil {
		log.Fatal(err)
	}
	defer f.Close()
	report, err := edit.Copy(f, edit.Output{Writer: io.Discard}, nil,
		edit.Filter{Every: 1000}, edit.Scrub{}, edit.Retarget{Version: "6.1"})
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(report.Notes[0])
	// Output: shrank attrs from 144 to 128 bytes
}
