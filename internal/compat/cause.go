package compat

import (
	"errors"
	"strings"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/fault"
	"github.com/goperfdata/go-perfdata/records"
)

// A cause is a kind of damage that perf treats in a way of its own.
type cause uint8

const (
	otherDamage    cause = iota // inside one record or feature, where the Judge looks for itself
	unfinished                  // perf was killed before it wrote the header again
	headerBroken                // the header, the attrs or the table of features
	featureOutside              // a feature's section is not in the file
	mainFileAlone               // the main file of a directory, without its data files
	recordsCut                  // the records end early, or look so to perf
	recordsBroken               // the records cannot be told apart from some point on
)

// causeOf classifies damage by the field that it names and the error that it wraps.
func causeOf(e *header.FormatError) cause {
	switch e.Field {
	case "header.data.size":
		return unfinished
	case "feature table":
		return headerBroken
	case "DIR_FORMAT":
		return mainFileAlone
	case "record", "data", "zstd":
		return framingCause(e)
	}

	// A type without a field means that the record as a whole could not be framed.
	if _, isType := records.ParseType(e.Field); isType {
		return framingCause(e)
	}

	switch {
	case strings.HasPrefix(e.Field, "header"), strings.HasPrefix(e.Field, "attrs"):
		return headerBroken
	case strings.HasPrefix(e.Field, "feature "):
		return featureOutside
	default:
		return otherDamage
	}
}

func framingCause(e *header.FormatError) cause {
	if e.Pos.Compressed {
		return recordsBroken
	}

	// To perf, text after a pipe looks like the start of a long record.
	if errors.Is(e, header.ErrTruncated) || errors.Is(e, fault.ErrText) {
		return recordsCut
	}
	return recordsBroken
}
