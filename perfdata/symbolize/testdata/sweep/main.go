// Sweep writes a recording with a sample at every byte of a library's code, for perf to name.
// The library is mapped so that a sample's address is the one in the file.
//
//	sweep LIBRARY OUT
package main

import (
	"debug/elf"
	"log"
	"os"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

const pid = 7

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: sweep LIBRARY OUT")
	}
	if err := sweep(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func sweep(library, out string) error {
	f, err := elf.Open(library)
	if err != nil {
		return err
	}
	defer f.Close()

	bodies := []records.Body{
		&records.Mmap{Misc: records.ModeUser, PID: pid, TID: pid, Len: 1 << 20, Filename: []byte(library)},
	}
	for _, s := range f.Sections {
		if s.Flags&elf.SHF_EXECINSTR == 0 {
			continue
		}
		for i := range s.Size {
			bodies = append(bodies, &records.Sample{Misc: records.ModeUser, PID: pid, TID: pid, IP: s.Offset + i})
		}
	}

	attr := header.Attr{Type: header.TypeSoftware, SamplePeriod: 1, SampleType: header.SampleIP | header.SampleTID}
	content, err := writer.Marshal(perfdata.Meta{Events: []header.Event{{Attr: attr}}}, nil, bodies...)
	if err != nil {
		return err
	}
	return os.WriteFile(out, content, 0o600)
}
