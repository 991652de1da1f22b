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

// swapping is held while a directory takes the place of another, which needs
// two renames. A process that ended between them would leave neither in place.
var swapping sync.Mutex

// RemovePending removes all unfinished output. It is for a process that is about to die of a signal.
func RemovePending() {
	swapping.Lock()
	defer swapping.Unlock()

	for path := range pending.Range {
		_ = os.RemoveAll(path.(string)) // nobody is left to tell
	}
}

// A File is written under a temporary name until Commit.
type File struct {
	*os.File
	target string // empty for a device, a FIFO or an open descriptor, which is written in place
}

// Create starts a file that will replace path, or the file that path links to.
// A device, a FIFO and an open descriptor such as /dev/stdout are written in place.
func Create(path string, perm fs.FileMode) (*File, error) {
	if descriptor, ok := FindDescriptor(path); ok {
		f, err := descriptor.Open()
		if err != nil {
			return nil, err
		}
		return &File{File: f}, nil
	}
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
