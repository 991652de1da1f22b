package objfile

import (
	"bytes"
	"hash/crc32"
	"os"
)

// This file has what must read a file from end to end, which only files without a build id
// need. The pages that it has read are given back as it goes, or the whole file would stay resident.

// scanStep is how much of a mapped file a scan keeps resident. It is a multiple of every page size.
const scanStep = 2 << 20

// sameContent compares two files, of which one that has shrunk equals nothing.
func sameContent(a, b Blob) bool {
	if isSameMapping(a, b) {
		return true
	}

	same := false
	err := guard(func() error {
		same = equalBytes(a, b)
		return nil
	})
	return same && err == nil
}

// isSameMapping reports whether two blobs map the same bytes of one file, perhaps through different paths.
func isSameMapping(a, b Blob) bool {
	first := mappingOf(a)
	second := mappingOf(b)
	if first == nil || second == nil {
		return false
	}
	return os.SameFile(first.info, second.info) && first.hasStamp(second.info)
}

func equalBytes(a, b Blob) bool {
	size := len(a.Bytes())
	if len(b.Bytes()) != size {
		return false
	}

	for from := 0; from < size; {
		to := from + min(scanStep, size-from)
		same := bytes.Equal(a.Bytes()[from:to], b.Bytes()[from:to])
		doneWith(a, from, to)
		doneWith(b, from, to)
		if !same {
			return false
		}
		from = to
	}
	return true
}

// checksum returns what .gnu_debuglink says of a debug file.
func checksum(b Blob) uint32 {
	data := b.Bytes()

	var sum uint32
	for from := 0; from < len(data); {
		to := from + min(scanStep, len(data)-from)
		sum = crc32.Update(sum, crc32.IEEETable, data[from:to])
		doneWith(b, from, to)
		from = to
	}
	return sum
}

// doneWith takes a range of a mapped file out of resident memory. A page comes back if it is read again.
func doneWith(b Blob, from, to int) {
	if mappingOf(b) != nil {
		dropPages(b.Bytes()[from:to])
	}
}
