package edit

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// An Instant is one end of a [TimeRange].
type Instant struct {
	NS       uint64
	Relative bool // NS counts from the first sample
}

// A TimeRange includes both its ends. An end that is nil is open, so the zero TimeRange holds all times.
type TimeRange struct{ From, To *Instant }

// ParseTimeRange reads "FROM..TO", in which either end may be missing. An end
// with a unit, such as 2.5s or 300ms, counts from the first sample. One without
// is a time in the recording: seconds if it has a decimal point, as perf script
// prints them, and otherwise nanoseconds, as in JSON.
func ParseTimeRange(text string) (r TimeRange, err error) {
	from, to, ok := strings.Cut(text, "..")
	if !ok {
		from, to, ok = strings.Cut(text, ",") // as perf's --time has it
	}
	if !ok {
		return r, fmt.Errorf("time range %q is not of the form FROM..TO, such as 2s..3.5s", text)
	}

	r.From, err = parseInstant(from)
	if err != nil {
		return r, err
	}
	r.To, err = parseInstant(to)
	if err != nil {
		return r, err
	}

	if r.backwards() {
		return r, fmt.Errorf("time range %q ends before it starts", text)
	}
	return r, nil
}

// parseInstant returns nil for an open end.
func parseInstant(text string) (*Instant, error) {
	text = strings.ReplaceAll(text, " ", "")
	if text == "" {
		return nil, nil
	}
	if ns, err := strconv.ParseUint(text, 10, 64); err == nil {
		return &Instant{NS: ns}, nil
	}

	hasUnit := strings.Trim(text, "0123456789.") != ""
	withUnit := text
	if !hasUnit {
		withUnit += "s"
	}
	duration, err := time.ParseDuration(withUnit)
	if err != nil || duration < 0 {
		return nil, fmt.Errorf("%q is not a time such as 2.5s, 300ms or 1234.567890", text)
	}
	return &Instant{NS: uint64(duration), Relative: hasUnit}, nil
}

// backwards reports whether the range ends before it starts, whatever the recording.
func (r TimeRange) backwards() bool {
	if r.From == nil || r.To == nil {
		return false
	}
	return r.From.Relative == r.To.Relative && r.From.NS > r.To.NS
}
