package perfscript

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/goperfdata/go-perfdata/features"
)

// ErrTime is wrapped by the error of [Write] if [Options.Time] is malformed, or needs the
// times of the first and last sample and the recording does not state them.
var ErrTime = errors.New("cannot select the time")

var (
	errTimeSyntax    = errors.New(`it takes seconds, as in "1.5,2 3,", or percentages, as in 10%/2 or 0%-10%,30%-40%`)
	errTimeOrder     = errors.New("the ranges must ascend, and not overlap")
	errTimeBeyond    = errors.New("a range lies outside 0% to 100%")
	errNoSampleTimes = errors.New("the recording does not state its first and last sample; " +
		"perf record --timestamp-boundary does")
)

// openEnd is the end of a range of times that has none.
const openEnd = math.MaxUint64

// selectTimes returns the ranges of --time in nanoseconds.
func selectTimes(opts *Options, set features.Set) ([]interval, error) {
	if opts.Time == "" {
		return nil, nil
	}
	inPercent := strings.Contains(opts.Time, "%")

	var recorded features.SampleTime
	if inPercent || opts.RelativeTime {
		if set.Get(&recorded) != nil || recorded == (features.SampleTime{}) {
			return nil, errNoSampleTimes
		}
	}
	if inPercent {
		return parsePercentRanges(opts.Time, recorded)
	}

	// With --reltime, the times count from the first sample.
	return parseSecondRanges(opts.Time, recorded.First)
}

// parseSecondRanges parses ranges such as "1.5,2 3,", whose times count from origin. An end that is missing or 0 is open.
func parseSecondRanges(text string, origin uint64) ([]interval, error) {
	var ranges []interval
	for _, item := range splitSecondRanges(text) {
		firstText, lastText, hasComma := strings.Cut(item, ",")
		first, firstOK := parseSeconds(firstText)
		last, lastOK := parseSeconds(lastText)
		if !hasComma || !firstOK || !lastOK {
			return nil, errTimeSyntax
		}

		span := interval{first: origin + first, last: origin + last}
		if last == 0 {
			span.last = openEnd
		}
		overlaps := len(ranges) > 0 && ranges[len(ranges)-1].last >= span.first
		if overlaps || span.last < span.first {
			return nil, errTimeOrder
		}
		ranges = append(ranges, span)
	}

	if len(ranges) == 0 {
		return nil, errTimeSyntax
	}
	return ranges, nil
}

// splitSecondRanges splits at spaces, except those between a comma and its end, as in "1, 2".
func splitSecondRanges(text string) []string {
	var items []string
	for word := range strings.FieldsSeq(text) {
		endsPrevious := len(items) > 0 && strings.HasSuffix(items[len(items)-1], ",")
		if endsPrevious {
			items[len(items)-1] += word
		} else {
			items = append(items, word)
		}
	}
	return items
}

// parseSeconds turns seconds with up to nine decimals into nanoseconds, without rounding. "" is 0.
func parseSeconds(text string) (ns uint64, ok bool) {
	const decimals = 9
	whole, fraction, _ := strings.Cut(text, ".")
	if len(fraction) > decimals {
		return 0, false
	}

	digits := whole + fraction + strings.Repeat("0", decimals-len(fraction))
	ns, err := strconv.ParseUint(digits, 10, 64)
	return ns, err == nil
}

// parsePercentRanges parses a list of parts of the time between the first and the last sample.
func parsePercentRanges(text string, recorded features.SampleTime) ([]interval, error) {
	duration := float64(recorded.Last - recorded.First)
	timeAt := func(share float64) uint64 { return uint64(float64(recorded.First) + math.Round(share*duration)) }

	var ranges []interval
	for item := range strings.SplitSeq(strings.TrimSuffix(text, ","), ",") {
		from, to, ok := parsePercentRange(item)
		if !ok {
			return nil, errTimeSyntax
		}
		within := min(from, to) >= 0 && max(from, to) <= 1
		if !within {
			return nil, errTimeBeyond
		}

		// A sample on the border of two parts belongs to the later one.
		span := interval{first: timeAt(from), last: timeAt(to)}
		if span.last > span.first && span.last != recorded.Last {
			span.last--
		}
		ranges = append(ranges, span)
	}
	return ranges, nil
}

// parsePercentRange parses "30%-40%", "10%/4" for the same, or "10%" for the first tenth. The results are shares of 1.
func parsePercentRange(text string) (from, to float64, ok bool) {
	if fromText, toText, isRange := strings.Cut(text, "-"); isRange {
		from, fromOK := parsePercent(fromText)
		to, toOK := parsePercent(toText)
		return from, to, fromOK && toOK
	}

	sizeText, numberText, isNumbered := strings.Cut(text, "/")
	if !isNumbered {
		numberText = "1"
	}
	size, ok := parsePercent(sizeText)
	number, err := strconv.Atoi(numberText)
	return size * float64(number-1), size * float64(number), ok && size > 0 && err == nil
}

func parsePercent(text string) (share float64, ok bool) {
	digits, hasSign := strings.CutSuffix(strings.TrimSpace(text), "%")
	percent, err := strconv.ParseFloat(digits, 64)
	return percent / 100, hasSign && err == nil
}
