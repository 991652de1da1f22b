package perfdata

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata/internal/input"
)

// A directory recording has a main file with the metadata, and may have data
// files with the records of one ring buffer each: data.0, data.1 and so on.
const (
	mainFileName   = "data"
	dataFilePrefix = "data."
)

func dataFileName(number int) string { return dataFilePrefix + strconv.Itoa(number) }

// openDirectory opens what perf record --threads or --kcore writes.
func openDirectory(dir string, o Options) (*File, error) {
	mainPath := filepath.Join(dir, mainFileName)

	// Any other failure of Stat is reported by the attempt to open the file.
	info, err := os.Stat(mainPath)
	isSomethingElse := err == nil && !info.Mode().IsRegular()
	if errors.Is(err, fs.ErrNotExist) || isSomethingElse {
		const detail = `it is a directory without a file named "data"`
		return nil, input.Damage(header.Position{File: dir}, "", ErrNotPerfData, detail)
	}

	src, err := o.openSource(mainPath)
	if err != nil {
		return nil, err
	}
	f := newFile(o, src)
	f.dir = dir
	if err := f.readDirectory(); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// readDirectory reads the main file, and opens the data files if it has any.
func (f *File) readDirectory() error {
	head, err := f.main().Head()
	if err != nil {
		return err
	}
	if err := f.readMain(head); err != nil {
		return err
	}
	if !f.hasDataFiles() {
		return nil
	}
	return f.openDataFiles()
}

// openDataFiles opens the data files in the order of their numbers. Nothing says
// how many there should be, so only a gap in the numbers shows that one is missing.
func (f *File) openDataFiles() error {
	numbers, err := dataFileNumbers(f.dir)
	if err != nil {
		return err
	}
	if len(numbers) == 0 {
		f.noteMissingDataFile(0)
	}

	expected := 0
	for _, number := range numbers {
		if err := f.opts.cancelled(); err != nil {
			return err
		}

		if number != expected {
			f.noteMissingDataFile(expected)
		}
		expected = number + 1

		if err := f.openDataFile(number); err != nil {
			return err
		}
	}
	return nil
}

// dataFileNumbers returns the sorted numbers of the names in dir that perf could have given to data files.
func dataFileNumbers(dir string) ([]int, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}

	var numbers []int
	for _, entry := range entries {
		number, err := strconv.Atoi(strings.TrimPrefix(entry.Name(), dataFilePrefix))
		if err == nil && number >= 0 && entry.Name() == dataFileName(number) {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers, nil
}

func (f *File) openDataFile(number int) error {
	name := dataFileName(number)
	path := filepath.Join(f.dir, name)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		f.noteMissingDataFile(number)
		return nil
	}

	src, err := f.opts.openSource(path)
	if err != nil {
		return err
	}
	f.sources = append(f.sources, src)
	f.dataFiles = append(f.dataFiles, name)
	return nil
}

func (f *File) noteMissingDataFile(number int) {
	pos := header.Position{File: filepath.Join(f.dir, dataFileName(number))}
	f.addFault(input.Damage(pos, "", ErrTruncated, "this file of the recording is missing"))
}
