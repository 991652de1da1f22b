package perfdata

import (
	"errors"
	"fmt"

	"github.com/goperfdata/go-perfdata/header"
)

// A FormatError reports input that cannot be read, with its place and cause.
type FormatError = header.FormatError

// The causes that a [FormatError] wraps. Package header describes them.
var (
	ErrNotPerfData = header.ErrNotPerfData
	ErrCorrupt     = header.ErrCorrupt
	ErrTruncated   = header.ErrTruncated
	ErrLimit       = header.ErrLimit
)

func damage(pos header.Position, field string, cause error, detail string) error {
	return &FormatError{Pos: pos, Field: field, Err: fmt.Errorf("%w: %s", cause, detail)}
}

// named gives a file name to an error from a package that does no I/O.
func named(err error, name string) error {
	if e, ok := errors.AsType[*FormatError](err); ok {
		e.Pos.File = name
	}
	return err
}
