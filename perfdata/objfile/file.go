package objfile

import (
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"reflect"
	"sync"
	"sync/atomic"
)

// A File is a reference to an open file, which other references may share. It is safe for
// concurrent use. The bytes that it returns must not be changed, nor used after Close.
type File struct {
	c       *content
	release func() error // nil for the reference that parsers get
	closed  atomic.Bool
}

// content is what all references to a file share.
type content struct {
	name string
	blob Blob
	data []byte

	// The headers, which do not change once they are read.
	elf       *elf.File
	buildID   string
	segments  []segment
	debugOnly bool
	hasSymtab bool
	hasDWARF  bool

	derived  sync.Map     // of *derivation, by *elf.Section or by the reflect.Type of a parser's result
	unpacked atomic.Int64 // the bytes of the sections that were unpacked
}

// A derivation is a value that is computed from a file once.
type derivation struct {
	mu    sync.Mutex
	done  bool
	value any
}

// derive returns the value of key, which compute makes the first time. If compute panics, nothing is kept.
func derive[T any](c *content, key any, compute func() T) T {
	stored, ok := c.derived.Load(key)
	if !ok {
		stored, _ = c.derived.LoadOrStore(key, new(derivation))
	}
	d := stored.(*derivation)

	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.done {
		d.value = compute()
		d.done = true
	}
	value, _ := d.value.(T) // a nil interface gives the zero T
	return value
}

// NewFile returns a File of bytes in memory, outside any cache. They need not
// be an ELF file, but if they start like one, its headers must be readable.
func NewFile(name string, data []byte) (*File, error) {
	c := &content{name: name, blob: NewBlob(name, data), data: data}
	if isELF(data) {
		if err := guard(c.readHeaders); err != nil {
			return nil, err
		}
	}
	return &File{c: c, release: c.close}, nil
}

// OpenFile returns the ELF file at a path of this machine, outside any cache.
func OpenFile(name string) (*File, error) {
	b, err := openFile(name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}

	c := &content{name: name, blob: b, data: b.Bytes()}
	if err := guard(c.readHeaders); err != nil {
		c.discard()
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &File{c: c, release: c.close}, nil
}

// Name says where the file was found, for messages.
func (f *File) Name() string { return f.c.name }

// Bytes returns the content. If another program shortens a mapped file, reading
// beyond its new end faults: see [runtime/debug.SetPanicOnFault].
func (f *File) Bytes() []byte { return f.c.data }

// ELF returns the headers, or nil for what is no ELF file. Read sections with
// [File.Section] or [File.SectionData], which neither copy nor trust a stated size.
func (f *File) ELF() *elf.File { return f.c.elf }

// BuildID returns the file's own GNU build id in hexadecimal, or "".
func (f *File) BuildID() string { return f.c.buildID }

// DebugOnly reports whether it is a separate debug file, which describes code that it does not contain.
func (f *File) DebugOnly() bool { return f.c.debugOnly }

// Close releases this reference. A cache may keep the file open for the next Open. Closing it again does nothing.
func (f *File) Close() error {
	if f.release == nil || f.closed.Swap(true) {
		return nil
	}
	return f.release()
}

// Parsed returns the result of parse for f, and keeps it with the file, so that a file is
// parsed once however often it is opened. The type T identifies the result: give each parser its own.
//
// A result that is an [io.Closer] is closed with the file. The File that parse
// gets is valid until then, and needs no Close.
func Parsed[T any](f *File, parse func(*File) T) T {
	return derive(f.c, reflect.TypeFor[T](), func() T {
		return parse(&File{c: f.c})
	})
}

// size returns the bytes that the file counts for in a cache.
func (c *content) size() int64 {
	return int64(len(c.data)) + c.unpacked.Load()
}

func (c *content) close() error {
	var errs []error
	for _, stored := range c.derived.Range {
		value := stored.(*derivation).value
		closer, ok := value.(io.Closer)
		if !ok {
			continue
		}
		// A parser that fails may return a nil pointer.
		if v := reflect.ValueOf(value); v.Kind() != reflect.Pointer || !v.IsNil() {
			errs = append(errs, closer.Close())
		}
	}
	return errors.Join(append(errs, c.blob.Close())...)
}

// discard closes a file, if there is one, whose failure to close would concern nobody.
func (c *content) discard() {
	if c != nil {
		_ = c.close() // it was only read
	}
}
