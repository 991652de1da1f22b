package firefox_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/perfdata/export/firefox"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
)

func ExampleWrite() {
	f, err := perfdata.Open("../../../testdata/corpus/6.1-callchain.data", nil)
	if err != nil {
		log.Fatal(err)
	}
	defer f.Close()
	s := session.New(f, nil)
	defer s.Close()
	names := symbolize.New(s, nil)
	defer names.Close()

	var out bytes.Buffer // or a file, to open in the Firefox Profiler
	if err := firefox.Write(&out, s, &export.Options{Symbolizer: names}); err != nil {
		log.Fatal(err)
	}
	if err := s.Err(); err != nil {
		log.Print("the profile has only what was readable: ", err)
	}

	var profile struct {
		Threads []struct {
			Name    string
			Samples struct{ Length int }
		}
	}
	if err := json.Unmarshal(out.Bytes(), &profile); err != nil {
		log.Fatal(err)
	}
	samples := map[string]int{}
	for _, thread := range profile.Threads {
		samples[thread.Name] += thread.Samples.Length
	}
	fmt.Println(samples)
	// Output: map[worker:20 workload:46]
}
