package tracefmt

import (
	"fmt"
	"strings"
)

// The header page describes a page of ftrace's own buffer, in the syntax of a format file. A recording
// has no such pages, but perf demands the text, and takes the size of the kernel's long from it.

// What [Data.Append] writes for the empty fields of a Data that was built by hand.
const (
	defaultVersion  = "0.6"
	defaultLongSize = 8
	defaultPageSize = 4096
)

// kernelLongSize returns the size of a long in the tracepoints' data. It differs from LongSize where
// a 32-bit perf ran on a 64-bit kernel. The commit field of the header page is such a long.
func (d *Data) kernelLongSize() int {
	for line := range strings.Lines(d.HeaderPage) {
		key, value := cutProperty(line)
		if key != "field" {
			continue
		}

		field, ok := formatParser{}.parseField(value)
		if ok && field.Name == "commit" && (field.Size == 4 || field.Size == 8) {
			return field.Size
		}
	}
	return int(d.LongSize)
}

// withDefaults returns a copy of d that has everything which perf demands.
func (d *Data) withDefaults() *Data {
	complete := *d
	if complete.Version == "" {
		complete.Version = defaultVersion
	}
	if complete.LongSize == 0 {
		complete.LongSize = defaultLongSize
	}
	if complete.PageSize == 0 {
		complete.PageSize = defaultPageSize
	}
	if complete.HeaderPage == "" {
		complete.HeaderPage = headerPage(int64(complete.LongSize), int64(complete.PageSize))
	}
	return &complete
}

// headerPage returns the header page of a kernel with the given sizes.
func headerPage(longSize, pageSize int64) string {
	const timestampSize = 8
	dataOffset := timestampSize + longSize

	field := func(declaration string, offset, size int64, signed int) string {
		return fmt.Sprintf("\tfield: %s;\toffset:%d;\tsize:%d;\tsigned:%d;\n", declaration, offset, size, signed)
	}
	return field("u64 timestamp", 0, timestampSize, 0) +
		field("local_t commit", timestampSize, longSize, 1) +
		field("char data", dataOffset, max(pageSize-dataOffset, 0), 0)
}
