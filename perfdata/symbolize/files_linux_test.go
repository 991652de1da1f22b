package symbolize_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
)

func TestOnlyRegularFilesAreRead(t *testing.T) {
	dir := t.TempDir()
	fifo := filepath.Join(dir, "fifo")
	must(0, syscall.Mkfifo(fifo, 0o600))
	for path, reason := range map[string]string{
		fifo: "not a regular file", dir: "not a regular file", os.DevNull: "not a regular file",
		put(t, dir, "cut", []byte("\x7fELF\x02\x01\x01")): "not a readable ELF file: EOF",
	} {
		r := resolveFile(symbolize.Options{}, path, "")
		r.expect(t, base, "")
		r.expectSummary(t, "no symbols for "+path+" ("+reason+")")
	}
}
