package writer

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/goperfdata/go-perfdata/internal/atomicfile"
)

// A directory is the destination of a recording like perf record --threads makes.
type directory struct {
	*os.File // the main file
	dir      *atomicfile.Dir
	path     string
	opts     *Options
	source   string // the input file that the last record came from
	current  *os.File
	begun    map[string]bool
}

func createDirectory(path string, opts *Options) (*directory, error) {
	if _, err := replaceableEntries(path); err != nil {
		return nil, err
	}
	dir, err := atomicfile.CreateDir(path, opts.Perm)
	if err != nil {
		return nil, err
	}
	d := &directory{dir: dir, path: path, opts: opts, begun: map[string]bool{}}
	if d.File, err = d.create("data"); err != nil {
		dir.Abort()
		return nil, err
	}
	return d, nil
}

func (d *directory) create(name string) (*os.File, error) {
	if !filepath.IsLocal(name) || d.begun[name] {
		return nil, fmt.Errorf("%s: the files of a directory recording must be written one after the other", name)
	}
	d.begun[name] = true
	return d.dir.Create(name)
}

func (d *directory) closeCurrent() error {
	if d.current == nil {
		return nil
	}
	defer func() { d.current = nil }()
	return d.current.Close()
}

// follow sends records to the namesake of the input file that they come from.
// Records that come from no file stay with the one before.
func (w *Writer) follow(source string) error {
	d, name := w.dir, filepath.Base(source)
	if source == "" || name == "data" && d.current == nil {
		d.source = cmp.Or(source, d.source)
		return nil
	}
	if err := errors.Join(w.Flush(), d.closeCurrent()); err != nil {
		return err
	}
	f, err := d.create(name)
	if err != nil {
		return err
	}
	d.current, d.source = f, source
	w.out, w.started = newOutput(f), true
	if w.zstd != nil {
		w.zstd.restart() // each file is a stream of its own
	}
	return nil
}

// Commit adds the files that had no records, and the copies that --kcore made.
func (d *directory) Commit() error {
	errs := []error{d.closeCurrent(), d.Close()}
	for _, name := range d.opts.Like.DataFiles {
		if !d.begun[name] {
			var err error
			d.current, err = d.create(name)
			errs = append(errs, err, d.closeCurrent())
		}
	}
	source := os.DirFS(d.opts.Like.Dir)
	kcore, err := fs.Glob(source, "kcore_dir*")
	for _, name := range kcore {
		errs = append(errs, d.copyTree(name))
	}
	if err := errors.Join(append(errs, err)...); err != nil {
		return err
	}

	// What is at the path may have changed since the recording was started.
	replaced, err := replaceableEntries(d.path)
	if err != nil {
		return err
	}
	return d.dir.Commit(replaced)
}

func (d *directory) copyTree(root string) error {
	source := os.DirFS(d.opts.Like.Dir)
	return fs.WalkDir(source, root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return d.copyFile(source, name)
	})
}

func (d *directory) copyFile(source fs.FS, name string) error {
	info, err := fs.Stat(source, name)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s: is not a regular file", filepath.Join(d.opts.Like.Dir, name))
	}
	from, err := source.Open(name)
	if err != nil {
		return err
	}
	defer from.Close()

	to, err := d.create(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}

func (d *directory) Abort() {
	_, _ = d.closeCurrent(), d.Close() // the content no longer matters
	d.dir.Abort()
}
