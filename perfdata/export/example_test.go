package export_test

import (
	"fmt"
	"io"
	"log"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
)

func ExampleCollect() {
	f, err := perfdata.Open("../../testdata/corpus/6.1-callchain.data", nil)
	if err != nil {
		log.Fatal(err)
	}
	defer f.Close()
	s := session.New(f, nil)
	defer s.Close()

	p, err := export.Collect(s, &export.Options{Symbolizer: symbolize.New(s, nil)})
	if err != nil {
		log.Fatal(err)
	}
	if err := s.Err(); err != nil {
		log.Print("the profile has only what was readable: ", err)
	}
	if err := p.WritePprof(io.Discard); err != nil { // or WriteFolded, or WriteFlameGraph
		log.Fatal(err)
	}
	fmt.Println(p.Events())
	for _, row := range p.Top(export.ByProcess) {
		fmt.Printf("%.2f%% %d %s\n", 100*row.SelfShare, row.Samples, row.Name)
	}
	// Output:
	// [cpu-clock]
	// 69.70% 46 workload
	// 30.30% 20 worker
}
