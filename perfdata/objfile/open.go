package objfile

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
)

// openFile maps the regular file at a path of this machine.
func openFile(name string) (Blob, error) {
	f, err := openRegular(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return mapFile(f)
}

func openRegular(name string) (*os.File, error) {
	if err := checkRegular(os.Stat(name)); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(name, openFlags, 0)
	if err != nil {
		return nil, openError(err)
	}
	return f, nil
}

// yieldFiles yields the file at each path, where there may well be none. It reports whether more are wanted.
func yieldFiles(paths []string, open func(string) (Blob, error), yield func(Blob, error) bool) bool {
	for _, name := range paths {
		b, err := open(name)
		if !yield(b, absentIfIrregular(err)) {
			return false
		}
	}
	return true
}

// absentIfIrregular is for a path that was only a guess, where a folder is no news.
func absentIfIrregular(err error) error {
	if errors.Is(err, ErrNotRegular) {
		return ErrNotFound
	}
	return err
}

// refuse closes a file that turns out not to be the one.
func refuse(b Blob, reason error) (Blob, error) {
	_ = b.Close() // it was only read
	return nil, reason
}

// checkRegular takes the results of a stat. It refuses devices and FIFOs, and with
// them the files of /proc, which have no size. Opening or reading any could block.
func checkRegular(info fs.FileInfo, err error) error {
	if err != nil {
		return openError(err)
	}
	if !info.Mode().IsRegular() || info.Size() == 0 {
		return ErrNotRegular
	}
	return nil
}

func openError(err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return ErrDenied
	}
	return ErrNotFound
}

// mapFile returns the content of an open file, which may then be closed.
func mapFile(f *os.File) (Blob, error) {
	info, err := f.Stat()
	if err = checkRegular(info, err); err != nil {
		return nil, err
	}
	if info.Size() > math.MaxInt {
		return nil, ErrTooLarge
	}

	b := &blob{name: f.Name(), info: info}
	if err := b.load(f, int(info.Size())); err != nil {
		return nil, fmt.Errorf("reading %s: %w", f.Name(), err)
	}
	return b, nil
}
