//go:build unix

package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
)

// The command's child holds a FIFO open, so the reader of that sees when the child has died.
func TestShrinkKillsTheChildrenOfACommandThatItStops(t *testing.T) {
	dir := t.TempDir()
	fifo := filepath.Join(dir, "fifo")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}

	// It passes while the candidate has over 8,000 bytes, and hangs on the first that has not.
	script := `test $(wc -c < "$0") -gt 8000 || { sleep 600 > fifo & wait; }`
	cmd := exec.CommandContext(t.Context(), "perfdump", "shrink", testenv.Own(t, "7.3-callchain.data"),
		"-o", "out", "--temp-dir", dir, "--", "sh", "-c", script)
	cmd.Dir = dir
	var messages strings.Builder
	cmd.Stderr = &messages
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}

	child, err := os.Open(fifo)
	if err != nil {
		t.Fatal(err)
	}
	defer child.Close()
	if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadAll(child); err != nil {
		t.Fatal(err)
	}

	err = cmd.Wait()
	if cmd.ProcessState.ExitCode() != 128+int(syscall.SIGTERM) || !strings.Contains(messages.String(), "best so far") {
		t.Errorf("%v\n%s", err, &messages)
	}
	if info, err := os.Stat(filepath.Join(dir, "out")); err != nil || info.Size() <= 8000 {
		t.Errorf("the output does not pass: %v", err)
	}
	if left, _ := os.ReadDir(dir); len(left) != 2 {
		t.Errorf("the folder holds %v", left)
	}
}
