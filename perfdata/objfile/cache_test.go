package objfile_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/goperfdata/go-perfdata/perfdata/objfile"
)

// A countingSource makes files with a function, and counts them.
type countingSource struct {
	content        func(context.Context, objfile.Ref) ([]byte, error)
	opened, closed atomic.Int32
}

type countedBlob struct {
	objfile.Blob
	closed *atomic.Int32
}

func (b countedBlob) Close() error {
	b.closed.Add(1)
	return nil
}

func (s *countingSource) Open(ctx context.Context, ref objfile.Ref) (objfile.Blob, error) {
	data, err := s.content(ctx, ref)
	if err != nil {
		return nil, err
	}
	s.opened.Add(1)
	return countedBlob{Blob: objfile.NewBlob(ref.Path, data), closed: &s.closed}, nil
}

func sourceOf(m image) *countingSource {
	return &countingSource{content: func(context.Context, objfile.Ref) ([]byte, error) { return m.bytes(), nil }}
}

// anyBuild has a whole file for each build id.
func anyBuild() *countingSource {
	return &countingSource{content: func(_ context.Context, ref objfile.Ref) ([]byte, error) {
		return image{id: ref.BuildID, symbols: true}.bytes(), nil
	}}
}

func TestOneLibraryUnderThirtyPathsIsLoadedOnce(t *testing.T) {
	for name, test := range map[string]struct{ inFile, recorded string }{
		"recorded build id": {inFile: firstID, recorded: firstID},
		"only in the file":  {inFile: firstID},
		"no build id":       {},
	} {
		t.Run(name, func(t *testing.T) {
			source := sourceOf(image{id: test.inFile, symbols: true})
			cache := cacheOf(t, source)

			var parses atomic.Int32
			var group sync.WaitGroup
			for i := range 30 {
				group.Go(func() {
					f, err := cache.Open(t.Context(), objfile.Ref{Path: fmt.Sprint("/", i, "/lib.so"), BuildID: test.recorded})
					if err != nil {
						t.Error(err)
						return
					}
					defer f.Close()
					objfile.Parsed(f, func(*objfile.File) int32 { return parses.Add(1) })
				})
			}
			group.Wait()

			if kept := source.opened.Load() - source.closed.Load(); parses.Load() != 1 || kept != 1 {
				t.Errorf("%d parses and %d open files, want one of each", parses.Load(), kept)
			}
			if test.recorded != "" && source.opened.Load() != 1 {
				t.Errorf("the source was asked %d times", source.opened.Load())
			}
		})
	}
}

func TestFilesOfOneSizeWithoutBuildIDStayApart(t *testing.T) {
	dir := t.TempDir()
	cache := cacheOf(t, objfile.Root(dir))
	for _, code := range []string{"one", "two"} {
		data := image{code: code}.bytes()
		putFile(t, dir, code, data)
		expectContent(t, cache, objfile.Ref{Path: "/" + code}, data)
	}
}

func TestBuildIDIsCheckedWhateverTheSource(t *testing.T) {
	const short = "0102030405060708"
	for _, test := range []struct {
		inFile, recorded string
		want             error
	}{
		{inFile: firstID, recorded: secondID, want: objfile.ErrMismatch},
		{inFile: "", recorded: firstID, want: objfile.ErrMismatch},
		{inFile: firstID, recorded: firstID[:16], want: objfile.ErrMismatch},
		{inFile: short, recorded: short + "000000000000000000000000"},
		{inFile: firstID + "0a0b0c0d", recorded: firstID},
	} {
		expectRefusal(t, cacheOf(t, sourceOf(image{id: test.inFile})), objfile.Ref{BuildID: test.recorded}, test.want)
	}
}

