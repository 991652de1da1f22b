package atomicfile

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
)

// A Descriptor is a file that a process has open, named by a path such as
// /dev/stdout or /dev/fd/3. Such a path looks like a link to the file, but the
// file must not be replaced: it may be a log that others write to as well.
type Descriptor struct {
	path   string
	number int
	own    bool // this process has it open, not another
}

// maxLinks is how many symbolic links Linux follows in one path.
const maxLinks = 40

// descriptorPath matches an entry in a directory of descriptors. It captures
// the directory of the process, if the path has one, and the descriptor's number.
var descriptorPath = regexp.MustCompile(`^(?:/dev|(/proc/\d+)(?:/task/\d+)?)/fd/(\d+)$`)

// FindDescriptor reports whether path names a descriptor, directly or through links.
func FindDescriptor(path string) (Descriptor, bool) {
	// Links are followed one at a time, because the last of them leads past
	// the descriptor to the file that it has open.
	current := path
	for range maxLinks {
		dir, name := filepath.Split(current)
		dir, err := realDirectory(dir)
		if err != nil {
			break
		}
		current = filepath.Join(dir, name)

		if match := descriptorPath.FindStringSubmatch(current); match != nil {
			number, err := strconv.Atoi(match[2])
			return Descriptor{path: path, number: number, own: isThisProcess(match[1])}, err == nil
		}

		current, err = os.Readlink(current)
		if err != nil {
			break
		}
		if !filepath.IsAbs(current) {
			current = dir + string(filepath.Separator) + current
		}
	}
	return Descriptor{}, false
}

// realDirectory returns the absolute path of dir, without links. It does not
// clean dir first, since ".." after a link is the parent of the link's target.
func realDirectory(dir string) (string, error) {
	if !filepath.IsAbs(dir) {
		working, err := os.Getwd()
		if err != nil {
			return "", err
		}
		dir = working + string(filepath.Separator) + dir
	}
	return filepath.EvalSymlinks(dir)
}

// isThisProcess reports whether a directory such as /proc/7 is that of this
// process. It is empty for /dev/fd, which always is.
func isThisProcess(procDir string) bool {
	return procDir == "" || procDir == resolve("/proc/self")
}

// IsStdout reports whether d is the standard output of this process.
func (d Descriptor) IsStdout() bool { return d.own && d.number == 1 }

// Open returns a file whose writes follow what was written to d before.
// Closing it leaves d open.
func (d Descriptor) Open() (*os.File, error) {
	if d.own {
		return duplicate(d.number, d.path)
	}
	// The position of another process cannot be shared.
	return os.OpenFile(d.path, os.O_WRONLY|os.O_APPEND, 0)
}
