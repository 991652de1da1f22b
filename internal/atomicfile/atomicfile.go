// Package atomicfile makes files and directories that appear whole or not at all.
package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// pending holds the temporary paths that are neither committed nor aborted.
var pending sync.Map

// RemovePending removes all unfinished output. It is for a process that is about to die of a signal.
func RemovePending() {
	for path := range pending.Range {
		_ = os.RemoveAll(path.(string)) // nobody is left to tell
	}
}

// A File is written under a temporary name until Commit.
type File struct {
	*os.File
	target string // empty for a device or FIFO, which is written in place
}

// Create starts a file that will replace path, or the file that path links to.
func Create(path string, perm fs.FileMode) (*File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		return &File{File: f}, err
	}
	path = resolve(path)
	f, err := os.CreateTemp(filepath.Dir(path), tempPattern)
	if err != nil {
		return nil, about(path, err)
	}
	pending.Store(f.Name(), nil)
	file := &File{f, path}
	if err := f.Chmod(perm); err != nil {
		file.Abort()
		return nil, about(path, err)
	}
	return file, nil
}

const tempPattern = ".perfdata-*.tmp"

func resolve(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	return filepath.Clean(path)
}

// about makes an error name the path that the user gave, not the temporary one.
func about(path string, err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok && path != "" {
		e.Path = path
	}
	return err
}

// Write implements io.Writer.
func (f *File) Write(b []byte) (int, error) {
	n, err := f.File.Write(b)
	return n, about(f.target, err)
}

// Seekable reports whether WriteAt works.
func (f *File) Seekable() bool { return f.target != "" }

// Commit closes the file and gives it its name.
func (f *File) Commit() error {
	defer f.Abort()
	if err := f.Close(); err != nil || f.target == "" {
		return about(f.target, err)
	}
	return os.Rename(f.Name(), f.target)
}

// Abort removes the file, unless it was committed.
func (f *File) Abort() {
	_ = f.Close() // the content no longer matters
	discard(f.Name())
}

func discard(path string) {
	if _, ok := pending.LoadAndDelete(path); ok {
		_ = os.RemoveAll(path) // at worst a hidden file stays
	}
}

// A Dir is filled under a temporary name until Commit.
type Dir struct {
	// Path is where to put its files.
	Path         string
	work, target string
}

// CreateDir starts a directory that will replace whatever is at path.
func CreateDir(path string) (*Dir, error) {
	path = resolve(path)
	work, err := os.MkdirTemp(filepath.Dir(path), tempPattern)
	if err != nil {
		return nil, about(path, err)
	}
	pending.Store(work, nil)
	d := &Dir{filepath.Join(work, "new"), work, path}
	if err := os.Mkdir(d.Path, 0o700); err != nil {
		d.Abort()
		return nil, err
	}
	return d, nil
}

// Commit gives the directory its name, and removes what had it before.
func (d *Dir) Commit() error {
	defer d.Abort()
	old := filepath.Join(d.work, "old")
	if err := os.Rename(d.target, old); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.Rename(d.Path, d.target); err != nil {
		return errors.Join(err, os.Rename(old, d.target))
	}
	return nil
}

// Abort removes the directory, unless it was committed.
func (d *Dir) Abort() { discard(d.work) }
