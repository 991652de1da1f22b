package edit

import (
	"cmp"
	"errors"
	"io"
	"io/fs"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/writer"
)

// An Output is where an operation writes.
type Output struct {
	// Path is replaced once the operation has succeeded. It may be an input.
	Path string
	// Perm says who may read Path, as [writer.Options.Perm] does. 0 means
	// 0600, which is no more readable than any input.
	Perm fs.FileMode
	// Writer is used instead of Path if it is not nil.
	Writer io.Writer
	// TempDir, unless it is empty, takes the place of [writer.Options.TempDir].
	TempDir string
}

// Create starts a recording at o, whose Perm stands for that of opts.
func (o Output) Create(meta perfdata.Meta, opts *writer.Options) (*writer.Writer, error) {
	var own writer.Options
	if opts != nil {
		own = *opts
	}
	own.TempDir = cmp.Or(o.TempDir, own.TempDir)
	if o.Writer != nil {
		return writer.New(o.Writer, meta, &own)
	}

	if o.Path == "" {
		return nil, errors.New("the Output has neither a Path nor a Writer")
	}
	own.Perm = o.Perm
	return writer.Create(o.Path, meta, &own)
}
