package writer_test

import (
	"errors"
	"strings"
	"syscall"
	"testing"

	"github.com/goperfdata/go-perfdata/writer"
)

// The limit is the whole process's, so this test must not be parallel.
func TestFullDiskLeavesTheOldFile(t *testing.T) {
	size := uint64(len(must(writer.Marshal(twoEvents(), nil, noise()...))))
	var old syscall.Rlimit
	must(0, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &old))
	for _, room := range []uint64{100, size / 2, size - 1} {
		path, intact := oldFile(t)
		w, bodies := must(writer.Create(path, twoEvents(), nil)), noise()
		must(0, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: room, Max: old.Max}))
		for _, b := range bodies {
			_ = w.Write(b) // Close reports it too
		}
		err := w.Close()
		must(0, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &old))
		if !errors.Is(err, syscall.EFBIG) || !strings.Contains(err.Error(), "perf.data") {
			t.Errorf("room for %d bytes: %v", room, err)
		}
		intact()
	}
}
