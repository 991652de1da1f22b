package objfile

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
)

// The limits on a tarball. The ratio is that of a recording, which perf archive --all includes.
const (
	archiveAllowance = 256 << 20
	maxArchiveRatio  = 1000

	// maxArchiveIndex limits the memory for names. Each counts with indexEntrySize on top.
	maxArchiveIndex = 64 << 20
	indexEntrySize  = 128
)

var errNoTarball = errors.New("not a tar archive, plain or packed with bzip2, gzip, xz or zstd")

// A tarball is the content of an archive.
type tarball struct {
	store    Blob
	members  map[string]member
	names    []string // of the members, in their order
	symlinks []symlink
	cut      bool // the file ends early
}

type symlink struct {
	name, target string // absolute and clean
}

// An untarrer copies the regular files of a tarball to the end of one temporary file.
type untarrer struct {
	tarball
	spool     *spool
	tempDir   string
	spooled   int64
	limit     int64 // of spooled, and of each unpacked stream
	indexSize int
}

func unpackTarball(ctx context.Context, f *os.File, opts *ArchiveOptions) (*tarball, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	spool, err := newSpool(opts.TempDir)
	if err != nil {
		return nil, err
	}
	defer spool.discard()

	u := &untarrer{spool: spool, tempDir: opts.TempDir, limit: opts.MaxBytes}
	u.members = map[string]member{}
	if u.limit <= 0 {
		u.limit = archiveAllowance + maxArchiveRatio*info.Size()
	}

	err = u.readStream(ctx, f, false)
	u.cut = errors.Is(err, io.ErrUnexpectedEOF) && len(u.members) > 0
	if err != nil && !u.cut {
		return nil, err
	}

	u.store = NewBlob("", nil)
	if u.spooled > 0 {
		u.store, err = mapFile(spool.File)
	}
	return &u.tarball, err
}

// readStream reads a tar that may be packed. It is nested if it is a member of another.
func (u *untarrer) readStream(ctx context.Context, packed io.Reader, nested bool) error {
	// The meter of the packed bytes is there for the context: they may unpack to nothing, for long.
	unpacked, err := decompress(&meter{ctx: ctx, r: packed, limit: u.limit}, u.tempDir)
	if err != nil {
		return err
	}
	defer unpacked.Close()

	stream := &meter{ctx: ctx, r: unpacked, limit: u.limit}
	entries := tar.NewReader(stream)
	for first := true; ; first = false {
		offset := stream.count
		h, err := entries.Next()
		if errors.Is(err, io.EOF) && stream.count > 0 {
			break
		}

		noHeader := errors.Is(err, tar.ErrHeader) || stream.ended
		if err != nil && first && noHeader {
			return errNoTarball
		}
		if err == nil || errors.Is(err, tar.ErrInsecurePath) { // no name becomes a path
			err = u.readEntry(ctx, h, entries, nested)
		}
		if err != nil {
			return fmt.Errorf("offset %#x of the tar: %w", offset, err)
		}
	}

	// A checksum is checked at the end of its stream.
	_, err = io.Copy(io.Discard, stream)
	return err
}

func (u *untarrer) readEntry(ctx context.Context, h *tar.Header, content io.Reader, nested bool) error {
	name := path.Clean("/" + h.Name)
	u.indexSize += indexEntrySize + 2*len(name) + len(h.Linkname)
	if u.indexSize > maxArchiveIndex {
		return fmt.Errorf("%w: its names take more than %d bytes", ErrTooLarge, maxArchiveIndex)
	}

	switch h.Typeflag {
	case tar.TypeSymlink:
		target := h.Linkname
		if !path.IsAbs(target) {
			target = path.Dir(name) + "/" + target
		}
		u.symlinks = append(u.symlinks, symlink{name: name, target: path.Clean(target)})

	case tar.TypeLink:
		if m, ok := u.members[path.Clean("/"+h.Linkname)]; ok {
			m.name = name
			u.addMember(m)
		}

	case tar.TypeReg, tar.TypeGNUSparse:
		if h.Size > u.limit-u.spooled {
			return unpacksTooFar(u.limit)
		}
		// perf archive --all packs the recording together with the usual tarball.
		if !nested && strings.HasPrefix(path.Base(name), "perf.symbols.tar") {
			return u.readStream(ctx, content, true)
		}
		// The holes of a sparse file do not pass the meter of the stream.
		return u.readFile(name, &meter{ctx: ctx, r: content, limit: h.Size})
	}
	return nil
}

