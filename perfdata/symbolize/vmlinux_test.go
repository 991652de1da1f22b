package symbolize_test

import (
	"encoding/hex"
	"fmt"
	"path"
	"slices"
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

// A library stands for the kernel, with its function private as the reference symbol.
// kallsyms calls that by another name, and has it at yet another address than the file and the recording.
func TestKernelNamedByKallsymsTakesLinesFromVmlinux(t *testing.T) {
	root := t.TempDir()
	put(t, root, "vmlinux", stored("dwarf4", "lib.so"))
	list := put(t, t.TempDir(), "kallsyms", []byte("ffffffff81000000 t private\nffffffff81000000 T alias\n"))
	image := mapping(records.ModeKernel, kernelText, "[kernel.kallsyms]private", libraryID)
	image.PID = -1
	image.Pgoff = kernelText

	// addr2line.txt has these for the address 0x409.
	want := []string{"inner inline.c:4", "middle inline.c:8", "alias inline.c:15"}
	r := resolve(symbolize.Options{Symfs: root, Kallsyms: list, Lines: true, Hermetic: true}, "", image)
	var got []string
	for _, l := range r.Lookup(r.frame(kernelText + 9)) {
		got = append(got, fmt.Sprintf("%s %s:%d", l.Function, path.Base(l.File), l.Line))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q; %s", got, want, r.Summary())
	}

	r = resolve(symbolize.Options{Kallsyms: list, Lines: true, Hermetic: true}, "", image)
	r.expect(t, kernelText+9, "alias")
	r.expectSummary(t, "")
}
