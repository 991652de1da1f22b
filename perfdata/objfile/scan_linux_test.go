package objfile_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/perfdata/objfile"
)

// residentKiB returns how much of this process's mappings of a file is resident.
func residentKiB(t *testing.T, name string) (total int) {
	smaps, err := os.ReadFile("/proc/self/smaps")
	noError(t, err)

	mappings := strings.Split(string(smaps), name+"\n")[1:]
	if len(mappings) == 0 {
		t.Fatalf("%s is not mapped", name)
	}
	for _, fields := range mappings {
		_, rest, _ := strings.Cut(fields, "Rss:")
		var size int
		_, err := fmt.Sscan(rest, &size)
		noError(t, err)
		total += size
	}
	return total
}

func TestComparingCopiesWithoutBuildIDLeavesLittleResident(t *testing.T) {
	const size = 16 << 20
	code := strings.Repeat("a", size)
	dir := t.TempDir()
	first := putFile(t, dir, "first", image{code: code + "a"}.bytes())
	putFile(t, dir, "copy", image{code: code + "a"}.bytes())
	putFile(t, dir, "other", image{code: code + "b"}.bytes())

	cache := cacheOf(t, objfile.Root(dir))
	for _, test := range []struct{ path, sharedWith string }{
		{path: "/first", sharedWith: "first"},
		{path: "/first", sharedWith: "first"},
		{path: "/copy", sharedWith: "first"},
		{path: "/other", sharedWith: "other"},
	} {
		f := mustOpen(t, cache, objfile.Ref{Path: test.path})
		if !strings.HasSuffix(f.Name(), test.sharedWith) {
			t.Errorf("%s is served by %s, want %s", test.path, f.Name(), test.sharedWith)
		}
	}

	if got := residentKiB(t, first); got<<10 > size/2 {
		t.Errorf("%d KiB of %d are resident", got, size>>10)
	}
}
