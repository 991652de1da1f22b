package inspect

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/compat"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

// maxListed is the number of records that do not decode that a Check lists.
const maxListed = 1000

// A Check says what is wrong with a recording.
type Check struct {
	Records     uint64           `json:"records"`
	Samples     uint64           `json:"samples"`
	Faults      []Fault          `json:"faults"`
	Unlisted    int              `json:"faults_not_listed"`
	Warnings    []string         `json:"warnings"`
	Lost        session.Losses   `json:"lost"`
	KernelLeaks uint64           `json:"kernel_leaks"`
	Perf        []compat.Verdict `json:"perf"`
}

// A Fault is one piece of damage.
type Fault struct {
	File         string `json:"file"`
	Offset       int64  `json:"offset"`
	StreamOffset *int64 `json:"stream_offset,omitempty"`
	Field        string `json:"field"`
	Kind         string `json:"kind"`
	Message      string `json:"message"`
}

// Add lists the damage in err, and returns any other error in it.
func (c *Check) Add(err error) (other error) {
	if all, ok := err.(interface{ Unwrap() []error }); ok {
		for _, err := range all.Unwrap() {
			other = errors.Join(other, c.Add(err))
		}
		return other
	}
	e, ok := errors.AsType[*header.FormatError](err)
	if !ok {
		return err
	}
	f := Fault{File: e.Pos.File, Offset: e.Pos.Offset, Field: e.Field, Kind: "unsupported", Message: e.Error()}
	for kind, cause := range map[string]error{
		"corrupt": header.ErrCorrupt, "truncated": header.ErrTruncated, "limit": header.ErrLimit, "not_perf_data": header.ErrNotPerfData,
	} {
		if errors.Is(e, cause) {
			f.Kind = kind
		}
	}
	if e.Pos.Compressed {
		f.StreamOffset = &e.Pos.StreamOffset
	}
	if !slices.ContainsFunc(c.Faults, func(old Fault) bool { return old.Message == f.Message }) {
		c.Faults = append(c.Faults, f)
	}
	return nil
}

// Unopened returns the Check of a file that is too damaged to open, or else err.
func Unopened(err error) (*Check, error) {
	c := &Check{Warnings: []string{}}
	for _, v := range compat.Versions {
		c.Perf = append(c.Perf, compat.Verdict{Version: v.Name, Refuses: true, Reasons: []string{"it has no usable header"}})
	}
	return c, c.Add(err)
}

// Examine decodes all of a recording. The error is from I/O; damage is in the Check.
func Examine(f *perfdata.File) (*Check, error) {
	layout, err := f.Layout()
	if err != nil {
		return nil, err
	}
	c, judge, meta := &Check{Faults: []Fault{}, Warnings: []string{}}, compat.NewJudge(f, layout), f.Meta()
	c.features(meta.Features)
	stored := f.Records(perfdata.Stored)
	for stored.Next() { // the pass below reports damage
		judge.Stored(stored.Record())
	}

	var decoder records.Decoder
	odd := map[string]int{}
	stats, err := Count(f, func(rec *records.Record) {
		body, err := decoder.Decode(rec)
		judge.Decoded(rec, body, err)
		if s, ok := body.(*records.Sample); ok && len(s.Extra) > 0 {
			odd["samples have bytes that no known field explains"]++
		} else if _, ok := body.(*records.Unknown); ok && len(odd) < 100 {
			odd[fmt.Sprintf("records are of type %d, which is unknown", uint32(rec.Type()))]++
		}
		if err != nil && len(c.Faults) >= maxListed {
			c.Unlisted++
		} else if err != nil {
			_ = c.Add(err) // Decode fails with nothing but damage
		}
	})
	if err := c.Add(err); err != nil {
		return nil, err
	}
	for _, fault := range c.Faults {
		_, framing := records.ParseType(fault.Field)
		if framing || slices.Contains([]string{"record", "data", "zstd"}, fault.Field) {
			// To perf, text after a pipe looks like the start of a long record.
			judge.Broken((fault.Kind == "truncated" || strings.Contains(fault.Message, "text instead")) && fault.StreamOffset == nil)
		}
	}
	for _, what := range slices.Sorted(maps.Keys(odd)) {
		c.Warnings = append(c.Warnings, fmt.Sprint(odd[what], " ", what))
	}
	if bits := UnknownBits(meta.Events); bits != "" {
		c.Warnings = append(c.Warnings, bits)
	}
	c.Records, c.Samples, c.Lost, c.KernelLeaks, c.Perf = stats.Records, stats.Samples, stats.Lost, stats.KernelLeaks, judge.Verdicts
	return c, nil
}

func (c *Check) features(set features.Set) {
	_, formatErr := tracefmt.FromFeatures(set)
	_, fileErr := set.EmbeddedFiles()
	errs := []error{formatErr, fileErr}
	for _, sec := range set.Sections() {
		_, err := set.Decode(sec.ID)
		errs = append(errs, err)
	}
	_ = c.Add(errors.Join(errs...)) // these fail with nothing but damage
}

// Text returns the findings for a terminal.
func (c *Check) Text() string {
	var p page
	for _, f := range c.Faults {
		p.line("fault: " + f.Message)
	}
	if c.Unlisted > 0 {
		p.line(fmt.Sprintf("fault: %d more records do not decode", c.Unlisted))
	}
	for _, w := range append([]string{c.Lost.String(), leakText(c.KernelLeaks)}, c.Warnings...) {
		if w != "" {
			p.line("warning: " + w)
		}
	}
	p.line(fmt.Sprintf("%d records and %d samples are readable", c.Records, c.Samples) + when(len(c.Faults) == 0, "; no faults"))
	for _, v := range c.Perf {
		if v.Refuses {
			p.line(fmt.Sprintf("perf %s refuses it: %s", v.Version, strings.Join(v.Reasons, "; ")))
		} else {
			p.line(fmt.Sprintf("perf %s reads it", v.Version) + when(v.Caveat != "", ", but "+v.Caveat))
		}
	}
	return p.String()
}
