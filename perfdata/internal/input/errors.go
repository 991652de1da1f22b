package input

import (
	"fmt"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/fault"
)

// The limits behind ErrLimit that several layers share. docs/limits.md says how
// they compare with what perf writes.
const (
	// BaseAllowance is how many bytes any input may unpack to, or queue.
	BaseAllowance = 256 << 20
	// MaxExpansion is how many bytes each byte of input may unpack to, beyond that.
	MaxExpansion = 4096
	// MaxZstdWindow is the largest history that a zstd frame may ask for.
	MaxZstdWindow = 128 << 20
	// MaxCopy is the size of the largest section or record that is copied into memory.
	MaxCopy = 1 << 30
)

// CheckUnpacked returns an error if size is above the limit that the user has set, where 0 is none.
func CheckUnpacked(size, limit int64) error {
	if limit <= 0 || size <= limit {
		return nil
	}
	return fmt.Errorf("it unpacks to more than the %d bytes that were allowed", limit)
}

// Damage returns the error for input that cannot be read. cause is one of the
// Err values of package header, and field may be empty.
func Damage(pos header.Position, field string, cause error, detail string) error {
	return &header.FormatError{Pos: pos, Field: field, Err: fmt.Errorf("%w: %s", cause, detail)}
}

// Shrank returns the error for bytes that were there when the file was opened, and are gone.
func Shrank(pos header.Position) error {
	return Damage(pos, "", header.ErrTruncated, fault.ErrShrank.Error())
}
