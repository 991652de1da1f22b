//go:build unix

package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// wantTree compares the regular files under dir, as "name=content" words.
func wantTree(t *testing.T, dir, want string) {
	t.Helper()
	var got []string
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, e fs.DirEntry, err error) error {
		if err == nil && (e.Type().IsRegular() || strings.HasSuffix(name, ".tmp")) {
			b, _ := os.ReadFile(filepath.Join(dir, name))
			got = append(got, name+"="+string(b))
		}
		return err
	}))
	if strings.Join(got, " ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFileReplacesWhatALinkNamesOnlyOnCommit(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	check(t, os.WriteFile(target, []byte("old"), 0o666), os.Symlink("target", link))
	start := func() *File {
		f, err := Create(link, 0o640)
		check(t, err)
		_, err = f.Write([]byte("new"))
		check(t, err)
		return f
	}
	start().Abort()
	wantTree(t, dir, "target=old")

	f := start()
	RemovePending()
	if f.Commit() == nil {
		t.Error("a removed file was committed")
	}
	wantTree(t, dir, "target=old")

	f = start()
	check(t, f.Commit())
	f.Abort()
	wantTree(t, dir, "target=new")
	if info, err := os.Stat(link); err != nil || info.Mode().Perm() != 0o640 {
		t.Errorf("%v, %v", info, err)
	}
}

func TestErrorNamesThePathThatWasAskedFor(t *testing.T) {
	path := filepath.Join(t.TempDir(), "missing", "out")
	if _, err := Create(path, 0o600); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), path) {
		t.Error(err)
	}
}

func TestDirReplacesTheOldOneOnlyOnCommit(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "d")
	check(t, os.Mkdir(path, 0o700), os.WriteFile(filepath.Join(path, "a"), []byte("old"), 0o600))
	start := func() *Dir {
		d, err := CreateDir(path + "/")
		check(t, err)
		check(t, os.WriteFile(filepath.Join(d.Path, "b"), []byte("new"), 0o600))
		return d
	}
	start().Abort()
	wantTree(t, dir, "d/a=old")
	check(t, start().Commit())
	wantTree(t, dir, "d/b=new")
}
