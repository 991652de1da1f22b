//go:build unix

package main

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

// blocked starts perfdump on a recording whose listing is far larger than a pipe holds, and waits for its first output.
// The words of launcher go before the command.
func blocked(t *testing.T, launcher ...string) (cmd *exec.Cmd, path string, stdout io.ReadCloser, stderr *bytes.Buffer) {
	path = filepath.Join(t.TempDir(), "large.data")
	w, err := writer.Create(path, perfdata.Meta{Events: []header.Event{{Attr: header.Attr{SampleType: header.SampleIP}}}}, nil)
	for i := 0; i < 100000 && err == nil; i++ {
		err = w.Write(&records.Sample{})
	}
	if err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	words := slices.Concat(launcher, []string{"perfdump", "records", path})
	cmd, stderr = exec.Command(words[0], words[1:]...), new(bytes.Buffer)
	cmd.Stderr = stderr
	if stdout, err = cmd.StdoutPipe(); err != nil || cmd.Start() != nil {
		t.Fatal(err)
	}
	if _, err := stdout.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	return cmd, path, stdout, stderr
}

func TestAClosedPipeEndsItQuietly(t *testing.T) {
	cmd, _, stdout, stderr := blocked(t)
	stdout.Close()
	if err := cmd.Wait(); err != nil || stderr.Len() > 0 {
		t.Errorf("%v: %s", err, stderr)
	}
}

// manyProcesses writes a recording of processes with a sample each, and further samples of the first.
func manyProcesses(t *testing.T, further int) string {
	const processes = 3000

	var bodies []records.Body
	for pid := int32(1); pid <= processes; pid++ {
		bodies = append(bodies, &records.Sample{PID: pid, TID: pid})
	}
	for range further {
		bodies = append(bodies, &records.Sample{PID: 1, TID: 1})
	}

	attr := header.Attr{SampleType: header.SampleIP | header.SampleTID, SamplePeriod: 1}
	data, err := writer.Marshal(perfdata.Meta{Events: []header.Event{{Attr: attr}}}, nil, bodies...)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "perf.data")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAClosedPipeDoesNotPassTheGate(t *testing.T) {
	reader, closedPipe, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	reader.Close()
	defer closedPipe.Close()

	before := manyProcesses(t, 0)
	after := manyProcesses(t, 3000)
	cmd := exec.Command("perfdump", "compare", before, after, "--by", "process", "--json", "--fail-above", "5")
	cmd.Stdout = closedPipe

	var messages bytes.Buffer
	cmd.Stderr = &messages
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != 1 || !bytes.Contains(messages.Bytes(), []byte(":1")) {
		t.Errorf("%v: %s", err, &messages)
	}
}

func TestAnIgnoredSignalStaysIgnored(t *testing.T) {
	for name, sig := range map[string]syscall.Signal{"HUP": syscall.SIGHUP, "INT": syscall.SIGINT} {
		cmd, _, stdout, stderr := blocked(t, "sh", "-c", `trap "" `+name+`; exec "$@"`, "sh")
		if err := cmd.Process.Signal(sig); err != nil {
			t.Fatal(err)
		}
		if _, err := io.Copy(io.Discard, stdout); err != nil {
			t.Fatal(err)
		}
		if err := cmd.Wait(); err != nil {
			t.Errorf("SIG%s: %v: %s", name, err, stderr)
		}
	}
}

func TestASignalGivesTheExitStatusOfAShell(t *testing.T) {
	cmd, _, _, _ := blocked(t)
	if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 143 {
		t.Error(err)
	}
}

func TestAFileThatShrinksIsAnError(t *testing.T) {
	cmd, path, stdout, stderr := blocked(t)
	if err := os.Truncate(path, 0); err != nil {
		t.Fatal(err)
	}
	if _, err := io.Copy(io.Discard, stdout); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(stderr.String(), "large.data: the file shrank") {
		t.Errorf("%v: %s", err, stderr)
	}
}

func TestPermissionDeniedMentionsSudo(t *testing.T) {
	dir, err := os.MkdirTemp("", "perfdump-")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	program, err := os.ReadFile(testenv.Build(t, "./cmd/perfdump"))
	if err != nil || os.Chmod(dir, 0o755) != nil || os.WriteFile(dir+"/perfdump", program, 0o755) != nil || os.WriteFile(dir+"/perf.data", nil, 0) != nil {
		t.Fatal("cannot set up", err)
	}
	cmd := exec.Command(dir+"/perfdump", dir+"/perf.data")
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	}
	if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), "sudo perf record") {
		t.Errorf("%v: %s", err, out)
	}
}

func TestEveryCommandHasAnExample(t *testing.T) {
	for _, cmd := range new(app).rootCommand().Commands() {
		if !strings.Contains(cmd.Example, "perfdump "+cmd.Name()) {
			t.Errorf("%s has the example %q", cmd.Name(), cmd.Example)
		}
	}
}
