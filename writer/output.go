package writer

import (
	"bufio"
	"io"

	"github.com/goperfdata/go-perfdata/internal/ordered"
)

const (
	// outputBufferSize makes writes large enough that their number does not matter.
	outputBufferSize = 256 << 10
	// maxWrites is how many writes to a file may be under way. Linux does one
	// at a time and lets the others spin, so more than the next would waste cores.
	maxWrites = 2
)

// An output is a buffered file that knows its length.
type output struct {
	buffer
	offset uint64 // of the next byte
}

// A buffer collects small writes.
type buffer interface {
	io.Writer
	// Flush returns when all bytes have been passed on.
	Flush() error
	// close drops the bytes that have not, and returns when nothing is being written. It may be called again.
	close()
}

func (o *output) put(b []byte) error {
	o.offset += uint64(len(b))
	_, err := o.Write(b)
	return err
}

// newStreamOutput returns an output that writes in order, on the caller's goroutine.
func newStreamOutput(w io.Writer) *output {
	return &output{buffer: streamBuffer{Writer: bufio.NewWriterSize(w, outputBufferSize)}}
}

type streamBuffer struct{ *bufio.Writer }

func (streamBuffer) close() {}

// newFileOutput returns an output to an empty, regular file.
func newFileOutput(file io.WriterAt) *output {
	writing := make(chan struct{}, maxWrites)
	write := func(b *fileBlock) {
		writing <- struct{}{}
		_, b.err = file.WriteAt(b.data, b.offset)
		<-writing
	}
	newWriter := func() func(*fileBlock) { return write }
	check := func(b *fileBlock) error { return b.err }

	f := &fileBuffer{blocks: ordered.New(newWriter, check)}
	f.startBlock(0)
	return &output{buffer: f}
}

// A fileBuffer leaves the writing of its full blocks to other cores, as the kernel
// takes longer to store a block than the caller takes to read and check its records.
type fileBuffer struct {
	blocks *ordered.Pipeline[fileBlock]
	block  *fileBlock // the one that is being filled
}

// A fileBlock is bytes with their place in the file, and the outcome of writing them.
type fileBlock struct {
	data   []byte
	offset int64
	err    error
}

func (f *fileBuffer) Write(b []byte) (int, error) {
	rest := b
	for {
		room := outputBufferSize - len(f.block.data)
		if len(rest) <= room {
			f.block.data = append(f.block.data, rest...)
			return len(b), nil
		}

		f.block.data = append(f.block.data, rest[:room]...)
		rest = rest[room:]
		f.submit()
		if err := f.blocks.Err(); err != nil {
			return len(b) - len(rest), err
		}
	}
}

func (f *fileBuffer) Flush() error {
	f.submit()
	f.blocks.Flush()
	return f.blocks.Err()
}

func (f *fileBuffer) close() { f.blocks.Close() }

// submit hands the current block over, and starts the next.
func (f *fileBuffer) submit() {
	end := f.block.offset + int64(len(f.block.data))
	f.blocks.Submit()
	f.startBlock(end)
}

func (f *fileBuffer) startBlock(offset int64) {
	f.block = f.blocks.Batch()
	if f.block.data == nil {
		f.block.data = make([]byte, 0, outputBufferSize)
	}
	f.block.data = f.block.data[:0]
	f.block.offset = offset
}
