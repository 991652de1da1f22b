package main

import (
	"fmt"
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/internal/private"
	"github.com/goperfdata/go-perfdata/perfdata/counts"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// whyNoSamples explains a result that is empty, or returns "". s has been read to its end,
// and eventName is the value of --event.
func whyNoSamples(s *session.Session, eventName string) string {
	var total int64
	for event := range s.Events() {
		total += private.Of(s).SampleCount(event)
	}
	if total == 0 && private.Of(s).Unselected() > 0 {
		return "" // a warning of the session says what there is
	}
	if total == 0 {
		return "no samples: " + whyRecordingIsEmpty(s)
	}
	if eventName == "" {
		return ""
	}

	selected, err := export.Select(s.Events(), eventName)
	isSampled := func(event int) bool { return private.Of(s).SampleCount(event) > 0 }
	if err != nil || slices.ContainsFunc(selected, isSampled) {
		return ""
	}
	return fmt.Sprintf("no samples: all %d are of other events than %s; perfdump stats counts them by event", total, eventName)
}

func whyRecordingIsEmpty(s *session.Session) string {
	found := s.Meta().Features
	switch {
	case s.Err() != nil:
		return "none could be read"
	case counts.Recorded(s.Meta()):
		return seeCounts + ", and perf record takes samples"
	case found.Has(features.IDAuxtrace):
		return "the recording has only a hardware trace"
	}
	return "the recording has none; perfdump stats shows what it holds"
}
