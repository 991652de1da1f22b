package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// A Dir is filled under a temporary name until Commit.
//
// It is made inside a hidden work directory beside its target. Commit moves
// what is at the target into the work directory, and the new directory out of it.
type Dir struct {
	path   string // where it is until Commit
	work   string
	target string
	perm   fs.FileMode // of its files
}

// CreateDir starts a directory that will take the place of path. Its files get the mode perm.
func CreateDir(path string, perm fs.FileMode) (*Dir, error) {
	target, err := findTarget(path)
	if err != nil {
		return nil, err
	}
	work := tempBeside(target)
	if err := os.Mkdir(work, privateDir); err != nil {
		return nil, about(target, err)
	}
	pending.Store(work, nil)

	d := &Dir{path: filepath.Join(work, "new"), work: work, target: target, perm: perm}
	if err := os.Mkdir(d.path, privateDir); err != nil {
		d.Abort()
		return nil, err
	}
	return d, nil
}

// Create makes a file in the directory, and the directories that lead to it.
// The caller closes it before Commit.
func (d *Dir) Create(name string) (*os.File, error) {
	path := filepath.Join(d.path, name)
	if err := os.MkdirAll(filepath.Dir(path), privateDir); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, d.perm)
}

// Commit gives the directory its name. The caller has checked that what has
// the name may go: a file, or a directory with only the entries in replaced.
// These are relative paths, in which a directory comes after its content.
//
// No other entry is ever removed. If there is one, the error says where it is.
func (d *Dir) Commit(replaced []string) error {
	defer d.Abort()
	if old, err := os.Stat(d.target); err == nil {
		if err := d.prepareToReplace(old); err != nil {
			return err
		}
	}

	swapping.Lock()
	defer swapping.Unlock()

	old := filepath.Join(d.work, "old")
	err := os.Rename(d.target, old)
	if errors.Is(err, fs.ErrNotExist) {
		return os.Rename(d.path, d.target)
	}
	if err != nil {
		return err
	}

	// The work directory holds the user's files, so Abort must leave it alone.
	pending.Delete(d.work)
	if err := os.Rename(d.path, d.target); err != nil {
		return errors.Join(err, d.restore(old))
	}
	if err := removeListed(old, replaced); err != nil {
		return fmt.Errorf("%s is written, but some of what it replaces is left in %s: %w", d.target, old, err)
	}
	return os.Remove(d.work)
}

// prepareToReplace readies each entry to take the place of old, which is at the target.
func (d *Dir) prepareToReplace(old fs.FileInfo) error {
	if runtime.GOOS == "windows" {
		return nil // it has no such modes, and flushes only what is open for writing
	}
	return fs.WalkDir(os.DirFS(d.path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return d.prepareEntry(name, entry.IsDir(), old)
	})
}

// prepareEntry gives an entry the owner and mode of its namesake, or else the
// owner of old, and flushes it to disk.
func (d *Dir) prepareEntry(name string, isDir bool, old fs.FileInfo) error {
	f, err := os.Open(filepath.Join(d.path, name))
	if err != nil {
		return err
	}
	defer f.Close()

	limit := d.perm
	if isDir {
		limit = fs.ModePerm // the modes of the files guard their content
	}
	namesake, err := os.Stat(filepath.Join(d.target, name))
	if err != nil || namesake.IsDir() != isDir {
		inheritOwner(f, old)
	} else if err := inherit(f, namesake, limit); err != nil {
		return err
	}
	return flushToDisk(f)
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
