package symbolize

import (
	"context"
	"errors"

	"github.com/goperfdata/go-perfdata/perfdata/internal/locate"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
)

// openFiles is what a Symbolizer must give back. It does not lead to the
// Symbolizer, so that the garbage collector can close it for one that is dropped.
type openFiles struct {
	finder   *locate.Finder
	ownCache *objfile.Cache // nil if the cache is the caller's
}

func (o openFiles) close() error {
	err := o.finder.Close()
	if o.ownCache == nil {
		return err
	}
	return errors.Join(err, o.ownCache.Close())
}

// Source returns the places that Symfs, BuildIDCache and Hermetic stand for, in which a Symbolizer
// looks if Files is nil. To add places of your own, chain them to it and make Files a cache of the chain.
func (o *Options) Source() objfile.Source {
	if o == nil {
		o = new(Options)
	}

	var sources []objfile.Source
	switch {
	case o.Symfs != "":
		sources = append(sources, objfile.Root(o.Symfs))
	case !o.Hermetic:
		sources = append(sources, objfile.Host())
	}

	if o.BuildIDCache != "" {
		sources = append(sources, byBuildID{objfile.Dir(o.BuildIDCache)})
	}
	if o.Symfs != "" && !o.Hermetic {
		sources = append(sources, objfile.HostBuilds())
	}
	return objfile.Chain(sources...)
}

// byBuildID is a source in which names mean nothing, as in perf's cache.
type byBuildID struct{ source objfile.Source }

func (b byBuildID) Open(ctx context.Context, ref objfile.Ref) (objfile.Blob, error) {
	if ref.BuildID == "" {
		return nil, objfile.ErrNotFound
	}
	return b.source.Open(ctx, objfile.Ref{Kind: ref.Kind, BuildID: ref.BuildID})
}
