package writer

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/atomicfile"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// mainFileName is the file of a directory recording that has the header.
const mainFileName = "data"

// kcoreDirName matches the directories that perf record --kcore makes, for the host and for each guest.
var kcoreDirName = regexp.MustCompile(`^kcore_dir(__\d+)?$`)

// kcoreFileNames are the files in such a directory.
var kcoreFileNames = []string{"kallsyms", "kcore", "modules"}

// replaceableEntries decides whether a directory recording may take the place
// of path, and returns the entries that this removes.
//
// A path may be named by mistake, and "data" is a common name. So what is there
// must be empty, or open as a recording and hold nothing but that recording.
func replaceableEntries(path string) ([]string, error) {
	if _, ok := atomicfile.FindDescriptor(path); ok {
		return nil, fmt.Errorf("%s: a directory recording cannot be written to an open file", path)
	}

	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case info.IsDir():
		names, err := recordingEntries(path)
		if err != nil {
			return nil, fmt.Errorf("%s: will not replace a directory that is not a recording: %w", path, err)
		}
		return names, nil
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s: a directory recording cannot be written to a device or pipe", path)
	case info.Size() == 0:
		return nil, nil
	}

	if _, err := readHeader(path); err != nil {
		return nil, fmt.Errorf("%s: will not replace a file that is not a recording by a directory: %w", path, err)
	}
	return nil, nil
}

// readHeader returns the header of the recording at path.
func readHeader(path string) (header.File, error) {
	f, err := perfdata.Open(path, nil)
	if err != nil {
		return header.File{}, notOpenable(err)
	}
	defer f.Close()

	layout, err := f.Layout()
	if err != nil {
		return header.File{}, notOpenable(err)
	}
	return layout.Header, nil
}

// notOpenable keeps only the text of err. A caller would take a
// [perfdata.FormatError] for damage in its input.
func notOpenable(err error) error { return errors.New(err.Error()) }

// recordingEntries lists all that is in dir, a directory after its content.
// It fails if anything there is not part of a recording.
func recordingEntries(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil || len(entries) == 0 {
		return nil, err
	}
	isMainFile := func(entry fs.DirEntry) bool { return entry.Name() == mainFileName && entry.Type().IsRegular() }
	if !slices.ContainsFunc(entries, isMainFile) {
		return nil, fmt.Errorf("it holds %q, and no file named %q", entries[0].Name(), mainFileName)
	}
	fileHeader, err := readHeader(dir)
	if err != nil {
		return nil, err
	}

	ownFiles := map[string]bool{mainFileName: true}
	if fileHeader.Features.Has(uint8(features.IDDirFormat)) {
		// perf numbers the files of records from 0, without gaps.
		for n := range entries {
			name := fmt.Sprint("data.", n)
			if !holdsRecords(filepath.Join(dir, name), fileHeader.ByteOrder) {
				break
			}
			ownFiles[name] = true
		}
	}

	var names []string
	for _, entry := range entries {
		name := entry.Name()
		switch {
		case entry.Type().IsRegular() && ownFiles[name]:
		case entry.IsDir() && kcoreDirName.MatchString(name):
			inside, err := kcoreEntries(dir, name)
			if err != nil {
				return nil, err
			}
			names = append(names, inside...)
		default:
			return nil, fmt.Errorf("it holds %q", name)
		}
		names = append(names, name)
	}
	return names, nil
}

// holdsRecords reports whether path is a regular file that is empty or starts with a record.
func holdsRecords(path string, order header.ByteOrder) bool {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	if info.Size() == 0 {
		return true
	}

	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	first := make([]byte, records.HeaderSize)
	if _, err := io.ReadFull(f, first); err != nil {
		return false
	}

	// All of perf's record types are far below this, and any text is far above.
	const maxType = 255
	recordType := order.Uint32(first)
	return recordType > 0 && recordType <= maxType && storedSize(first, order) >= records.HeaderSize
}

// storedSize returns the size field of the record header at the start of b.
func storedSize(b []byte, order header.ByteOrder) uint16 {
	const sizeOffset = 6
	return order.Uint16(b[sizeOffset:])
}

// kcoreEntries lists the files of one kcore directory, relative to dir.
func kcoreEntries(dir, kcoreDir string) ([]string, error) {
	entries, err := os.ReadDir(filepath.Join(dir, kcoreDir))
	if err != nil {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		name := filepath.Join(kcoreDir, entry.Name())
		if !entry.Type().IsRegular() || !slices.Contains(kcoreFileNames, entry.Name()) {
			return nil, fmt.Errorf("it holds %q", name)
		}
		names = append(names, name)
	}
	return names, nil
}
