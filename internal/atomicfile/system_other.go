//go:build !unix

package atomicfile

import (
	"errors"
	"io/fs"
	"os"
)

// duplicate fails, as only Unix has paths for descriptors.
func duplicate(_ int, name string) (*os.File, error) {
	return nil, &fs.PathError{Op: "open", Path: name, Err: errors.ErrUnsupported}
}

// ownerOf reports that files have no numeric owner.
func ownerOf(fs.FileInfo) (uid, gid int, ok bool) { return 0, 0, false }
