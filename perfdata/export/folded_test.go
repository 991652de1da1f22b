package export_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata/export"
)

func TestFoldedTakesFirstEventWithSamples(t *testing.T) {
	path := fixture{events: []string{"dummy", "cycles", "faults", "misses"}, samples: []sample{
		at(2, 1, "main", "touch"), at(1, 10, "main", "work"), at(1, 20, "main", "work"), at(1, 5, "main", "k:read"), at(3, 2, "main"),
	}}.write(t)
	args := []string{"export", path, "--symfs", filepath.Dir(path), "--format", "folded", "-o", "-"}
	out, messages := perfdump(t, 0, args...)
	equal(t, "stacks", out, "app;main;read 5\napp;main;work 30\n")
	equal(t, "messages", messages, "perfdump: showing cycles; --event selects one of the others: faults, misses\n")
	out, _ = perfdump(t, 0, append(args, "--weight", "samples")...)
	equal(t, "by samples", out, "app;main;read 1\napp;main;work 2\n")
	out, messages = perfdump(t, 0, append(args, "--event", "faults")...)
	equal(t, "one event", out+messages, "app;main;touch 1\n")
	out, _ = perfdump(t, 0, append(args, "--event", "dummy")...)
	equal(t, "an event without samples", out, "")
	_, messages = perfdump(t, 2, append(args, "--event", "branches")...)
	contains(t, messages, "dummy, cycles, faults, misses")
}

func TestFoldedAddsHybridHalves(t *testing.T) {
	path := fixture{events: []string{"cpu_atom/cycles/", "cpu_atom/instructions/", "cpu_core/cycles/", "cpu_core/instructions/"}, samples: []sample{
		at(0, 1, "f"), at(1, 10, "f"), at(2, 100, "f"), at(3, 1000, "f"),
	}}.write(t)
	for event, want := range map[string]string{"": "101", "cycles": "101", "instructions": "1010", "cpu_atom/cycles/": "1", "cpu_core/cycles/": "100"} {
		equal(t, event, folded(t, collect(t, path, export.Options{Event: event}), export.WeightPeriod), "app;f "+want+"\n")
	}
}

func TestFoldedOfRealHybridCPU(t *testing.T) {
	path := testenv.Public(t, "quipper/perf.data.hybrid_topology")
	names := testenv.Output(t, testenv.Perf(t, "6.12", "script", "-f", "-F", "event", "-i", path))
	for event, part := range map[string]string{"": "/cycles", "cycles": "/cycles", "cpu_core/cycles/": "cpu_core/", "cpu_atom/cycles/": "cpu_atom/"} {
		got := foldedSum(t, folded(t, collect(t, path, export.Options{Event: event}), export.WeightSamples))
		equal(t, event, int(got), strings.Count(names, part))
	}
}

func TestFoldedNamesCannotAddFramesOrLines(t *testing.T) {
	path := fixture{comm: "a;b\nc", events: []string{"cycles"}, samples: []sample{at(0, 3, "Ljava/Foo;::run", "k:x 1\ny")}}.write(t)
	equal(t, "stacks", folded(t, collect(t, path, export.Options{}), export.WeightPeriod), `a:b\x0ac;Ljava/Foo:::run;x 1\x0ay 3`+"\n")
}

func TestFoldedHasEachStackOnce(t *testing.T) {
	path := fixture{events: []string{"cycles"}, samples: []sample{at(0, 1, "main", "memcpy"), at(0, 2, "main", "k:memcpy")}}.write(t)
	equal(t, "stacks", folded(t, collect(t, path, export.Options{}), export.WeightPeriod), "app;main;memcpy 3\n")
}
