package writer

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/goperfdata/go-perfdata/internal/atomicfile"
	"github.com/goperfdata/go-perfdata/perfdata"
)

// A directory is the destination of a recording like perf record --threads makes.
//
// Each record goes to the namesake of the input file that it comes from. The
// main file stays open to the end, for its header. The others are written one
// after the other.
type directory struct {
	*os.File // the main file

	path  string
	dir   *atomicfile.Dir
	input *perfdata.Layout

	source   string          // the input file that the last record came from
	dataFile *os.File        // the data.N file that is being written, or nil
	created  map[string]bool // by name
}

func createDirectory(path string, input *perfdata.Layout, perm fs.FileMode) (*directory, error) {
	if _, err := replaceableEntries(path); err != nil {
		return nil, err
	}
	dir, err := atomicfile.CreateDir(path, perm)
	if err != nil {
		return nil, err
	}

	d := &directory{path: path, dir: dir, input: input, created: map[string]bool{}}
	d.File, err = d.create(mainFileName)
	if err != nil {
		dir.Abort()
		return nil, err
	}
	return d, nil
}

func (d *directory) create(name string) (*os.File, error) {
	if !filepath.IsLocal(name) || d.created[name] {
		return nil, fmt.Errorf("%s: the files of a directory recording must be written one after the other", name)
	}
	d.created[name] = true
	return d.dir.Create(name)
}

func (d *directory) closeDataFile() error {
	if d.dataFile == nil {
		return nil
	}
	err := d.dataFile.Close()
	d.dataFile = nil
	return err
}

// followInputFile sends the next records to the namesake of source.
// Records that come from no file stay with the one before.
func (w *Writer) followInputFile(source string) error {
	if source == "" {
		return nil
	}
	d := w.dir
	name := filepath.Base(source)
	if name == mainFileName && d.dataFile == nil {
		d.source = source
		return nil
	}

	if err := w.Flush(); err != nil {
		return err
	}
	if err := d.closeDataFile(); err != nil {
		return err
	}
	f, err := d.create(name)
	if err != nil {
		return err
	}
	d.dataFile = f
	d.source = source

	if w.out != w.main {
		w.out.close()
	}
	w.out = newFileOutput(f)
	w.pastPreamble = true
	if w.zstd != nil {
		w.zstd.restart() // each file is a stream of its own
	}
	return nil
}

// Commit adds the files that had no records, and the copies that --kcore made.
func (d *directory) Commit() error {
	if err := errors.Join(d.closeDataFile(), d.Close()); err != nil {
		return err
	}
	if err := d.createEmptyDataFiles(); err != nil {
		return err
	}
	if err := d.copyKcore(); err != nil {
		return err
	}

	// What is at the path may have changed since the recording was started.
	replaced, err := replaceableEntries(d.path)
	if err != nil {
		return err
	}
	return d.dir.Commit(replaced)
}

// createEmptyDataFiles makes those of the input's files that no record came from.
func (d *directory) createEmptyDataFiles() error {
	for _, name := range d.input.DataFiles {
		if d.created[name] {
			continue
		}
		f, err := d.create(name)
		if err != nil {
			return err
		}
		if err := f.Close(); err != nil {
			return err
		}
	}
	return nil
}

// copyKcore copies the input's kcore directories with all that is in them.
func (d *directory) copyKcore() error {
	input := os.DirFS(d.input.Dir)
	roots, err := fs.Glob(input, "kcore_dir*")
	if err != nil {
		return err
	}

	copyEntry := func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return d.copyFile(name)
	}
	for _, root := range roots {
		if err := fs.WalkDir(input, root, copyEntry); err != nil {
			return err
		}
	}
	return nil
}

// copyFile copies one file of the input to its namesake.
func (d *directory) copyFile(name string) error {
	path := filepath.Join(d.input.Dir, name)
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s: is not a regular file", path)
	}
	from, err := os.Open(path)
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
	// The content no longer matters, and so neither do errors.
	_ = d.closeDataFile()
	_ = d.Close()
	d.dir.Abort()
}
