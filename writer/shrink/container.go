package shrink

import (
	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

// zstdLevel is perf's default, and the fastest.
const zstdLevel = 1

// A container is the form in which candidates are written. The zero container is an uncompressed file.
type container struct {
	pipe bool
	// compression is the type of the compressed records, or 0 for none.
	compression records.Type
	// like is the input's layout, if candidates keep it.
	like *perfdata.Layout
	// order is that in which the input's records are numbered and written.
	order perfdata.Order
}

// containersFor lists the containers to try, from the plainest to the one most like f.
func containersFor(f *perfdata.File) ([]container, error) {
	layout, err := f.Layout()
	if err != nil {
		return nil, err
	}

	var plain container
	if layout.Dir != "" {
		plain.order = perfdata.TimeOrder
	}
	shapes := []container{plain}
	if layout.Pipe() {
		shapes = append(shapes, container{pipe: true})
	}
	shapes = append(shapes, container{pipe: layout.Pipe(), like: layout})

	compression := compressionOf(f)
	var containers []container
	for _, c := range shapes {
		containers = append(containers, c)
		if compression != 0 {
			c.compression = compression
			containers = append(containers, c)
		}
	}
	return containers, nil
}

// compressionOf returns the type of the first compressed record, or 0 if there is none.
func compressionOf(f *perfdata.File) records.Type {
	r := f.Records(perfdata.Stored)
	defer r.Close()
	for r.Next() { // the survey reports damage
		t := r.Record().Type()
		if t == records.TypeCompressed || t == records.TypeCompressed2 {
			return t
		}
	}
	return 0
}

func (c container) isDirectory() bool { return c.like != nil && c.like.Dir != "" }

func (c container) options() *writer.Options {
	opts := &writer.Options{Pipe: c.pipe, Like: c.like}
	if c.compression != 0 {
		opts.Zstd = zstdLevel
	}
	return opts
}

// notes tells the user what the behaviour depends on.
func (c container) notes() []string {
	var notes []string
	if c.pipe {
		notes = append(notes, "kept pipe mode, since a plain file does not pass")
	}
	if c.compression != 0 {
		notes = append(notes, "kept compression in "+c.compression.String()+" records, since it does not pass without")
	}

	switch {
	case c.isDirectory():
		notes = append(notes, "kept the directory and all events, since a single file does not pass")
	case c.like != nil:
		notes = append(notes, "kept the layout and all events, since a fresh layout does not pass")
	}
	return notes
}

// isDerived reports whether a feature follows from the events or the container, and so is not for the search to remove.
func isDerived(id features.ID) bool {
	switch id {
	case features.IDEventDesc, features.IDGroupDesc, features.IDCompressed, features.IDDirFormat:
		return true
	}
	return false
}

// copyAsCompressed2 copies a recording, with the data of each COMPRESSED
// record, which is all that the writer makes, in a COMPRESSED2 record.
func copyAsCompressed2(f *perfdata.File, out edit.Output) error {
	layout, err := f.Layout()
	if err != nil {
		return err
	}
	w, err := out.Create(f.Meta(), &writer.Options{Like: layout, TempDir: f.Options().TempDir})
	if err != nil {
		return err
	}
	defer w.Abort()

	r := f.Records(perfdata.Stored)
	defer r.Close()
	for r.Next() {
		rec, err := asCompressed2(r.Record())
		if err != nil {
			return err
		}
		if err := w.Copy(rec); err != nil {
			return err
		}
	}
	if err := r.Err(); err != nil {
		return err
	}
	return w.Close()
}

// asCompressed2 converts a COMPRESSED record, and returns any other as it is.
func asCompressed2(rec *records.Record) (*records.Record, error) {
	if rec.Type() != records.TypeCompressed {
		return rec, nil
	}
	var body records.Compressed
	if err := body.Decode(rec); err != nil {
		return nil, err
	}
	encoded, err := rec.Schema.Append(nil, &records.Compressed2{Data: body.Data})
	return &records.Record{Bytes: encoded, Schema: rec.Schema, Pos: rec.Pos}, err
}
