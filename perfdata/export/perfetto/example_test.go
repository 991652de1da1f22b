package perfetto_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/perfdata/export/perfetto"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
)

func Example() {
	f, err := perfdata.Open("../../../testdata/corpus/stacks/amd64.data", nil)
	if err != nil {
		log.Fatal(err)
	}
	defer f.Close()

	s := session.New(f, nil)
	defer s.Close()
	symbols := symbolize.New(s, &symbolize.Options{Symfs: "../../../testdata/corpus/stacks", Unwind: true})
	defer symbols.Close()

	var trace bytes.Buffer // or the file to open in ui.perfetto.dev
	if err := perfetto.Write(&trace, s, &export.Options{Symbolizer: symbols}); err != nil {
		log.Fatal(err)
	}
	if err := s.Err(); err != nil {
		log.Print(err) // the trace has what was readable
	}

	fmt.Println("names the signal handler:", bytes.Contains(trace.Bytes(), []byte("on_signal")))
	// Output: names the signal handler: true
}
