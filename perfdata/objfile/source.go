package objfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"slices"
)

// A Blob is the content of a file, as a [Source] returns it.
// If it has a method Name() string, that names it in messages.
type Blob interface {
	// Bytes returns the content, which stays valid and unchanged until Close.
	Bytes() []byte
	Close() error
}

// A Source is a place where files are. It must be safe for concurrent use.
type Source interface {
	// Open returns the file, or an error that wraps ErrNotFound or
	// fs.ErrNotExist if it has none. It need not check the build id.
	Open(ctx context.Context, ref Ref) (Blob, error)
}

// NewBlob returns a Blob of bytes in memory.
func NewBlob(name string, data []byte) Blob {
	return &blob{name: name, data: data}
}

// A blob is in memory, or mapped if it has a release function.
type blob struct {
	name    string
	data    []byte
	release func([]byte) error
	info    fs.FileInfo // of the file when it was mapped; nil if the blob is not a whole file
}

// mappingOf returns b if it is a whole file that this package has mapped, and else nil.
func mappingOf(b Blob) *blob {
	if own, ok := b.(*blob); ok && own.info != nil {
		return own
	}
	return nil
}

// unchanged reports whether nobody has written to a mapped file since it was mapped.
func (b *blob) unchanged() bool {
	// A file that has left its path, as in an upgrade, is not written to any more.
	now, err := os.Stat(b.name)
	if err != nil || !os.SameFile(b.info, now) {
		return true
	}
	return b.hasStamp(now)
}

// hasStamp reports whether a mapped file had the size and the time of writing that info has.
func (b *blob) hasStamp(info fs.FileInfo) bool {
	return info.Size() == b.info.Size() && info.ModTime().Equal(b.info.ModTime())
}

func (b *blob) Name() string  { return b.name }
func (b *blob) Bytes() []byte { return b.data }

func (b *blob) Close() error {
	release := b.release
	if release == nil {
		return nil
	}

	data := b.data
	b.data = nil
	b.release = nil
	return release(data)
}

// A lister is a Source that may have several files for a Ref. It yields them
// unverified, the likeliest first, along with the reasons for those that it cannot open.
type lister interface {
	list(ctx context.Context, ref Ref) iter.Seq2[Blob, error]
}

// A downloader is a Source that is too slow to ask for a better copy of a file that is at hand.
type downloader interface {
	downloads()
}

// candidates yields what one source has for ref.
func candidates(ctx context.Context, source Source, ref Ref) iter.Seq2[Blob, error] {
	if _, knowsInodes := source.(hostPaths); ref.SharedPath && !knowsInodes {
		return func(func(Blob, error) bool) {}
	}
	if l, ok := source.(lister); ok {
		return l.list(ctx, ref)
	}
	return func(yield func(Blob, error) bool) {
		b, err := source.Open(ctx, ref)
		if errors.Is(err, fs.ErrNotExist) && !errors.Is(err, ErrNotFound) {
			err = fmt.Errorf("%w: %w", ErrNotFound, err)
		}
		if b == nil && err == nil {
			err = ErrNotFound
		}
		yield(b, err)
	}
}

// Chain returns a Source that asks the sources in order. It passes over a file
// with another build id, and over a stripped file if a later source has it whole.
func Chain(sources ...Source) Source {
	var all chain
	for _, source := range sources {
		all = append(all, flatten(source)...)
	}
	return &all
}

type chain []Source

func (c *chain) Open(ctx context.Context, ref Ref) (Blob, error) {
	return openBest(ctx, c, ref)
}

// flatten returns the sources of a chain, or else the source itself.
func flatten(source Source) []Source {
	if c, ok := source.(*chain); ok {
		return slices.Clone(*c)
	}
	if source == nil {
		return nil
	}
	return []Source{source}
}
