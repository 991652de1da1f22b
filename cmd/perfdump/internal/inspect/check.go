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
	"github.com/goperfdata/go-perfdata/internal/text"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

const (
	// maxListed is the number of faults from which a Check only counts further damaged records.
	maxListed = 1000
	// maxUnknownTypes is the number of unknown record types that a Check warns of.
	maxUnknownTypes = 100
)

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

func newFault(e *header.FormatError) Fault {
	fault := Fault{
		File:    e.Pos.File,
		Offset:  e.Pos.Offset,
		Field:   e.Field,
		Kind:    kindName(e),
		Message: e.Error(),
	}
	if e.Pos.Compressed {
		fault.StreamOffset = &e.Pos.StreamOffset
	}
	return fault
}

func kindName(err error) string {
	switch {
	case errors.Is(err, header.ErrCorrupt):
		return "corrupt"
	case errors.Is(err, header.ErrTruncated):
		return "truncated"
	case errors.Is(err, header.ErrLimit):
		return "limit"
	case errors.Is(err, header.ErrNotPerfData):
		return "not_perf_data"
	default:
		return "unsupported"
	}
}

// splitDamage takes apart an error that may join several. It returns the damage
// to a recording in it, and the rest, which is from I/O.
func splitDamage(err error) (damage []*header.FormatError, rest error) {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		if e, isDamage := errors.AsType[*header.FormatError](err); isDamage {
			return []*header.FormatError{e}, nil
		}
		return nil, err
	}

	for _, part := range joined.Unwrap() {
		partDamage, partRest := splitDamage(part)
		damage = append(damage, partDamage...)
		rest = errors.Join(rest, partRest)
	}
	return damage, rest
}

// list adds damage to the faults. Several passes can come across the same damage, which is listed once.
func (c *Check) list(damage ...*header.FormatError) {
	for _, e := range damage {
		fault := newFault(e)
		isSame := func(listed Fault) bool { return listed.Message == fault.Message }
		if !slices.ContainsFunc(c.Faults, isSame) {
			c.Faults = append(c.Faults, fault)
		}
	}
}

// listDecodeError lists an error of decoding bytes in memory, which can only be damage or nil.
func (c *Check) listDecodeError(err error) {
	damage, _ := splitDamage(err)
	c.list(damage...)
}

// Unopened returns the Check of a file that is too damaged to open, or else err.
func Unopened(err error) (*Check, error) {
	c := &Check{Warnings: []string{}, Perf: compat.Unopened()}
	damage, rest := splitDamage(err)
	c.list(damage...)
	return c, rest
}

// Examine decodes all of a recording. The error is from I/O; damage is in the Check.
//
// It reads the records twice. Whether perf refuses a file depends on the records
// as they are stored, while faults and counts are of their content.
func Examine(f *perfdata.File) (*Check, error) {
	layout, err := f.Layout()
	if err != nil {
		return nil, err
	}
	meta := f.Meta()

	c := &Check{Faults: []Fault{}, Warnings: []string{}}
	c.examineFeatures(meta.Features)

	judge := compat.NewJudge(f, layout)
	stored := f.Records(perfdata.Stored)
	for stored.Next() { // the pass below reports damage
		judge.Stored(stored.Record())
	}

	examiner := recordExaminer{
		check:        c,
		judge:        judge,
		events:       meta.Events,
		unknownTypes: map[records.Type]int{},
	}
	stats, err := Count(f, examiner.examine)
	damage, err := splitDamage(err)
	if err != nil {
		return nil, err
	}
	c.list(damage...)
	for _, e := range damage {
		judge.Damaged(e)
	}

	c.Warnings = append(c.Warnings, examiner.warnings()...)
	if warning := UnknownBits(meta.Events); warning != "" {
		c.Warnings = append(c.Warnings, warning)
	}

	c.Records = stats.Records
	c.Samples = stats.Samples
	c.Lost = stats.Lost
	c.KernelLeaks = stats.KernelLeaks
	c.Perf = judge.Verdicts
	return c, nil
}

