package edit

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"

	"github.com/goperfdata/go-perfdata/internal/atomicfile"
	"github.com/goperfdata/go-perfdata/records"
)

// batchSize is about how many bytes of records a merge holds for each input.
const batchSize = 16 << 10

// In a batch, each record follows a prefix with these offsets.
const (
	prefixTime       = 0  // the time by which it is merged
	prefixLength     = 8  // its size
	prefixCompressed = 16 // 1 if it was in a compressed record, which tells a writer that the preamble is over
	prefixSize       = 17
)

// A recordBatch holds some records of one input of a merge, in the layout of the output.
// It is plain bytes, so that it can be put aside in a file. The zero value is empty.
type recordBatch struct {
	data []byte
	next int // the offset of the first record that has not been taken
}

func (b *recordBatch) empty() bool { return b.next == len(b.data) }
func (b *recordBatch) full() bool  { return len(b.data) >= batchSize }

func (b *recordBatch) reset() {
	b.data = b.data[:0]
	b.next = 0
}

// add encodes a record at the end of the batch.
func (b *recordBatch) add(schema *records.Schema, body records.Body, time uint64, compressed bool) error {
	start := len(b.data)
	b.data = append(b.data, make([]byte, prefixSize)...)
	data, err := schema.Append(b.data, body)
	if err != nil {
		return err
	}
	b.data = data

	entry := data[start:]
	binary.NativeEndian.PutUint64(entry[prefixTime:], time)
	binary.NativeEndian.PutUint64(entry[prefixLength:], uint64(len(entry)-prefixSize))
	if compressed {
		entry[prefixCompressed] = 1
	}
	return nil
}

func (b *recordBatch) nextTime() uint64 {
	return binary.NativeEndian.Uint64(b.data[b.next+prefixTime:])
}

// take makes rec the next record. It is valid until the batch is filled again.
func (b *recordBatch) take(rec *records.Record) {
	entry := b.data[b.next:]
	end := prefixSize + int(binary.NativeEndian.Uint64(entry[prefixLength:]))
	rec.Bytes = entry[prefixSize:end]
	rec.Pos.Compressed = entry[prefixCompressed] != 0
	b.next += end
}

// A spillFile is a temporary file of batches. It is made when the first is stored.
type spillFile struct {
	tempDir string // in which to make dir
	dir     string
	file    *os.File
	size    int64
}

// A spillExtent is where a batch is in a spillFile.
type spillExtent struct {
	offset int64
	size   int
}

func (s *spillFile) store(b *recordBatch) (spillExtent, error) {
	if s.file == nil {
		if err := s.create(); err != nil {
			return spillExtent{}, err
		}
	}

	extent := spillExtent{offset: s.size, size: len(b.data)}
	s.size += int64(extent.size)
	_, err := s.file.Write(b.data)
	return extent, err
}

// create makes the file in a folder that nobody else may read, and that does not outlast a signal.
func (s *spillFile) create() (err error) {
	s.dir, err = atomicfile.NewScratchDir(s.tempDir, "perfdata-")
	if err != nil {
		return err
	}
	s.file, err = os.Create(filepath.Join(s.dir, "merge.records"))
	return err
}

func (s *spillFile) load(b *recordBatch, extent spillExtent) error {
	b.reset()
	b.data = slices.Grow(b.data, extent.size)[:extent.size]
	_, err := s.file.ReadAt(b.data, extent.offset)
	return err
}

// discard removes the file. A failure to do so does no harm to the result.
func (s *spillFile) discard() {
	if s.file != nil {
		_ = s.file.Close()
	}
	if s.dir != "" {
		atomicfile.RemoveScratchDir(s.dir)
	}
}
