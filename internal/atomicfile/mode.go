package atomicfile

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// The permission bits, by whom they are for.
const (
	groupBits fs.FileMode = 0o070
	groupRead fs.FileMode = 0o040
	otherBits fs.FileMode = 0o007
	otherRead fs.FileMode = 0o004

	privateFile fs.FileMode = 0o600
	privateDir  fs.FileMode = 0o700
	publicFile  fs.FileMode = 0o644
)

// unchanged stands for a user or group that chown is to leave as it is.
const unchanged = -1

// inherit gives f the owner and mode of old. Those whom limit does not let read get no access.
func inherit(f *os.File, old fs.FileInfo, limit fs.FileMode) error {
	mode := old.Mode().Perm()
	if limit&groupRead == 0 {
		mode &^= groupBits
	}
	if limit&otherRead == 0 {
		mode &^= otherBits
	}
	if !inheritOwner(f, old) && mode&otherRead == 0 {
		mode &^= groupBits // they were meant for another group
	}
	return f.Chmod(mode)
}

// inheritOwner gives f the user and group of old, as far as this process may,
// and reports whether f has that group. Only root may give a file away.
func inheritOwner(f *os.File, old fs.FileInfo) bool {
	uid, gid, ok := ownerOf(old)
	return !ok || f.Chown(uid, gid) == nil || f.Chown(unchanged, gid) == nil
}

// PermFrom returns the mode for an output at path that is made from the inputs:
// nobody but its owner can read it who cannot read all of them. An input that
// is nil, or neither a file nor a directory, counts as private.
func PermFrom(path string, inputs []fs.FileInfo) fs.FileMode {
	group := futureGroup(path)
	perm := publicFile
	for _, input := range inputs {
		if input == nil || (!input.Mode().IsRegular() && !input.IsDir()) {
			return privateFile
		}
		perm &= input.Mode().Perm()

		// The members of another group read the input only as anyone does.
		_, inputGroup, ok := ownerOf(input)
		if ok && inputGroup != group && input.Mode()&otherRead == 0 {
			perm &^= groupBits
		}
	}
	return perm | privateFile
}

// futureGroup returns the group that an output at path will have.
func futureGroup(path string) int {
	model, err := os.Stat(path)
	if err != nil {
		// A new file gets the group of its directory if that has the setgid bit, and on macOS always.
		model, err = os.Stat(filepath.Dir(path))
		if err != nil || (model.Mode()&fs.ModeSetgid == 0 && runtime.GOOS != "darwin") {
			return os.Getegid()
		}
	}
	_, gid, _ := ownerOf(model)
	return gid
}
