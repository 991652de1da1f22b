//go:build unix

package main

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
)

func TestUnwoundFramesInlinedCallsAndLinesEqualThoseOfPerf(t *testing.T) {
	for compiler, source := range map[string]string{
		"gcc": testenv.Own(t, "workload.c"),
		"g++": "testdata/inlined/sort.cc",
	} {
		// perf finds no lines at the low addresses of a position-independent program.
		program := filepath.Join(t.TempDir(), "workload")
		testenv.Output(t, exec.CommandContext(t.Context(), testenv.Tool(t, compiler),
			"-O2", "-g", "-no-pie", "-fno-omit-frame-pointer", "-pthread", "-o", program, source))

		for _, callGraph := range []string{"fp", "dwarf"} {
			t.Run(compiler+" "+callGraph, func(t *testing.T) {
				recording := filepath.Join(t.TempDir(), "perf.data")
				testenv.Output(t, testenv.Perf(t, "7.3", "record", "-N", "-e", "cpu-clock:u", "-F", "1000",
					"--call-graph", callGraph, "-o", recording, program))

				for _, flags := range []string{"", "-F +srcline", "-F +srcline --no-inline"} {
					args := append(strings.Fields("script "+flags), "-i", recording)
					want := samplesIn(program, testenv.Output(t, testenv.Perf(t, "7.3", args...)))
					if !strings.Contains(want, " main+0x") {
						t.Fatalf("perf %s finds no main:\n%s", args, want)
					}

					got := ourText(t, slices.Concat([]string{"perf"}, args)...)
					requireSameText(t, samplesIn(program, got), want)
				}
			})
		}
	}
}
