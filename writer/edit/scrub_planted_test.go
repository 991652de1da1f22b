package edit_test

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

// The script records a program that has made-up secrets in its path, arguments, environment and stack.
const (
	plantedScript    = "testdata/planted/record.sh"
	plantedRecording = "testdata/planted/planted.data"
)

func TestPlantedSecretsAreGone(t *testing.T) {
	checkPlantedSecrets(t, plantedRecording)
}

func TestPlantedSecretsAreGoneFromANewRecording(t *testing.T) {
	testenv.Tool(t, "gcc")
	perf := testenv.Perf(t, "6.1").Path
	path := filepath.Join(t.TempDir(), "perf.data")
	testenv.Output(t, exec.CommandContext(t.Context(), plantedScript, perf, path))

	out := checkPlantedSecrets(t, path)
	for _, version := range testenv.PerfVersions {
		const fields = "comm,pid,tid,time,event"
		equal(t, perfSamples(t, version, path, fields), perfSamples(t, version, out, fields))
	}
}

// checkPlantedSecrets returns the path of the scrubbed recording.
func checkPlantedSecrets(t *testing.T, path string) string {
	t.Helper()
	set := open(t, path).Meta().Features
	hostname := set.Hostname() + "\x00\x00\x00\x00"

	before := content(t, through(t, path, plain))
	for _, secret := range []string{"SECRET-path", "SECRET-argument", "SECRET-stack", set.OSRelease(), "/usr/lib", hostname} {
		if !bytes.Contains(before, []byte(secret)) {
			t.Errorf("%q was not planted", secret)
		}
	}

	out := through(t, path, plain, edit.Scrub{})
	holds(t, out, false, "SECRET", set.OSRelease(), "/usr/lib", hostname)

	listed := exposedClasses(t, path)
	for _, class := range []edit.Class{
		edit.ClassHostname, edit.ClassCmdline, edit.ClassPaths, edit.ClassStacks,
		edit.ClassRegisters, edit.ClassTracepoints, edit.ClassKernelAddress,
	} {
		if !slices.Contains(listed, class) {
			t.Errorf("%v is not listed in %v", class, listed)
		}
	}

	kept := through(t, path, plain, edit.Scrub{Keep: []edit.Class{edit.ClassCmdline}})
	holds(t, kept, true, "SECRET-argument")
	holds(t, kept, false, "SECRET-stack", "SECRET-environment")
	return out
}

// exposedClasses returns the classes that scrub --list shows.
func exposedClasses(t *testing.T, path string) []edit.Class {
	t.Helper()
	found, err := edit.Exposures(open(t, path))
	if err != nil {
		t.Fatal(err)
	}
	var classes []edit.Class
	for _, e := range found {
		classes = append(classes, e.Class)
	}
	return classes
}
