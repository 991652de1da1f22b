package symbolize_test

import (
	"encoding/hex"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

// Both files are testdata/kernel.s, whose second function starts 64 bytes in.
func TestKernelImageAndModuleFilesNameTheirFunctions(t *testing.T) {
	id := must(hex.DecodeString(libraryID))
	const image, module = 0xffffffff9a000000, 0xffffffffc0100000
	b, err := writer.Marshal(perfdata.Meta{Events: []header.Event{{Attr: header.Attr{SampleType: header.SampleIP}}}}, nil,
		&records.Mmap2{Misc: records.ModeKernel, PID: -1, Addr: image, Len: 4096, Pgoff: image, BuildID: id, Filename: []byte("[kernel.kallsyms]_text")},
		&records.Mmap2{Misc: records.ModeKernel, PID: -1, Addr: module, Len: 4096, BuildID: id, Filename: []byte("/lib/modules/demo.ko")},
		&records.Sample{Misc: records.ModeKernel, IP: image + 70}, &records.Sample{Misc: records.ModeKernel, IP: module + 70})
	if err != nil {
		t.Fatal(err)
	}
	f, err := perfdata.FromBytes(b, nil)
	if err != nil {
		t.Fatal(err)
	}
	s := session.New(f, nil)
	z := symbolize.New(s, &symbolize.Options{Symfs: storedDir("kernel")})
	for range 2 {
		s.Next()
		if got := z.Lookup(s.Sample().IP()); len(got) != 1 || got[0].Function != "second" || got[0].Offset != 6 {
			t.Errorf("%s: got %v; %s", s.Sample().IP().ObjectName(), got, z.Summary())
		}
	}
}
