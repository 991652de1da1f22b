//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

func TestUnscrubbedTemporaryFilesArePrivateAndGoWithASignal(t *testing.T) {
	// The output is far larger than a pipe holds, so the last step waits with its input open.
	listing, path, stdout, _ := blocked(t)
	stdout.Close()
	if err := listing.Wait(); err != nil {
		t.Fatal(err)
	}

	temp := t.TempDir()
	cmd := exec.Command("perfdump", "scrub", path, "--symbols", "--pipe", "-o", "-")
	cmd.Env = append(os.Environ(), "TMPDIR="+temp)
	stdout, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal(err)
	}
	if _, err := stdout.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}

	files, _ := filepath.Glob(filepath.Join(temp, "*", "*"))
	if len(files) != 1 {
		t.Errorf("the temporary files are %q", files)
	}
	for _, file := range files {
		for _, name := range []string{file, filepath.Dir(file)} {
			if info, err := os.Stat(name); err != nil || info.Mode().Perm()&0o077 != 0 {
				t.Errorf("%s is not private: %v", name, err)
			}
		}
	}

	if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); err == nil {
		t.Error("it ended before the signal")
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("it leaves %v", left)
	}
}

func TestEveryEditingCommandStoresSymbols(t *testing.T) {
	dir := t.TempDir()
	kallsyms := filepath.Join(dir, "kallsyms")
	input := filepath.Join(dir, "in.data")
	output := filepath.Join(dir, "out.data")
	if err := os.WriteFile(kallsyms, []byte("ffffffff9a000000 T _text\nffffffff9a001000 T do_read\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	writeKernelSample(t, input)

	for _, command := range []string{"copy", "filter", "scrub", "merge", "repair"} {
		testenv.Output(t, exec.Command("perfdump", command, input, "--symbols", "--kallsyms", kallsyms, "-o", output))
		folded := testenv.Output(t, exec.Command("perfdump", "export", output, "--hermetic", "--format", "folded", "-o", "-"))
		if !strings.Contains(folded, ";do_read") {
			t.Errorf("after %s: %q", command, folded)
		}

		message, err := exec.Command("perfdump", command, input, "--kallsyms", kallsyms, "-o", output).CombinedOutput()
		if err == nil || !strings.Contains(string(message), "--kallsyms has no effect without --symbols") {
			t.Errorf("%s without --symbols: %v: %s", command, err, message)
		}
	}
}

func writeKernelSample(t *testing.T, path string) {
	const text = 0xffffffff9a000000
	meta := perfdata.Meta{Events: []header.Event{{Attr: header.Attr{SampleType: header.SampleIP, SamplePeriod: 1}}}}
	image := &records.Mmap{
		Misc: records.ModeKernel, PID: -1, Addr: text, Len: 1 << 20, Pgoff: text, Filename: []byte("[kernel.kallsyms]_text"),
	}
	data, err := writer.Marshal(meta, nil, image, &records.Sample{Misc: records.ModeKernel, IP: text + 0x1010})
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}
