package objfile

import (
	"context"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// Dir returns a Source of the files anywhere below a folder. It finds a build id where
// the caches of perf, GDB and debuginfod's clients keep it, or else by reading all files.
// It follows links to files, as those caches need, but never opens a path that a Ref names.
//
// Without a build id it goes by name, and takes the file whose path ends most
// like the recorded one. That file is given to the first recorded path that asks
// for it. Others get [ErrAmbiguous], as does a name that different files fit equally.
func Dir(dir string) Source {
	return &dirSource{dir: absolute(dir), turn: make(chan struct{}, 1)}
}

type dirSource struct {
	dir    string
	claims claims

	turn  chan struct{} // a lock on index, for which a context need not wait
	index *dirIndex
}

// A dirIndex lists the files below a folder. It does not change once it is built.
type dirIndex struct {
	byName    map[string][]string
	byBuildID map[string][]string // by padded id; nil if no id was asked for, as that takes opening every file
	expires   time.Time
}

func (d *dirSource) Open(ctx context.Context, ref Ref) (Blob, error) {
	return openBest(ctx, d, ref)
}

func (d *dirSource) list(ctx context.Context, ref Ref) iter.Seq2[Blob, error] {
	return func(yield func(Blob, error) bool) {
		layouts := slices.Concat(
			perfCachePaths(d.dir, ref),
			gdbPaths(d.dir, ref),
			debuginfodPaths(d.dir, ref),
		)
		if !yieldFiles(layouts, openFile, yield) {
			return
		}

		byID := ref.BuildID != "" && ref.Kind.isELF()
		if !byID && !ref.hasName() && ref.Link == "" {
			return
		}
		index, err := d.currentIndex(ctx, byID)
		if err != nil {
			yield(nil, err)
			return
		}
		if byID && !yieldFiles(index.byBuildID[paddedBuildID(ref.BuildID)], openFile, yield) {
			return
		}

		// By name come packed modules too, and files of another build, which explain a failure.
		named := index.named(ref)
		if ref.needsClaim() && len(named) > 0 {
			yield(d.openByName(named, ref))
			return
		}
		yieldFiles(named, openFile, yield)
	}
}

// named returns the files that have ref's name, those whose paths are most like it first.
func (x *dirIndex) named(ref Ref) []string {
	var names []string
	switch {
	case ref.Kind == Debug && ref.Link != "":
		names = x.byName[path.Base(ref.Link)]
	case ref.hasName():
		names = x.byName[unpackedName(path.Base(ref.cleanPath()))]
	}

	recorded := ref.cleanPath()
	return slices.SortedStableFunc(slices.Values(names), func(a, b string) int {
		return commonTail(b, recorded) - commonTail(a, recorded)
	})
}

// commonTail counts the elements in which a path here and a recorded one end alike.
func commonTail(here, recorded string) int {
	a := strings.Split(unpackedName(filepath.ToSlash(here)), "/")
	b := strings.Split(unpackedName(recorded), "/")
	n := 0
	for n < min(len(a), len(b)) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}

// openByName opens the first of the named files, unless another fits as well or another recorded path has it.
func (d *dirSource) openByName(named []string, ref Ref) (Blob, error) {
	b, err := openFile(named[0])
	if err != nil {
		return nil, err
	}

	fit := commonTail(named[0], ref.cleanPath())
	for _, other := range named[1:] {
		if commonTail(other, ref.cleanPath()) == fit && !hasContent(other, b) {
			return refuse(b, ErrAmbiguous)
		}
	}

	onlyBaseName := fit == 1
	if (onlyBaseName && ref.SharedName) || !d.claims.claim(named[0], ref) {
		return refuse(b, ErrAmbiguous)
	}
	return b, nil
}

func hasContent(name string, content Blob) bool {
	b, err := openFile(name)
	if err != nil {
		return false
	}
	defer b.Close()
	return sameContent(b, content)
}

// currentIndex returns a recent index. A service runs for long, and files come
// and go, so an index lasts for a multiple of the time that it took to build.
func (d *dirSource) currentIndex(ctx context.Context, withIDs bool) (*dirIndex, error) {
	const (
		lifetimeFactor = 100
		leastLifetime  = time.Second
	)

	select {
	case d.turn <- struct{}{}:
		defer func() { <-d.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}

	start := time.Now()
	isRecent := d.index != nil && start.Before(d.index.expires)
	if isRecent && (d.index.byBuildID != nil || !withIDs) {
		return d.index, nil
	}

	x, err := buildIndex(ctx, d.dir, withIDs)
	if err != nil {
		return nil, err
	}
	x.expires = time.Now().Add(max(lifetimeFactor*time.Since(start), leastLifetime))
	d.index = x
	return x, nil
}

func buildIndex(ctx context.Context, dir string, withIDs bool) (*dirIndex, error) {
	x := &dirIndex{byName: map[string][]string{}}
	if withIDs {
		x.byBuildID = map[string][]string{}
	}

	// The separator makes the walk enter a folder that is itself a link.
	err := filepath.WalkDir(dir+string(os.PathSeparator), func(name string, entry fs.DirEntry, err error) error {
		// A folder that cannot be read costs only its own files.
		if err != nil || entry.IsDir() || checkRegular(os.Stat(name)) != nil {
			return ctx.Err()
		}

		base := unpackedName(entry.Name())
		x.byName[base] = append(x.byName[base], name)
		if !withIDs {
			return ctx.Err()
		}
		if id := buildIDOf(name); id != "" {
			key := paddedBuildID(id)
			x.byBuildID[key] = append(x.byBuildID[key], name)
		}
		return ctx.Err()
	})
	return x, err
}

// buildIDOf returns the build id of the file at a path, or "".
func buildIDOf(name string) string {
	b, err := openFile(name)
	if err != nil {
		return ""
	}
	c, err := verify(b, Ref{Kind: Binary})
	if err != nil {
		return ""
	}
	defer c.discard()
	return c.buildID
}

// claims remember for which recorded path a file was taken on the strength of its
// name. One file cannot be both /a/libfoo.so and /b/libfoo.so.
type claims struct {
	owners sync.Map // of recorded paths, by the path here
}

// claim reports whether the file at name is ref's, as it is unless another recorded path has it.
func (c *claims) claim(name string, ref Ref) bool {
	owner, _ := c.owners.LoadOrStore(name, ref.cleanPath())
	return owner == ref.cleanPath()
}
