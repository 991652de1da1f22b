package fault

import "errors"

// ErrText is the cause of damage where text, such as a message that was written
// to the same pipe, stands in the place of a record.
var ErrText = errors.New("text instead of a record")
