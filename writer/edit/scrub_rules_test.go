package edit

import (
	"testing"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/records"
)

// This test is inside the package, because a decision to drop looks from outside like no decision.
func TestScrubHasADecisionForEachFeatureAndRecordType(t *testing.T) {
	for n := range 256 {
		if id := features.ID(n); id.Known() && featureRules[id] == nil {
			t.Errorf("featureRules has no rule for %v", id)
		}
	}

	for n := range 1 << 16 {
		recordType := records.Type(n)
		if !recordType.Known() || recordType == records.TypeSample || recordRules[recordType] != nil {
			continue
		}
		// The content of these goes through the rules for events and features.
		alwaysFolded := replay.IsMetadata(recordType) && recordType != records.TypeBuildID && recordType != records.TypeEventUpdate
		if !alwaysFolded {
			t.Errorf("recordRules has no rule for %v", recordType)
		}
	}
}

func TestScrubDropsAKnownFeatureWithoutARule(t *testing.T) {
	s := &scrubber{scrubLedger: newScrubLedger(Scrub{})}
	feature := &features.CPUDesc{Desc: "a CPU"}
	if !s.scrubFeature(feature) {
		t.Fatal("it goes although it has a rule")
	}

	rule := featureRules[feature.ID()]
	delete(featureRules, feature.ID())
	defer func() { featureRules[feature.ID()] = rule }()
	if s.scrubFeature(feature) || s.found[ClassOpaque].Count != 1 {
		t.Errorf("without its rule it stays, or is not listed: %v", s.exposures())
	}
}
