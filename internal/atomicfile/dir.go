package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// A Dir is filled under a temporary name until Commit.
//
// It is made inside a hidden work directory beside its target. Commit moves
// what is at the target into the work directory, and the new directory out of it.
type Dir struct {
	// Path is where to put its files.
	Path   string
	work   string
	target string
}

// CreateDir starts a directory that will take the place of path.
func CreateDir(path string) (*Dir, error) {
	path = resolve(path)
	work, err := os.MkdirTemp(filepath.Dir(path), tempPattern)
	if err != nil {
		return nil, about(path, err)
	}
	pending.Store(work, nil)

	d := &Dir{Path: filepath.Join(work, "new"), work: work, target: path}
	if err := os.Mkdir(d.Path, 0o700); err != nil {
		d.Abort()
		return nil, err
	}
	return d, nil
}

// Commit gives the directory its name. The caller has checked that what has
// the name may go: a file, or a directory with only the entries in replaced.
// These are relative paths, in which a directory comes after its content.
//
// No other entry is ever removed. If there is one, the error says where it is.
func (d *Dir) Commit(replaced []string) error {
	defer d.Abort()
	swapping.Lock()
	defer swapping.Unlock()

	old := filepath.Join(d.work, "old")
	err := os.Rename(d.target, old)
	if errors.Is(err, fs.ErrNotExist) {
		return os.Rename(d.Path, d.target)
	}
	if err != nil {
		return err
	}

	// The work directory holds the user's files, so Abort must leave it alone.
	pending.Delete(d.work)
	if err := os.Rename(d.Path, d.target); err != nil {
		return errors.Join(err, d.restore(old))
	}
	if err := removeListed(old, replaced); err != nil {
		return fmt.Errorf("%s is written, but some of what it replaces is left in %s: %w", d.target, old, err)
	}
	return os.Remove(d.work)
}

// restore puts back what was at the target.
func (d *Dir) restore(old string) error {
	if err := os.Rename(old, d.target); err != nil {
		return err
	}
	return os.RemoveAll(d.work)
}

// removeListed removes the named entries of root, and then root if that leaves it empty.
func removeListed(root string, names []string) error {
	for _, name := range names {
		if err := os.Remove(filepath.Join(root, name)); err != nil {
			return err
		}
	}
	return os.Remove(root)
}

// Abort removes the directory, unless it was committed.
func (d *Dir) Abort() { discard(d.work) }
