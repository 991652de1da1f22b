// Package atomicfile makes files and directories that appear whole or not at all.
//
// Owners and modes follow cp: what is new gets its mode less the umask, and what
// replaces something keeps that one's owner and mode. What replaces something
// also reaches the disk first, since it may be the only copy.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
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

// discard removes a temporary path, if it is still pending.
func discard(path string) {
	if _, ok := pending.LoadAndDelete(path); ok {
		_ = os.RemoveAll(path) // at worst a hidden file stays
	}
}

// tempBeside returns a hidden, unused name in the directory of path.
func tempBeside(path string) string {
	return filepath.Join(filepath.Dir(path), ".perfdata-"+rand.Text()+".tmp")
}

// resolve returns path without links, if it exists.
func resolve(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	return filepath.Clean(path)
}

// findTarget returns the path that an output at path will have. Like cp, it
// refuses a link to nothing, which someone else may have planted.
func findTarget(path string) (string, error) {
	target := resolve(path)
	if info, err := os.Lstat(target); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return "", fmt.Errorf("%s: will not write through a dangling symbolic link", path)
	}
	return target, nil
}

// about makes an error name the path that the user gave, not the temporary one.
func about(path string, err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok && path != "" {
		e.Path = path
	}
	return err
}

// flushToDisk is a variable so that a test can see when it is called.
var flushToDisk = (*os.File).Sync
