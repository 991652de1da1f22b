package symbolize

import (
	byteorder "encoding/binary"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// sameKernel reports whether the recording states the release of the running kernel.
func (z *Symbolizer) sameKernel() bool {
	release, err := os.ReadFile("/proc/sys/kernel/osrelease")
	return err == nil && strings.TrimSpace(string(release)) == z.features.OSRelease()
}

// isRunningBuild reports whether the recorded kernel is the same build as the running one.
// Unless both have a build id, the release has to do.
func (z *Symbolizer) isRunningBuild(obj *session.Object) bool {
	notes, _ := os.ReadFile("/sys/kernel/notes") // without it there is no id
	runningID := noteBuildID(notes, byteorder.NativeEndian)
	if obj.BuildID == "" || runningID == "" {
		return z.sameKernel()
	}
	return sameBuildID(obj.BuildID, runningID)
}

// isForeignSystemFile reports whether this machine's copy of an object would give wrong names unnoticed.
// Every machine has its own /usr, /bin and /lib, and without a build id nothing tells the copies apart.
func (z *Symbolizer) isForeignSystemFile(obj *session.Object) bool {
	if obj.BuildID != "" {
		return false // the file will be checked
	}
	if z.opts.Symfs != "" {
		return false // the user supplies the recorded machine's files
	}
	if z.features.OSRelease() == "" {
		return false // nothing says which machine it was
	}

	top, _, _ := strings.Cut(strings.TrimPrefix(obj.Path, "/"), "/")
	isSystemFile := top == "usr" || top == "bin" || top == "sbin" || strings.HasPrefix(top, "lib")
	return isSystemFile && !z.sameKernel()
}

// ownVDSO returns the vdso of this process, which is that of every 64-bit process under the running kernel.
func ownVDSO() (io.ReaderAt, io.Closer, error) {
	maps, _ := os.ReadFile("/proc/self/maps") // without it, no line matches
	for line := range strings.Lines(string(maps)) {
		if !strings.HasSuffix(line, "[vdso]\n") {
			continue
		}
		var start, end int64
		if _, err := fmt.Sscanf(line, "%x-%x", &start, &end); err != nil {
			continue
		}

		mem, err := os.Open("/proc/self/mem")
		if err != nil {
			break
		}
		return io.NewSectionReader(mem, start, end-start), mem, nil
	}
	return nil, nil, errNotFound
}