// readFile stores a member, unless it is empty or a recording.
func (u *untarrer) readFile(name string, content io.Reader) error {
	const recordingMagic = "PERFILE2"
	start, err := io.ReadAll(io.LimitReader(content, int64(len(recordingMagic))))
	if err != nil {
		return err
	}
	if len(start) == 0 || string(start) == recordingMagic {
		return nil
	}

	size, err := io.Copy(u.spool, io.MultiReader(bytes.NewReader(start), content))
	if err != nil {
		return err
	}
	u.addMember(member{name: name, offset: u.spooled, size: size})
	u.spooled += size
	return nil
}

// addMember adds a member, which replaces an earlier one of its name, as in tar.
func (u *untarrer) addMember(m member) {
	if _, replaces := u.members[m.name]; !replaces {
		u.names = append(u.names, m.name)
	}
	u.members[m.name] = m
}

// decompress returns what a stream unpacks to, or the stream itself if it is not packed.
func decompress(packed io.Reader, tempDir string) (io.ReadCloser, error) {
	const longestMagic = len(xzMagic)

	r := bufio.NewReader(packed)
	magic, err := r.Peek(longestMagic)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}

	switch {
	case hasMagic(magic, bzip2Magic):
		return io.NopCloser(bzip2.NewReader(r)), nil
	case hasMagic(magic, gzipMagic):
		return gzip.NewReader(r)
	case hasMagic(magic, xzMagic):
		return decompressXZ(r, tempDir)
	case hasMagic(magic, zstdMagic):
		return newZstdReader(r)
	}
	return io.NopCloser(r), nil
}

// decompressXZ stores the stream first, since newXZReader checks all its blocks before it unpacks one.
func decompressXZ(packed io.Reader, tempDir string) (io.ReadCloser, error) {
	spool, err := newSpool(tempDir)
	if err != nil {
		return nil, err
	}
	defer spool.discard()

	if _, err := io.Copy(spool, packed); err != nil {
		return nil, err
	}
	stored, err := mapFile(spool.File)
	if err != nil {
		return nil, err
	}

	unpacked, err := newXZReader(stored.Bytes())
	if err != nil {
		return nil, errors.Join(err, stored.Close())
	}
	return struct {
		io.Reader
		io.Closer
	}{Reader: unpacked, Closer: stored}, nil
}

// A meter counts the bytes of a stream. It fails beyond its limit, and once its context is cancelled.
type meter struct {
	ctx   context.Context
	r     io.Reader
	limit int64
	count int64
	ended bool
}

func (m *meter) Read(p []byte) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}

	n, err := m.r.Read(p)
	m.count += int64(n)
	m.ended = errors.Is(err, io.EOF)
	if m.count > m.limit {
		return 0, unpacksTooFar(m.limit)
	}
	return n, err
}

// A spool is a temporary file. On Unix it has no name, so a program that is killed leaves nothing behind.
type spool struct {
	*os.File
	named bool
}

func newSpool(dir string) (*spool, error) {
	f, err := os.CreateTemp(dir, "perfdata-*")
	if err != nil {
		return nil, err
	}
	return &spool{File: f, named: os.Remove(f.Name()) != nil}, nil
}

// discard closes and removes the file. A mapping of it stays valid.
func (s *spool) discard() {
	_ = s.Close() // its content has been read, or is not wanted
	if s.named {
		_ = os.Remove(s.Name())
	}
}
