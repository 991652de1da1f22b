//go:build unix

package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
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
	check(t, os.WriteFile(target, []byte("old"), 0o666), os.Chmod(target, 0o644), os.Symlink("target", link))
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
		d, err := CreateDir(path+"/", 0o600)
		check(t, err)
		f, err := d.Create("b")
		check(t, err)
		_, err = f.WriteString("new")
		check(t, err, f.Close())
		return d
	}
	start().Abort()
	wantTree(t, dir, "d/a=old")
	check(t, start().Commit([]string{"a"}))
	wantTree(t, dir, "d/b=new")
}

func TestDirRemovesOnlyTheListedFiles(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "d")
	check(t, os.Mkdir(path, 0o700), os.WriteFile(filepath.Join(path, "late"), []byte("keep"), 0o600))
	d, err := CreateDir(path, 0o600)
	check(t, err)

	err = d.Commit(nil)
	d.Abort()
	kept, _ := filepath.Glob(filepath.Join(dir, "*", "old", "late"))
	if len(kept) != 1 || err == nil || !strings.Contains(err.Error(), filepath.Dir(kept[0])) {
		t.Errorf("kept %q, and the error is %v", kept, err)
	}
}

func TestDescriptorIsWrittenWhereItStands(t *testing.T) {
	dir := t.TempDir()
	log, err := os.Create(filepath.Join(dir, "log"))
	check(t, err)
	defer log.Close()

	byNumber := fmt.Sprint("/dev/fd/", log.Fd())
	check(t, os.Symlink(byNumber, dir+"/link"), os.Symlink("link", dir+"/chain"), os.Symlink("/dev/fd", dir+"/fds"))
	paths := []string{byNumber, dir + "/link", dir + "/chain", fmt.Sprint(dir, "/fds/", log.Fd())}
	if runtime.GOOS == "linux" {
		paths = append(paths, fmt.Sprint("/proc/self/fd/", log.Fd()), fmt.Sprint("/proc/thread-self/fd/", log.Fd()))
	}

	for _, path := range paths {
		_, err := log.WriteString("<")
		check(t, err)
		f, err := Create(path, 0o600)
		check(t, err)
		if f.Seekable() {
			t.Errorf("%s may be written at any offset", path)
		}
		_, err = f.Write([]byte("new"))
		check(t, err, f.Commit())
		_, err = log.WriteString(">")
		check(t, err)
	}
	wantTree(t, dir, "log="+strings.Repeat("<new>", len(paths)))
}

func TestDescriptorThatIsOnlyReadIsRefused(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(dir+"/input", []byte("old"), 0o600))
	input, err := os.Open(dir + "/input")
	check(t, err)
	defer input.Close()

	if _, err := Create(fmt.Sprint("/dev/fd/", input.Fd()), 0o600); err == nil {
		t.Error("it was accepted")
	}
	wantTree(t, dir, "input=old")
}
