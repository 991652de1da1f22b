package perfdata

import (
	"fmt"
	"sync"
)

// A yield is what some compressed bytes unpacked to.
type yield struct{ in, out, samples, others int64 }

// An expansion bounds what all of a reader's zstd streams unpack to, and with that the time and memory they can cost.
type expansion struct {
	trusted bool
	mu      sync.Mutex
	sum     yield
}

// add returns the limit that the streams have passed, or "".
func (e *expansion) add(y yield) string {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.sum = yield{e.sum.in + y.in, e.sum.out + y.out, e.sum.samples + y.samples, e.sum.others + y.others}
	for _, limit := range [...]struct {
		got, base, perByte int64
		what               string
	}{
		{e.sum.out, baseAllowance, maxExpansion, "bytes"},
		{e.sum.samples, 1 << 24, 32, "samples"},
		{e.sum.others, 1 << 20, 8, "records that are not samples"},
	} {
		if limit.got > limit.base+limit.perByte*e.sum.in && !e.trusted {
			return fmt.Sprintf("each byte unpacks to more than %d %s, which only a trusted input may", limit.perByte, limit.what)
		}
	}
	return ""
}
