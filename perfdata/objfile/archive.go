package objfile

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// ArchiveOptions say where an archive is unpacked to, and how much. Zero selects the default.
type ArchiveOptions struct {
	// MaxBytes limits what the archive may unpack to. The default is 256 MiB plus 1,000 times its size.
	MaxBytes int64

	// TempDir is the folder of the temporary file. The default is [os.TempDir].
	TempDir string
}

// An Archive is a Source of the files in a tarball, such as the one that perf archive makes.
//
// It finds an ELF file by its build id, wherever that is in the tarball, and kallsyms
// and packed modules where perf's cache has them. A file without a build id is found
// at its recorded path.
type Archive struct {
	name string

	// The members lie end to end in one mapped temporary file, which has no name. The
	// names and links of the tarball are only keys of maps, so none can lead out of it.
	byName map[string]member
	byID   map[string][]member // by padded build id

	// notFound is the error for a file that is not there. It says if the tarball was cut short.
	notFound error

	mu      sync.Mutex
	store   Blob
	holders int // the open blobs, and the archive itself until it is closed
	closed  bool
}

// A member is a regular file of an archive.
type member struct {
	name         string // absolute and clean
	offset, size int64  // in the store
}

// OpenArchive unpacks the tarball at a path, which is plain or packed with bzip2, gzip,
// xz or zstd. It may be the output of perf archive --all. opts may be nil.
//
// A tarball that is cut short gives its whole files. Other damage is an error, since a
// checksum does not tell which file it has changed. So is exceeding a limit, with
// [ErrTooLarge]: [ArchiveOptions.MaxBytes], or 64 MiB of names.
func OpenArchive(ctx context.Context, name string, opts *ArchiveOptions) (*Archive, error) {
	if opts == nil {
		opts = new(ArchiveOptions)
	}

	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()

	tarball, err := unpackTarball(ctx, f, opts)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}

	a := &Archive{
		name:     name,
		byName:   tarball.members,
		byID:     map[string][]member{},
		notFound: ErrNotFound,
		store:    tarball.store,
		holders:  1,
	}
	if tarball.cut {
		a.notFound = fmt.Errorf("%s is cut short: %w", name, io.ErrUnexpectedEOF)
	}
	if err := a.index(ctx, tarball); err != nil {
		_ = a.Close() // it was only read
		return nil, err
	}
	return a, nil
}

var (
	// cacheEntry matches PATH/ID/elf and its siblings in perf's cache, and PATH/ID in that of an old perf.
	cacheEntry = regexp.MustCompile(`/([0-9a-f]{16,})(?:/elf|/kallsyms)?$`)
	// cacheLink matches the link that leads to such an entry.
	cacheLink = regexp.MustCompile(`/\.build-id/([0-9a-f]{2})/([0-9a-f]+)$`)
)

// index fills in byID.
func (a *Archive) index(ctx context.Context, tarball *tarball) error {
	for _, name := range tarball.names {
		if err := ctx.Err(); err != nil {
			return err
		}

		m := a.byName[name]
		if f, err := NewFile(name, a.bytes(m)); err == nil && f.BuildID() != "" {
			a.addBuild(f.BuildID(), m)
		} else if match := cacheEntry.FindStringSubmatch(name); match != nil {
			a.addBuild(match[1], m)
		}
	}

	for _, link := range tarball.symlinks {
		match := cacheLink.FindStringSubmatch(link.name)
		if match == nil {
			continue
		}
		for _, suffix := range []string{"", "/elf", "/kallsyms"} {
			if m, ok := a.byName[link.target+suffix]; ok {
				a.addBuild(match[1]+match[2], m)
			}
		}
	}
	return nil
}

func (a *Archive) addBuild(id string, m member) {
	// A build has a binary and a debug file, perhaps under a few paths.
	const maxCopies = 64

	key := paddedBuildID(id)
	copies := a.byID[key]
	if len(copies) < maxCopies && !slices.Contains(copies, m) {
		a.byID[key] = append(copies, m)
	}
}

func (a *Archive) bytes(m member) []byte {
	end := m.offset + m.size
	return a.store.Bytes()[m.offset:end:end]
}

// Open returns a file of the archive.
func (a *Archive) Open(ctx context.Context, ref Ref) (Blob, error) {
	return openBest(ctx, a, ref)
}

func (a *Archive) list(_ context.Context, ref Ref) iter.Seq2[Blob, error] {
	return func(yield func(Blob, error) bool) {
		for _, m := range a.membersFor(ref) {
			if !yield(a.openMember(m)) {
				return
			}
		}
		yield(nil, a.notFound)
	}
}

// membersFor returns the members that may be the file that ref means.
func (a *Archive) membersFor(ref Ref) []member {
	hasOwnID := ref.Kind.isELF() || ref.Kind == Kallsyms
	if hasOwnID && ref.BuildID != "" {
		copies := slices.Clone(a.byID[paddedBuildID(ref.BuildID)])
		return slices.DeleteFunc(copies, func(m member) bool {
			return m.isKallsyms() != (ref.Kind == Kallsyms)
		})
	}

	// Whatever is at the path of a deleted file is another one.
	m, ok := a.byName[ref.cleanPath()]
	if !ok || ref.deleted() || ref.Kind == Debug {
		return nil
	}
	return []member{m}
}

func (m member) isKallsyms() bool {
	dir, base := path.Split(m.name)
	return base == "kallsyms" || strings.HasSuffix(dir, "/[kernel.kallsyms]/")
}

func (a *Archive) openMember(m member) (Blob, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed {
		return nil, fs.ErrClosed
	}

	a.holders++
	return &blob{
		name:    a.name + ":" + m.name,
		data:    a.bytes(m),
		release: func([]byte) error { return a.release() },
	}, nil
}

func (a *Archive) release() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.holders--
	if a.holders > 0 {
		return nil
	}
	return a.store.Close()
}

// Close frees the unpacked files. Those that are open stay valid until they are closed too.
func (a *Archive) Close() error {
	a.mu.Lock()
	wasClosed := a.closed
	a.closed = true
	a.mu.Unlock()

	if wasClosed {
		return nil
	}
	return a.release()
}