func TestStrippedCopyDoesNotHideAWholeOne(t *testing.T) {
	stripped := image{id: firstID}
	whole := image{id: firstID, symbols: true}

	chain := cacheOf(t, sourceOf(stripped), sourceOf(image{id: secondID, symbols: true}), sourceOf(whole))
	expectContent(t, chain, objfile.Ref{BuildID: firstID}, whole.bytes())

	dir := t.TempDir()
	putFile(t, dir, "a/app", stripped.bytes())
	putFile(t, dir, "b/app", whole.bytes())
	cache := cacheOf(t, objfile.Root(dir))
	expectContent(t, cache, objfile.Ref{Path: "/a/app", BuildID: firstID}, stripped.bytes())
	expectContent(t, cache, objfile.Ref{Path: "/b/app", BuildID: firstID}, whole.bytes())
	expectContent(t, cache, objfile.Ref{Path: "/a/app", BuildID: firstID}, whole.bytes())
}

type closeCounter struct{ closed *int }

func (c closeCounter) Close() error {
	*c.closed++
	return nil
}

func TestCacheDropsTheLeastRecentlyUsedOfWhatNobodyHolds(t *testing.T) {
	size := int64(len(image{id: "00000000", symbols: true}.bytes()))
	for _, opts := range []objfile.CacheOptions{{MaxFiles: 2}, {MaxBytes: 2 * size}} {
		source := anyBuild()
		cache := objfile.NewCache(source, &opts)
		open := func(n int) *objfile.File {
			return mustOpen(t, cache, objfile.Ref{BuildID: fmt.Sprintf("%08x", n)})
		}

		held := open(0)
		var parserClosed int
		objfile.Parsed(held, func(*objfile.File) closeCounter { return closeCounter{closed: &parserClosed} })
		for _, n := range []int{1, 2, 1, 3, 1, 0} {
			f := open(n)
			noError(t, f.Close())
			noError(t, f.Close())
		}
		if source.opened.Load() != 4 || source.closed.Load() != 1 {
			t.Errorf("%+v: opened %d and closed %d, want 4 and 1", opts, source.opened.Load(), source.closed.Load())
		}

		noError(t, cache.Close())
		if source.closed.Load() != 3 || parserClosed != 0 {
			t.Errorf("%+v: Close left %d closed, want all but the one that is held", opts, source.closed.Load())
		}
		noError(t, held.Close())
		if source.closed.Load() != 4 || parserClosed != 1 {
			t.Errorf("%+v: the last file or its parser was not closed", opts)
		}
		expectRefusal(t, cache, objfile.Ref{BuildID: firstID}, fs.ErrClosed)
	}
}

func TestCacheUnderConcurrentEvictionClosesEachFileOnce(t *testing.T) {
	source := anyBuild()
	cache := objfile.NewCache(source, &objfile.CacheOptions{MaxFiles: 1})

	var group sync.WaitGroup
	for worker := range 8 {
		group.Go(func() {
			for i := range 200 {
				id := fmt.Sprintf("%08x", (worker+i)%5)
				f, err := cache.Open(t.Context(), objfile.Ref{BuildID: id})
				if err != nil || objfile.Parsed(f, (*objfile.File).BuildID) != id || f.Close() != nil {
					t.Errorf("build %s: wrong file, or %v", id, err)
					return
				}
			}
		})
	}
	group.Wait()

	noError(t, cache.Close())
	if source.opened.Load() != source.closed.Load() {
		t.Errorf("opened %d, closed %d", source.opened.Load(), source.closed.Load())
	}
}

func TestCancelledOpenReturnsAndSpoilsNothing(t *testing.T) {
	entered := make(chan struct{})
	unblock := make(chan struct{})
	var first sync.Once
	data := image{id: firstID, symbols: true}.bytes()
	cache := cacheOf(t, &countingSource{content: func(ctx context.Context, _ objfile.Ref) ([]byte, error) {
		first.Do(func() {
			close(entered)
			<-unblock // as a hung file system does, whatever the context says
		})
		return data, ctx.Err()
	}})
	ref := objfile.Ref{BuildID: firstID}

	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-entered
		cancel()
	}()
	if _, err := cache.Open(ctx, ref); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}

	close(unblock)
	expectContent(t, cache, ref, data)
}
