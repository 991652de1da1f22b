package vary

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	manifestName   = "manifest.tsv"
	manifestHeader = "file\tshape\tsamples\tchecksum\tperf\tnote\tsha256"
)

func (r *Result) manifest() []byte {
	text := []byte(manifestHeader + "\n")
	for _, f := range r.Files {
		text = fmt.Appendf(text, "%s\t%s\t%d\t%016x\t%s\t%s\t%s\n",
			f.Name, f.Shape, r.Samples, r.Checksum, orDash(strings.Join(f.Perf, ",")), orDash(f.Note), f.digest)
	}
	return text
}

// orDash fills an empty column, since a shell's read takes two tabs for one.
func orDash(column string) string {
	if column == "" {
		return "-"
	}
	return column
}

// readDigests returns the last column of a manifest by its first, or nil if there is no manifest.
func readDigests(path string) (map[string]string, error) {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, inTheWay(path)
	}

	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	// A checkout on Windows may have changed the ends of the lines.
	rows, isOurs := strings.CutPrefix(strings.ReplaceAll(string(text), "\r\n", "\n"), manifestHeader+"\n")
	if !isOurs {
		return nil, inTheWay(path)
	}

	digests := map[string]string{}
	for row := range strings.Lines(rows) {
		columns := strings.Split(strings.TrimSpace(row), "\t")
		digests[columns[0]] = columns[len(columns)-1]
	}
	return digests, nil
}

func inTheWay(path string) error {
	return fmt.Errorf("%s is in the way, and is not as vary wrote it; move it or choose another folder", path)
}

// digestOf returns the SHA-256 of a file. That of a folder covers the names and
// digests of its entries. Anything else, such as a link, has an empty digest.
func digestOf(path string) (string, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return "", err
	}

	hash := sha256.New()
	switch {
	case info.Mode().IsRegular():
		err = copyFile(hash, path)
	case info.IsDir():
		err = listDigests(hash, path)
	default:
		return "", nil
	}
	return hex.EncodeToString(hash.Sum(nil)), err
}

func copyFile(w io.Writer, path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()

	_, err = io.Copy(w, f)
	return err
}

// listDigests writes what sha256sum prints for the entries of dir.
func listDigests(w io.Writer, dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		digest, err := digestOf(filepath.Join(dir, entry.Name()))
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(w, "%s  %s\n", digest, entry.Name()); err != nil {
			return err
		}
	}
	return nil
}

// replaceable returns the paths in dir that have the name of a shape. It is an
// error if one of them is the input, or is not what the manifest says was written.
func replaceable(dir, inputPath string) ([]string, error) {
	digests, err := readDigests(filepath.Join(dir, manifestName))
	if err != nil {
		return nil, err
	}
	input, _ := os.Stat(inputPath) // an input without a path is in no danger

	var paths []string
	for _, s := range shapes() {
		path := filepath.Join(dir, s.name)
		digest, err := digestOf(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}

		if digest == "" || digest != digests[s.name] {
			return nil, inTheWay(path)
		}
		if old, err := os.Stat(path); err == nil && os.SameFile(old, input) {
			return nil, fmt.Errorf("%s is the input, and would be replaced; choose another folder", path)
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// install moves the files from scratch to dir. The old files go first and the new manifest comes
// before the new ones, so wherever this is interrupted, the next run knows the files as its own.
func install(result *Result, scratch, dir, inputPath string) error {
	// What is in the folder may have changed while the shapes were written.
	old, err := replaceable(dir, inputPath)
	if err != nil {
		return err
	}
	for _, path := range old {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}

	names := []string{manifestName}
	for _, f := range result.Files {
		names = append(names, f.Name)
	}
	for _, name := range names {
		if err := os.Rename(filepath.Join(scratch, name), filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}
