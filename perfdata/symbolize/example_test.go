package symbolize_test

import (
	"fmt"
	"log"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

func Example() {
	// A recording from another machine, with a sample in the kernel and one in a program.
	const text = 0xffffffff9a000000
	meta := perfdata.Meta{Events: []header.Event{{Attr: header.Attr{SampleType: header.SampleIP | header.SampleTID}}}}
	b, err := writer.Marshal(meta, nil,
		&records.Mmap{Misc: records.ModeKernel, PID: -1, Addr: text, Len: 1 << 20, Pgoff: text, Filename: []byte("[kernel.kallsyms]_text")},
		&records.Mmap{Misc: records.ModeUser, PID: 7, TID: 7, Addr: 0x1000, Len: 0x1000, Filename: []byte("/missing/demo")},
		&records.Sample{Misc: records.ModeKernel, PID: 7, TID: 7, IP: text + 0x110},
		&records.Sample{Misc: records.ModeUser, PID: 7, TID: 7, IP: 0x1010},
	)
	if err != nil {
		log.Fatal(err)
	}
	f, err := perfdata.FromBytes(b, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer f.Close()

	s := session.New(f, nil)
	defer s.Close()
	z := symbolize.New(s, &symbolize.Options{Kallsyms: "testdata/kallsyms"})
	defer z.Close()
	for s.Next() {
		for _, l := range z.Lookup(s.Sample().IP()) {
			fmt.Printf("%s+%#x\n", l.Function, l.Offset)
		}
	}
	if err := s.Err(); err != nil {
		log.Fatal(err)
	}
	fmt.Println(z.Summary())
	// Output:
	// schedule+0x10
	// no symbols for /missing/demo (not found): give the recorded files with --symfs
}
