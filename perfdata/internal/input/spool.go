package input

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/klauspost/compress/zstd"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/cancel"
)

// Spooled is a stream's content in a temporary file.
type Spooled struct {
	// Source is the file. Closing it removes the file.
	Source *Source
	// Fault, if it is not nil, is why unpacking stopped early. The file has what came before.
	Fault error
}

// A SpoolConfig has the fields of perfdata.Options that bear on [Spool].
type SpoolConfig struct {
	Context     context.Context
	Name        string
	TempDir     string
	Trusted     bool
	MaxUnpacked int64
}

// Spool copies a recording from a stream to a temporary file, and unpacks gzip
// and zstd on the way. An error from r itself, or from the context, fails the call.
func Spool(r io.Reader, config SpoolConfig) (Spooled, error) {
	stream := &watchedReader{ctx: config.Context, r: r}
	spooled, err := spool(stream, config)

	// In these cases the recording is not to blame, and may be whole where it comes from.
	switch {
	case config.Context.Err() != nil:
		err = cancel.Err(config.Context, config.Name)
	case stream.err != nil && config.Name != "":
		err = fmt.Errorf("%s: %w", config.Name, stream.err)
	case stream.err != nil:
		err = stream.err
	default:
		return spooled, err
	}

	if spooled.Source != nil {
		err = errors.Join(err, spooled.Source.Close())
	}
	return Spooled{}, err
}

func spool(stream *watchedReader, config SpoolConfig) (Spooled, error) {
	name := config.Name
	stored := bufio.NewReaderSize(stream, bufferStep)
	content, err := unpack(stored)
	if err != nil {
		return Spooled{}, unpackError(name, 0, err)
	}
	if content == stored {
		config.MaxUnpacked = 0 // nothing is unpacked
	}

	// Refuse anything else before copying gigabytes of it.
	if err := checkIsRecording(content, name); err != nil {
		return Spooled{}, err
	}

	tmp, err := os.CreateTemp(config.TempDir, "perfdata-")
	if err != nil {
		return Spooled{}, err
	}
	// Unix lets the name go at once, so that a killed process leaves nothing. Windows needs the second try.
	_ = os.Remove(tmp.Name())
	remove := func() error {
		defer os.Remove(tmp.Name())
		return tmp.Close()
	}

	size, err := copyLimited(tmp, content, stream, config)
	if isSystemError(err) || errors.Is(err, header.ErrLimit) {
		return Spooled{}, errors.Join(unpackError(name, size, err), remove())
	}

	spooled := Spooled{Source: &Source{Name: name, size: size, readerAt: tmp, close: remove}}
	if err != nil {
		spooled.Fault = unpackError(name, size, err)
	}
	return spooled, nil
}

// unpack returns the content of stored without the gzip or zstd around it, or else stored itself.
func unpack(stored *bufio.Reader) (*bufio.Reader, error) {
	magic, _ := stored.Peek(len(zstdMagic)) // a short input fails later, with a better message

	var content io.Reader
	var err error
	switch {
	case bytes.HasPrefix(magic, []byte(gzipMagic)):
		content, err = gzip.NewReader(stored)
	case string(magic) == zstdMagic:
		content, err = zstd.NewReader(stored, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(MaxZstdWindow))
	default:
		return stored, nil
	}
	if err != nil {
		return nil, err
	}
	return bufio.NewReaderSize(content, bufferStep), nil
}

// checkIsRecording looks at the start of content, without consuming it.
func checkIsRecording(content *bufio.Reader, name string) error {
	head, readErr := content.Peek(headSize)
	err := DecodeHeader(new(header.File), head, name)

	// A header that unpacking cut short says less than the reason for that.
	unpackingFailed := readErr != nil && !errors.Is(readErr, io.EOF)
	if err != nil && unpackingFailed {
		return unpackError(name, 0, readErr)
	}
	return err
}

// copyLimited copies content to dst, unless it grows past the configured limit, or too large
// for the bytes that stream has given so far. It returns the size that it copied.
func copyLimited(dst io.Writer, content io.Reader, stream *watchedReader, config SpoolConfig) (int64, error) {
	const checkEvery = 1 << 20

	var size int64
	for {
		n, err := io.CopyN(dst, content, checkEvery)
		size += n

		if err := config.Context.Err(); err != nil {
			return size, err
		}
		if err := CheckUnpacked(size, config.MaxUnpacked); err != nil {
			return size, fmt.Errorf("%w: %w", header.ErrLimit, err)
		}

		allowed := BaseAllowance + MaxExpansion*stream.count
		switch {
		case size > allowed && !config.Trusted:
			return size, fmt.Errorf("%w: it unpacks to more than %d times its size", header.ErrLimit, MaxExpansion)
		case errors.Is(err, io.EOF):
			return size, nil
		case err != nil:
			return size, err
		}
	}
}

// isSystemError reports whether err is a failure of a file, such as a full disk, and not of its content.
func isSystemError(err error) bool {
	var pathErr *fs.PathError
	return errors.As(err, &pathErr)
}

// unpackError gives a place and a cause to an error of gzip or zstd.
func unpackError(name string, offset int64, err error) error {
	if isSystemError(err) {
		return err
	}

	switch {
	case errors.Is(err, header.ErrLimit):
		// It has its cause already.
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		err = fmt.Errorf("%w: %w", header.ErrLimit, err)
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = fmt.Errorf("%w: %w", header.ErrTruncated, err)
	default:
		err = fmt.Errorf("%w: %w", header.ErrCorrupt, err)
	}
	return &header.FormatError{Pos: header.Position{File: name, Offset: offset}, Err: err}
}

// A watchedReader counts the bytes of a stream and remembers its failure, which
// could not be told from damage once it has passed through a decompressor.
type watchedReader struct {
	ctx   context.Context
	r     io.Reader
	count int64
	err   error // from r, unless it only ended
}

func (w *watchedReader) Read(p []byte) (int, error) {
	// A decompressor can read on and on without giving a byte.
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}

	n, err := w.r.Read(p)
	w.count += int64(n)

	ended := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	if err != nil && !ended {
		w.err = err
	}
	return n, err
}
