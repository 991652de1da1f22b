package edit

import (
	"cmp"
	"io"
	"io/fs"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/writer"
)

// An Output is where an operation writes.
type Output struct {
	// Path is replaced once the operation has succeeded. It may be an input.
	Path string
	Perm fs.FileMode // for Path; 0 means 0600
	// Writer is used instead of Path if it is not nil.
	Writer io.Writer
}

// Create starts a recording at o, whose Perm stands for that of opts.
func (o Output) Create(meta perfdata.Meta, opts *writer.Options) (*writer.Writer, error) {
	if o.Writer != nil {
		return writer.New(o.Writer, meta, opts)
	}
	own := *cmp.Or(opts, &writer.Options{})
	own.Perm = o.Perm
	return writer.Create(o.Path, meta, &own)
}
