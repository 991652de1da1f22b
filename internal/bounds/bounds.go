// Package bounds has the limits of the format that the writer enforces, and that its callers keep within.
package bounds

import "github.com/goperfdata/go-perfdata/records"

// The levels of compression that perf knows.
const (
	MinZstdLevel = 1
	MaxZstdLevel = 22
)

// MaxPipeFeature is the most that a FEATURE record holds, after its header and the 8 bytes of the feature's id.
const MaxPipeFeature = records.MaxSize - records.HeaderSize - 8
