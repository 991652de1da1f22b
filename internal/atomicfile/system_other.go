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
