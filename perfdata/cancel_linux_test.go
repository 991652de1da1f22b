package perfdata_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/goperfdata/go-perfdata/perfdata"
)

func TestOpenDoesNotWaitForAFIFOOnceCancelled(t *testing.T) {
	path := filepath.Join(t.TempDir(), "fifo")
	must(0, syscall.Mkfifo(path, 0o600))

	opts, cancel := cancellable(t)
	cancel()
	_, err := perfdata.Open(path, opts)
	if !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), path) {
		t.Errorf("without a writer: %v", err)
	}

	// This writer lets the abandoned open end.
	must(0, must(os.OpenFile(path, os.O_WRONLY, 0)).Close())
}
