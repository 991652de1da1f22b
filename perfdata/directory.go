package perfdata

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
)

// openDirectory opens what perf record --threads or --kcore writes.
func openDirectory(dir string, o Options) (*File, error) {
	main := filepath.Join(dir, "data")
	info, err := os.Stat(main)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return nil, damage(header.Position{File: dir}, "", ErrNotPerfData, `it is a directory without a file named "data"`)
	}
	src, err := o.open(main)
	if err != nil {
		return nil, err
	}
	f := &File{opts: o, sources: []*source{src}, dir: dir}
	head, err := f.head()
	if err == nil {
		err = f.readMain(head)
	}
	// The bit counts even without its section, which a killed recording lacks.
	if err == nil && f.header.Features.Has(uint8(features.IDDirFormat)) {
		err = f.openDataFiles()
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func (f *File) openDataFiles() error {
	entries, err := os.ReadDir(f.dir)
	if err != nil {
		return err
	}
	var numbers []int
	for _, e := range entries {
		n, err := strconv.Atoi(strings.TrimPrefix(e.Name(), "data."))
		if err == nil && n >= 0 && e.Name() == "data."+strconv.Itoa(n) {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	missing := func(n int) {
		pos := header.Position{File: filepath.Join(f.dir, fmt.Sprint("data.", n))}
		f.faults = append(f.faults, damage(pos, "", ErrTruncated, "this file of the recording is missing"))
	}
	if len(numbers) == 0 {
		missing(0)
	}
	want := 0
	for _, n := range numbers {
		if n != want {
			missing(want)
		}
		want = n + 1
		name := fmt.Sprint("data.", n)
		path := filepath.Join(f.dir, name)
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			missing(n)
			continue
		}
		src, err := f.opts.open(path)
		if err != nil {
			return err
		}
		f.sources, f.dataFiles = append(f.sources, src), append(f.dataFiles, name)
	}
	return nil
}
