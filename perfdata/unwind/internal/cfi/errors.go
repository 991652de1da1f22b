package cfi

import (
	"errors"
	"fmt"
)

// Why there is no row or no value. Test for them with [errors.Is].
var (
	// ErrNotCovered says that a table has nothing for an address. It is never wrapped.
	ErrNotCovered = errors.New("no call frame information for the address")

	// ErrDamaged says that the bytes break the format.
	ErrDamaged = errors.New("damaged call frame information")

	// ErrUnsupported says that the bytes use a feature that is not known, or pass a limit.
	ErrUnsupported = errors.New("unsupported call frame information")

	// ErrRegister says that an expression needs a register whose value is not known.
	ErrRegister = errors.New("register is not known")

	// ErrMemory says that an expression reads memory that is not at hand.
	ErrMemory = errors.New("memory is not known")
)

// An Error says where and why a table cannot be read.
type Error struct {
	Section string // ".eh_frame", ".eh_frame_hdr" or ".debug_frame"
	Offset  int    // in the section
	Detail  string
	Err     error // ErrDamaged or ErrUnsupported
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s: offset %#x: %v: %s", e.Section, e.Offset, e.Err, e.Detail)
}

// Unwrap returns e.Err.
func (e *Error) Unwrap() error { return e.Err }