func (c *Check) examineFeatures(set features.Set) {
	// These hold formats of their own, which decoding the feature does not look into.
	_, err := tracefmt.FromFeatures(set)
	c.listDecodeError(err)
	_, err = set.EmbeddedFiles()
	c.listDecodeError(err)

	for _, sec := range set.Sections() {
		_, err := set.Decode(sec.ID)
		c.listDecodeError(err)

		isBPF := sec.ID == features.IDBPFProgInfo || sec.ID == features.IDBPFBTF
		if isBPF && len(sec.Data) == 0 {
			warning := fmt.Sprintf("feature %v lacks its count, as it does from perf 6.17 when it is empty", sec.ID)
			c.Warnings = append(c.Warnings, warning)
		}
	}
}

// A recordExaminer decodes each record for a Check and a Judge. It counts what
// is odd but no fault, since a newer perf may have written it.
type recordExaminer struct {
	check   *Check
	judge   *compat.Judge
	events  []header.Event
	decoder records.Decoder

	samplesWithExtra int
	unknownTypes     map[records.Type]int
}

func (x *recordExaminer) examine(rec *records.Record) {
	body, err := x.decoder.Decode(rec)
	x.judge.Decoded(rec, body, err)
	if err != nil {
		x.noteDamage(err)
	}

	switch body := body.(type) {
	case *records.Sample:
		if len(body.Extra) > 0 {
			x.samplesWithExtra++
		}
		x.examineCounters(rec, body)
	case *records.Unknown:
		if len(x.unknownTypes) < maxUnknownTypes {
			x.unknownTypes[rec.Type()]++
		}
	}
}

func (x *recordExaminer) examineCounters(rec *records.Record, s *records.Sample) {
	// An event that a pipe announces after its first samples is not in the file's metadata.
	if s.Event >= len(x.events) {
		return
	}

	if fault := strayCounter(rec, s, x.events); fault != nil {
		x.noteDamage(fault)
		x.judge.StrayCounter()
	}
}

// noteDamage lists the damage to one record, or counts it if the list is full.
func (x *recordExaminer) noteDamage(err error) {
	if len(x.check.Faults) >= maxListed {
		x.check.Unlisted++
		return
	}
	x.check.listDecodeError(err)
}

func (x *recordExaminer) warnings() []string {
	var warnings []string
	for _, t := range slices.Sorted(maps.Keys(x.unknownTypes)) {
		warning := fmt.Sprintf("%d records are of type %d, which is unknown", x.unknownTypes[t], uint32(t))
		warnings = append(warnings, warning)
	}
	if x.samplesWithExtra > 0 {
		warning := fmt.Sprintf("%d samples have bytes that no known field explains", x.samplesWithExtra)
		warnings = append(warnings, warning)
	}
	return warnings
}

// Text returns the findings for a terminal.
func (c *Check) Text() string {
	var page text.Page

	for _, fault := range c.Faults {
		page.Line("fault: " + fault.Message)
	}
	if c.Unlisted > 0 {
		page.Linef("fault: %d more records do not decode", c.Unlisted)
	}

	warnings := []string{c.Lost.String(), leakText(c.KernelLeaks)}
	warnings = append(warnings, c.Warnings...)
	for _, warning := range warnings {
		if warning != "" {
			page.Line("warning: " + warning)
		}
	}

	summary := fmt.Sprintf("%d records and %d samples are readable", c.Records, c.Samples)
	if len(c.Faults) == 0 {
		summary += "; no faults"
	}
	page.Line(summary)

	for _, v := range c.Perf {
		switch {
		case v.Refuses:
			page.Linef("perf %s refuses it: %s", v.Version, strings.Join(v.Reasons, "; "))
		case v.Caveat != "":
			page.Linef("perf %s reads it, but %s", v.Version, v.Caveat)
		default:
			page.Linef("perf %s reads it", v.Version)
		}
	}
	return page.String()
}
