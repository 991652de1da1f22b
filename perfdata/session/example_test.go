package session_test

import (
	"fmt"
	"log"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

func Example() {
	f, err := perfdata.Open("../../testdata/corpus/built-big-endian.data", nil)
	if err != nil {
		log.Fatal(err)
	}
	defer f.Close()

	s := session.New(f, nil)
	defer s.Close()
	var stack []session.Frame
	for s.Next() {
		sample := s.Sample()
		stack = sample.AppendStack(stack[:0])
		if top := stack[0]; top.Map != nil {
			fmt.Printf("%s %s: %d frames, in %s+%#x\n",
				sample.Comm, s.Events()[sample.Event].Name, len(stack), top.Map.Object.Name, top.Map.FileOffset(top.Address))
		}
	}
	if err := s.Err(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// built cpu-clock: 4 frames, in /usr/bin/built+0x1000
	// built cpu-clock: 4 frames, in /usr/bin/built+0x1010
	// built cpu-clock: 4 frames, in /usr/bin/built+0x1020
}
