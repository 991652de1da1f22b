package symbolize_test

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

func TestKernelImageAndModuleFilesNameTheirFunctions(t *testing.T) {
	const source = ".text\n.globl _text\n_text:\n.skip 64\n.type second,@function\nsecond:\n.skip 64\n.size second,64\n"
	symfs, id := t.TempDir(), bytes.Repeat([]byte{0xab}, 20)
	for name, flag := range map[string]string{"vmlinux": "-Wl,-Ttext=0xffffffff81000000,-e,_text", "demo.ko": "-r"} {
		gcc := exec.Command(testenv.Tool(t, "gcc"), "-x", "assembler", "-", "-nostdlib", "-static", flag,
			"-Wl,--build-id=0x"+strings.Repeat("ab", 20), "-o", filepath.Join(symfs, name))
		gcc.Stdin = strings.NewReader(source)
		testenv.Output(t, gcc)
	}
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
	z := symbolize.New(s, &symbolize.Options{Symfs: symfs})
	for range 2 {
		s.Next()
		if got := z.Lookup(s.Sample().IP()); len(got) != 1 || got[0].Function != "second" || got[0].Offset != 6 {
			t.Errorf("%s: got %v; %s", s.Sample().IP().ObjectName(), got, z.Summary())
		}
	}
}
