package edit

import (
	"fmt"
	"math"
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
	if r.From, err = parseInstant(from); err != nil {
		return r, err
	}
	if r.To, err = parseInstant(to); err == nil && r.From != nil && r.To != nil && r.From.Relative == r.To.Relative && r.From.NS > r.To.NS {
		err = fmt.Errorf("time range %q ends before it starts", text)
	}
	return r, err
}

func parseInstant(text string) (*Instant, error) {
	text = strings.ReplaceAll(text, " ", "")
	if text == "" {
		return nil, nil
	}
	if ns, err := strconv.ParseUint(text, 10, 64); err == nil {
		return &Instant{NS: ns}, nil
	}
	relative := strings.Trim(text, "0123456789.") != ""
	d, err := time.ParseDuration(text)
	if !relative {
		d, err = time.ParseDuration(text + "s")
	}
	if err != nil || d < 0 {
		return nil, fmt.Errorf("%q is not a time such as 2.5s, 300ms or 1234.567890", text)
	}
	return &Instant{uint64(d), relative}, nil
}

// bounds returns the range in the recording's time.
func (r TimeRange) bounds(firstSample uint64) (from, to uint64) {
	at := func(i *Instant, open uint64) uint64 {
		switch {
		case i == nil:
			return open
		case i.Relative:
			return firstSample + i.NS
		}
		return i.NS
	}
	return at(r.From, 0), at(r.To, math.MaxUint64)
}
