package objfile

import (
	"context"
	"iter"
	"os"
	"path"
	"path/filepath"
)

// Host returns the files of this machine: at their recorded paths, in the root
// of a process that still runs, in /usr/lib/debug, in ~/.debug and in the cache
// of debuginfod's clients. It has the running kernel's kallsyms and vdso.
func Host() Source { return &tree{dir: "/"} }

// Root returns the files of a copy of the recorded machine's tree, as perf's --symfs does.
func Root(dir string) Source { return &tree{dir: dir} }

// Dir returns the files below a folder, by build id or else by name.
func Dir(dir string) Source { return &tree{dir: dir} }

type tree struct{ dir string }

func (t *tree) Open(ctx context.Context, ref Ref) (Blob, error) { return openBest(ctx, t, ref) }

func (t *tree) list(_ context.Context, ref Ref) iter.Seq2[Blob, error] {
	return func(yield func(Blob, error) bool) {
		if ref.Kind == Kallsyms && t.dir == "/" {
			if text, err := os.ReadFile("/proc/kallsyms"); err == nil && !yield(NewBlob("/proc/kallsyms", text), nil) {
				return
			}
		}
		names := []string{ref.cleanPath(), path.Base(ref.cleanPath())}
		for _, id := range buildIDSpellings(ref.BuildID) {
			names = append(names, "/usr/lib/debug/.build-id/"+id[:2]+"/"+id[2:]+".debug")
		}
		for _, name := range names {
			if !yield(openFile(filepath.Join(t.dir, name))) {
				return
			}
		}
	}
}
