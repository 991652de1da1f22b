package perfdata

import "github.com/goperfdata/go-perfdata/header"

// A FormatError reports input that cannot be read, with its place and cause.
type FormatError = header.FormatError

// The causes that a [FormatError] wraps. Package header describes them.
var (
	ErrNotPerfData = header.ErrNotPerfData
	ErrCorrupt     = header.ErrCorrupt
	ErrTruncated   = header.ErrTruncated
	ErrLimit       = header.ErrLimit
)
