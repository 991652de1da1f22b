package perfscript

import (
	"fmt"
	"strings"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
)

// nameOf returns perf's name for an event. In a pipe, perf derives its own
// unless EVENT_DESC has one, which it finds by the event's ids.
func (l *layouter) nameOf(e *header.Event) string {
	isDescribed := l.features.Has(features.IDEventDesc) && len(e.IDs) > 0
	if !l.pipe || isDescribed {
		return e.Name
	}

	switch e.Attr.Type {
	case header.TypeHardware, header.TypeSoftware, header.TypeHWCache:
		name, _, _ := strings.Cut(e.Attr.DefaultName(), ":")
		return name + derivedModifiers(&e.Attr)
	case header.TypeRaw:
		return fmt.Sprintf("raw %#x%s", e.Attr.Config, derivedModifiers(&e.Attr))
	default:
		return e.Name
	}
}

// derivedModifiers returns text such as ":uppH". The letters say what is counted, if anything is left out.
func derivedModifiers(attr *header.Attr) string {
	included := func(letters string, exclusions ...header.Flags) string {
		var kept []byte
		for i, exclusion := range exclusions {
			if attr.Flags&exclusion == 0 {
				kept = append(kept, letters[i])
			}
		}
		if len(kept) == len(letters) {
			return ""
		}
		return string(kept)
	}

	modifiers := included("kuh", header.FlagExcludeKernel, header.FlagExcludeUser, header.FlagExcludeHV)
	modifiers += strings.Repeat("p", int(attr.PreciseIP))
	modifiers += included("HG", header.FlagExcludeHost, header.FlagExcludeGuest)
	if modifiers == "" {
		return ""
	}
	return ":" + modifiers
}
