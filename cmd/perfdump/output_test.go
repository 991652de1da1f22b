//go:build unix

package main

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
)

// runShell runs a script in dir, with args as "$@", and returns what it prints.
func runShell(t *testing.T, dir, script string, args ...string) string {
	t.Helper()
	cmd := exec.Command("sh", slices.Concat([]string{"-ec", script, "sh"}, args)...)
	cmd.Dir = dir
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %q: %v: %s", script, args, err, &stderr)
	}
	return string(out)
}

func TestOutputToAnOpenFileKeepsWhatOthersWrote(t *testing.T) {
	small := testenv.Own(t, "6.1-small.data")
	dir := t.TempDir()
	runShell(t, dir, `perfdump disasm "$1" -o text; ln -s /dev/stdout link`, small)

	for _, args := range [][]string{
		{"export", small, "--format", "folded"},
		{"copy", small, "--json"},
		{"copy", testenv.Own(t, "6.12-threads.data")},
		{"merge", small},
		{"disasm", small},
		{"asm", "text"},
	} {
		want := "before\n" + runShell(t, dir, `perfdump "$@" -o -`, args...) + "after\n"
		for _, script := range []string{
			`echo before >log; perfdump "$@" -o /dev/stdout >>log; echo after >>log`,
			`{ echo before; perfdump "$@" -o link; echo after; } >log`,
			`{ echo before >&5; perfdump "$@" -o /dev/fd/5 >report; echo after >&5; } 5>log`,
		} {
			if got := runShell(t, dir, script+"; cat log", args...); got != want {
				t.Errorf("%s with %s: %d bytes, want %d", script, args[0], len(got), len(want))
			}
		}
	}

	got := runShell(t, dir, `echo before >log; perfdump disasm "$1" -o /dev/stderr 2>>log; cat log`, small)
	if !strings.HasPrefix(got, "before\n"+`{"perfdata":1`) {
		t.Errorf("standard error has %.40q", got)
	}
}

func TestCopyOfADirectoryLeavesAnUnrelatedFolder(t *testing.T) {
	dir := t.TempDir()
	runShell(t, dir, `mkdir -p data; echo keep >data/notes.txt`)

	out, err := exec.Command("perfdump", "copy", testenv.Own(t, "6.12-threads.data"), "-o", dir).CombinedOutput()
	refused := errors.As(err, new(*exec.ExitError)) && bytes.Contains(out, []byte("will not replace"))
	if !refused || bytes.Contains(out, []byte("repair")) {
		t.Errorf("%v: %s", err, out)
	}
	if _, err := os.Stat(filepath.Join(dir, "data", "notes.txt")); err != nil {
		t.Error(err)
	}
}

func TestModeOfTheOutputFollowsCpAndTheInput(t *testing.T) {
	const setup = `cp "$1" in; chmod 644 in; cp -R "$2" dir; chmod -R u+w,go+r dir; umask 022; `
	for script, want := range map[string]fs.FileMode{
		`perfdump copy in -o out`:                               0o644,
		`umask 077; perfdump copy in -o out`:                    0o600,
		`umask 077; perfdump disasm in -o out`:                  0o600,
		`touch out; chmod 664 out; perfdump copy in -o out`:     0o664,
		`touch out; chmod 600 in; perfdump copy in -o out`:      0o600,
		`mv in out; chmod 640 out; perfdump copy out -o out`:    0o640,
		`chmod 700 dir; perfdump copy dir --file -o out`:        0o600,
		`chmod 600 dir/data.1; perfdump copy dir --file -o out`: 0o600,
		`cat in | perfdump copy - -o out`:                       0o600,
	} {
		dir := t.TempDir()
		runShell(t, dir, setup+script, testenv.Own(t, "6.1-small.data"), testenv.Own(t, "6.12-threads.data"))
		info, err := os.Stat(filepath.Join(dir, "out"))
		if err != nil {
			t.Fatal(err)
		}
		if info.Mode() != want {
			t.Errorf("%s: %v, want %v", script, info.Mode(), want)
		}
	}
}
