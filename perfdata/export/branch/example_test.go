package branch_test

import (
	"fmt"
	"io"
	"log"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/export/branch"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

func Example() {
	binary, err := objfile.OpenFile("testdata/app")
	if err != nil {
		log.Fatal(err)
	}
	defer binary.Close()

	f, err := perfdata.Open("testdata/perf.data", nil)
	if err != nil {
		log.Fatal(err)
	}
	defer f.Close()

	s := session.New(f, nil)
	defer s.Close()
	profile, err := branch.Collect(s, binary, nil)
	if err != nil {
		log.Fatal(err)
	}
	if err := s.Err(); err != nil {
		log.Print(err) // the profile has what was readable
	}

	out := io.Discard // or the file to give to perf2bolt --pa
	if err := profile.WriteBOLT(out); err != nil {
		log.Fatal(err)
	}
	for _, line := range profile.Summary() {
		fmt.Println(line)
	}
	// Output:
	// branches: 336 counted; left out 48 outside the binary
	// ranges: 266 counted; left out 94 outside the binary
}
