package atomicfile

import (
	"io/fs"
	"os"
)

// A File is written under a temporary name until Commit.
type File struct {
	*os.File
	target string // empty for a device, a FIFO or an open descriptor, which is written in place
	perm   fs.FileMode
}

// Create starts a file that will replace path, or the file that path links to.
// A device, a FIFO and an open descriptor such as /dev/stdout are written in place.
//
// A new file gets the mode perm, less the umask. A file that replaces another
// keeps its owner and mode, but is closed to those whom perm does not let read.
func Create(path string, perm fs.FileMode) (*File, error) {
	if descriptor, ok := FindDescriptor(path); ok {
		return inPlace(descriptor.Open())
	}
	old, err := os.Stat(path)
	exists := err == nil
	if exists && !old.Mode().IsRegular() {
		return inPlace(os.OpenFile(path, os.O_WRONLY, 0))
	}

	target, err := findTarget(path)
	if err != nil {
		return nil, err
	}
	firstPerm := perm
	if exists {
		firstPerm = privateFile // Commit settles who may read it
	}
	f, err := os.OpenFile(tempBeside(target), os.O_RDWR|os.O_CREATE|os.O_EXCL, firstPerm)
	if err != nil {
		return nil, about(target, err)
	}
	pending.Store(f.Name(), nil)
	return &File{File: f, target: target, perm: perm}, nil
}

func inPlace(f *os.File, err error) (*File, error) {
	if err != nil {
		return nil, err
	}
	return &File{File: f}, nil
}

// Write implements io.Writer.
func (f *File) Write(b []byte) (int, error) {
	n, err := f.File.Write(b)
	return n, about(f.target, err)
}

// WriteAt implements io.WriterAt.
func (f *File) WriteAt(b []byte, offset int64) (int, error) {
	n, err := f.File.WriteAt(b, offset)
	return n, about(f.target, err)
}

// Seekable reports whether WriteAt works.
func (f *File) Seekable() bool { return f.target != "" }

// Commit closes the file and gives it its name.
func (f *File) Commit() error {
	defer f.Abort()
	if f.target == "" {
		return f.Close()
	}

	if old, err := os.Stat(f.target); err == nil {
		if err := f.prepareToReplace(old); err != nil {
			return about(f.target, err)
		}
	}
	if err := f.Close(); err != nil {
		return about(f.target, err)
	}
	return os.Rename(f.Name(), f.target)
}

// prepareToReplace gives f the owner and mode of old, and flushes it to disk.
// A new file is spared the wait, because a crash cannot cost more than that file.
func (f *File) prepareToReplace(old fs.FileInfo) error {
	if err := inherit(f.File, old, f.perm); err != nil {
		return err
	}
	return flushToDisk(f.File)
}

// Abort removes the file, unless it was committed.
func (f *File) Abort() {
	_ = f.Close() // the content no longer matters
	discard(f.Name())
}
