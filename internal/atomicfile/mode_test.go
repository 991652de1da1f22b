//go:build unix

package atomicfile

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func commitFile(t *testing.T, path string, perm fs.FileMode) {
	t.Helper()
	f, err := Create(path, perm)
	check(t, err)
	check(t, f.Commit())
}

// commitDir makes a directory with one file, "data", in place of the entries replaced.
func commitDir(t *testing.T, path string, perm fs.FileMode, replaced ...string) {
	t.Helper()
	d, err := CreateDir(path, perm)
	check(t, err)
	f, err := d.Create("data")
	check(t, err)
	check(t, f.Close(), d.Commit(replaced))
}

func stat(t *testing.T, path string) fs.FileInfo {
	t.Helper()
	info, err := os.Stat(path)
	check(t, err)
	return info
}

func TestNewFilesObeyTheUmask(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o027))
	dir := t.TempDir()
	commitFile(t, dir+"/file", 0o644)
	commitDir(t, dir+"/dir", 0o644)
	for _, name := range []string{"file", "dir/data"} {
		if mode := stat(t, filepath.Join(dir, name)).Mode(); mode != 0o640 {
			t.Errorf("%s has mode %v", name, mode)
		}
	}
}

func TestReplacedFilesKeepOwnerAndModeWithinTheLimit(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	uid, gid := os.Getuid(), os.Getgid()
	if uid == 0 {
		uid, gid = 1234, 5678
	}
	for _, c := range []struct{ old, limit, want fs.FileMode }{
		{0o664, 0o644, 0o664}, {0o600, 0o644, 0o600}, {0o444, 0o644, 0o444}, {0o666, 0o640, 0o660}, {0o644, 0o600, 0o600},
	} {
		dir := t.TempDir()
		check(t, os.Mkdir(dir+"/dir", 0o700), os.Chmod(dir+"/dir", 0o750))
		files := []string{dir + "/file", dir + "/dir/data"}
		for _, path := range files {
			check(t, os.WriteFile(path, []byte("old"), 0o600), os.Chown(path, uid, gid), os.Chmod(path, c.old))
		}

		commitFile(t, dir+"/file", c.limit)
		commitDir(t, dir+"/dir", c.limit, "data")
		for _, path := range files {
			info := stat(t, path)
			if u, g, _ := ownerOf(info); info.Mode() != c.want || u != uid || g != gid || info.Size() != 0 {
				t.Errorf("%s, %v within %v: %v, owned by %d:%d", path, c.old, c.limit, info.Mode(), u, g)
			}
		}
		if mode := stat(t, dir+"/dir").Mode().Perm(); mode != 0o750 {
			t.Errorf("the directory has mode %v", mode)
		}
	}
}

func TestDanglingLinkIsRefusedAsByCp(t *testing.T) {
	dir := t.TempDir()
	link := filepath.Join(dir, "link")
	check(t, os.Symlink("target", link))
	_, fileErr := Create(link, 0o600)
	_, dirErr := CreateDir(link, 0o600)
	for _, err := range []error{fileErr, dirErr} {
		if err == nil || !strings.Contains(err.Error(), "dangling") {
			t.Errorf("got %v", err)
		}
	}
	wantTree(t, dir, "")
}

func TestOnlyWhatReplacesIsFlushedAndBeforeTheRename(t *testing.T) {
	flushed := 0
	flushToDisk = func(f *os.File) error {
		flushed++
		_, err := os.Stat(f.Name()) // it still has its temporary name
		return err
	}
	defer func() { flushToDisk = (*os.File).Sync }()

	dir := t.TempDir()
	commitFile(t, dir+"/file", 0o600)
	commitDir(t, dir+"/dir", 0o600)
	if flushed != 0 {
		t.Errorf("%d new files were flushed", flushed)
	}
	commitFile(t, dir+"/file", 0o600)
	commitDir(t, dir+"/dir", 0o600, "data")
	if flushed != 3 {
		t.Errorf("%d were flushed, want two files and a directory", flushed)
	}
}

// groupFile describes a file of a given mode and group.
type groupFile struct {
	fs.FileInfo
	mode fs.FileMode
	gid  int
}

func (f groupFile) Mode() fs.FileMode { return f.mode }
func (f groupFile) IsDir() bool       { return f.mode.IsDir() }
func (f groupFile) Sys() any          { return &syscall.Stat_t{Gid: uint32(f.gid)} }

func TestOutputIsNoMoreReadableThanItsInputs(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out")
	commitFile(t, out, 0o600)
	_, same, _ := ownerOf(stat(t, out))
	public := groupFile{mode: 0o666, gid: same + 1}
	for _, c := range []struct {
		input fs.FileInfo
		want  fs.FileMode
	}{
		{public, 0o644},
		{groupFile{mode: 0o440, gid: same}, 0o640},
		{groupFile{mode: 0o640, gid: same + 1}, 0o600},
		{groupFile{mode: fs.ModeDir | 0o700, gid: same}, 0o600},
		{groupFile{mode: fs.ModeNamedPipe | 0o666, gid: same}, 0o600},
		{nil, 0o600},
	} {
		if got := PermFrom(out, []fs.FileInfo{public, c.input}); got != c.want {
			t.Errorf("%+v: %v, want %v", c.input, got, c.want)
		}
	}
}
