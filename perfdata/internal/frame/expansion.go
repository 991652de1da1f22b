package frame

import (
	"fmt"
	"sync"

	"github.com/goperfdata/go-perfdata/perfdata/internal/input"
)

// unpackCounts says what some compressed bytes unpacked to.
type unpackCounts struct {
	compressed int64 // bytes
	unpacked   int64 // bytes
	samples    int64
	others     int64 // records that are not samples
}

// An expansionLimit allows a base amount of something, and more for each compressed byte.
type expansionLimit struct {
	what    string
	base    int64
	perByte int64
}

// Records have limits of their own, as a tiny one costs far more time than its
// bytes do. docs/limits.md says how these compare with what perf writes.
var (
	byteLimit   = expansionLimit{what: "bytes", base: input.BaseAllowance, perByte: input.MaxExpansion}
	sampleLimit = expansionLimit{what: "samples", base: 1 << 24, perByte: 32}
	otherLimit  = expansionLimit{what: "records that are not samples", base: 1 << 20, perByte: 8}
)

func (l *expansionLimit) check(amount, compressed int64) error {
	if amount <= l.base+l.perByte*compressed {
		return nil
	}
	return fmt.Errorf("each byte unpacks to more than %d %s, which only a trusted input may", l.perByte, l.what)
}

// An expansion bounds what all of a reader's zstd streams unpack to, and with that
// the time and memory that they can cost. Their goroutines share it.
type expansion struct {
	mu    sync.Mutex
	total unpackCounts
}

// count adds one more block to the expansion, and returns an error if the total is past a limit.
func (u *Unpacking) count(block unpackCounts) error {
	e := &u.expansion
	e.mu.Lock()
	defer e.mu.Unlock()

	total := &e.total
	total.compressed += block.compressed
	total.unpacked += block.unpacked
	total.samples += block.samples
	total.others += block.others

	if err := input.CheckUnpacked(total.unpacked, u.MaxBytes); err != nil {
		return err
	}
	if u.Trusted {
		return nil
	}

	if err := byteLimit.check(total.unpacked, total.compressed); err != nil {
		return err
	}
	if err := sampleLimit.check(total.samples, total.compressed); err != nil {
		return err
	}
	return otherLimit.check(total.others, total.compressed)
}
