package vary

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

const (
	// The last data file stays empty, as that of an idle CPU does.
	dataFiles       = 3
	filledDataFiles = dataFiles - 1

	dirFormatVersion = 1
)

// A directory is a sink that writes a recording as perf record --threads does. The main file gets
// perf's own records and all before the first sample. The samples go to the data files in turn.
type directory struct {
	writer *writer.Writer
	main   sink
	files  []*os.File
	data   []sink // one for each of files

	sortable bool // every record has a time, by which a reader can merge the files
	samples  uint64
}

func createDirectory(path string, meta perfdata.Meta, p packing, perm fs.FileMode) (*directory, error) {
	if err := os.Mkdir(path, folderPerm(perm)); err != nil {
		return nil, err
	}
	w, err := writer.Create(filepath.Join(path, "data"), meta, &writer.Options{Perm: perm})
	if err != nil {
		return nil, err
	}

	lacksTime := func(e header.Event) bool {
		return e.Attr.SampleType&header.SampleTime == 0 || e.Attr.Flags&header.FlagSampleIDAll == 0
	}
	d := &directory{writer: w, sortable: !slices.ContainsFunc(meta.Events, lacksTime)}
	if err := d.createSinks(path, p, perm); err != nil {
		d.abort()
		return nil, err
	}
	return d, nil
}

func (d *directory) createSinks(path string, p packing, perm fs.FileMode) error {
	schema := d.writer.Schema()
	var err error
	d.main, err = p.wrap(mainFile{Writer: d.writer}, schema, true)
	if err != nil {
		return err
	}

	for i := range dataFiles {
		name := filepath.Join(path, fmt.Sprintf("data.%d", i))
		f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
		if err != nil {
			return err
		}
		d.files = append(d.files, f)

		out, err := p.wrap(&dataFile{file: f, buffer: bufio.NewWriter(f), schema: schema}, schema, true)
		if err != nil {
			return err
		}
		d.data = append(d.data, out)
	}
	return nil
}

func (d *directory) Write(body records.Body) error {
	t := body.Type()
	switch {
	case t == records.TypeFinishedRound, t == records.TypeFinishedInit:
		return nil // a directory has no rounds, and the main file writes its own end
	case t == records.TypeSample:
		file := d.data[0]
		if d.sortable {
			file = d.data[d.samples%filledDataFiles]
		}
		d.samples++
		return file.Write(body)
	case t.Kernel() && d.samples > 0:
		return d.data[0].Write(body)
	}
	return d.main.Write(body)
}

func (d *directory) Close() error {
	for _, out := range d.data {
		if err := out.Close(); err != nil {
			return err
		}
	}
	if err := d.main.Close(); err != nil {
		return err
	}

	// The main file gets the COMPRESSED feature only with compressed records of its own.
	if packed, ok := d.main.(*packer); ok && packed.chunks == 0 {
		return errors.New("no record of the kernel precedes the first sample, so the main file has none to compress")
	}
	return nil
}

// abort frees what the directory holds. It may follow Close.
func (d *directory) abort() {
	d.writer.Abort()
	for _, f := range d.files {
		_ = f.Close() // it is closed already, or its content does not matter
	}
}

// A mainFile is the sink for the file of a directory that has the header.
type mainFile struct{ *writer.Writer }

// Close adds the DIR_FORMAT feature. The writer removes that from the Meta of
// a single file, but takes it from a FEATURE record that follows the start-up records.
func (m mainFile) Close() error {
	if err := m.Write(&records.FinishedInit{}); err != nil {
		return err
	}

	version := binary.LittleEndian.AppendUint64(nil, dirFormatVersion)
	if err := m.Write(&records.Feature{FeatID: uint64(features.IDDirFormat), Data: version}); err != nil {
		return err
	}
	return m.Writer.Close()
}

// A dataFile is the sink for a file of bare records.
type dataFile struct {
	file    *os.File
	buffer  *bufio.Writer
	schema  *records.Schema
	encoded []byte // the last record, kept for its memory
}

func (f *dataFile) Write(body records.Body) error {
	var err error
	f.encoded, err = f.schema.Append(f.encoded[:0], body)
	if err != nil {
		return err
	}
	_, err = f.buffer.Write(f.encoded)
	return err
}

func (f *dataFile) Close() error {
	if err := f.buffer.Flush(); err != nil {
		return err
	}
	return f.file.Close()
}
