package header_test

import (
	"errors"
	"fmt"

	"github.com/goperfdata/go-perfdata/header"
)

func ExampleAttr() {
	attr := header.Attr{
		Type: header.TypeSoftware, SamplePeriod: 99, SampleType: header.SampleIP | header.SampleCallchain,
		Flags: header.FlagFreq | header.FlagExcludeKernel | header.FlagExcludeHV, SampleMaxStack: 32,
	}
	attr.Size = attr.MinSize()
	fmt.Println(attr.DefaultName())
	fmt.Println(attr)
	// Output:
	// cpu-clock:u
	// type=1 size=112 sample_period=99 sample_type="IP|CALLCHAIN" flags="exclude_kernel|exclude_hv|freq" sample_max_stack=32
}

func ExampleFormatError() {
	var h header.File
	err := h.Decode([]byte("PERFILE2"))
	fmt.Println(err)
	fmt.Println(errors.Is(err, header.ErrTruncated))
	// Output:
	// offset 0x0: header.size: truncated data
	// true
}
