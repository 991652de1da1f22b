package objfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// A downloadCache is the folder that debuginfod's clients share. It has ID/executable
// and ID/debuginfo. An empty file records that no server had it, at its modification time.
type downloadCache string

// The modes that elfutils gives to what it makes.
const (
	cacheDirMode  = 0o700
	cacheFileMode = 0o400
	cacheMissMode = 0o600
)

func (c downloadCache) path(w wanted) string {
	return filepath.Join(string(c), w.id, w.artifact)
}

// open returns a file of the cache. It checks it, since other clients store what they get unchecked.
func (c downloadCache) open(w wanted) (Blob, error) {
	b, err := openFile(c.path(w))
	if err != nil {
		return nil, err
	}
	if err := w.check(b); err != nil {
		_ = b.Close() // it was only read
		return nil, err
	}
	return b, nil
}

// store adds the file that receive writes, if it is the wanted one. It appears whole or not at all.
//
// The file goes to a spool first, and only then to a temporary file that has a name. That
// costs a copy, but a program that is interrupted in a long download leaves nothing behind.
func (c downloadCache) store(w wanted, receive func(io.Writer) error) error {
	if err := os.MkdirAll(string(c), cacheDirMode); err != nil {
		return err
	}
	spool, err := newSpool(string(c))
	if err != nil {
		return err
	}
	defer spool.discard()

	if err := receive(spool); err != nil {
		return err
	}
	b, err := mapFile(spool.File)
	if errors.Is(err, ErrNotRegular) {
		return ErrDamaged // it is empty
	}
	if err != nil {
		return err
	}
	defer b.Close()

	if err := w.check(b); err != nil {
		return err
	}
	return replaceFile(c.path(w), b.Bytes())
}

func replaceFile(name string, data []byte) error {
	dir := filepath.Dir(name)
	if err := os.MkdirAll(dir, cacheDirMode); err != nil {
		return err
	}
	f, err := os.CreateTemp(dir, filepath.Base(name)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name()) // fails after the rename

	_, writeErr := f.Write(data)
	if err := errors.Join(writeErr, f.Chmod(cacheFileMode), f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), name)
}

// remembersMiss reports whether the servers lacked a file a short while ago. It forgets an older miss.
func (c downloadCache) remembersMiss(w wanted) bool {
	info, err := os.Stat(c.path(w))
	if err != nil || info.Size() > 0 {
		return false
	}
	if time.Since(info.ModTime()) < c.missLifetime() {
		return true
	}

	_ = os.Remove(c.path(w)) // if it stays, the servers are asked again the next time
	return false
}

// rememberMiss records a miss, unless another client has just stored the file.
// A cache that cannot be written to only costs requests, so failure is not reported.
func (c downloadCache) rememberMiss(w wanted) {
	name := c.path(w)
	if err := os.MkdirAll(filepath.Dir(name), cacheDirMode); err != nil {
		return
	}
	if f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, cacheMissMode); err == nil {
		_ = f.Close()
	}
}

// missLifetime returns how long a miss counts, which the file cache_miss_s may say.
func (c downloadCache) missLifetime() time.Duration {
	const standard = 10 * time.Minute

	text, err := os.ReadFile(filepath.Join(string(c), "cache_miss_s"))
	if err != nil {
		return standard
	}
	seconds, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 32)
	if err != nil {
		return standard
	}
	return time.Duration(seconds) * time.Second
}
