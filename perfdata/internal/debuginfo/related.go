package debuginfo

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"path"
	"sync"

	"github.com/goperfdata/go-perfdata/perfdata/objfile"
)

// relatedFiles opens the files that a binary's DWARF refers to, and holds them until it is closed.
type relatedFiles struct {
	find func(objfile.Ref) (*objfile.File, error)

	mu     sync.Mutex
	opened []*objfile.File
}

func (r *relatedFiles) open(ref objfile.Ref, sectionSuffix string) (*file, error) {
	if r.find == nil {
		return nil, objfile.ErrNotFound
	}
	object, err := r.find(ref)
	if err != nil {
		return nil, err
	}

	r.mu.Lock()
	r.opened = append(r.opened, object)
	r.mu.Unlock()

	if object.ELF() == nil {
		return nil, objfile.ErrDamaged
	}

	// A related file has none of its own, so files that name each other form no chain.
	return readFile(object, sectionSuffix, &relatedFiles{})
}

func (r *relatedFiles) close() error {
	r.mu.Lock()
	opened := r.opened
	r.opened = nil
	r.mu.Unlock()

	var errs []error
	for _, f := range opened {
		errs = append(errs, f.Close())
	}
	return errors.Join(errs...)
}

// A supplementLink names the file to which dwz moved what several binaries share.
type supplementLink struct {
	path     string
	buildID  string // from .gnu_debugaltlink
	checksum []byte // from DWARF 5's .debug_sup, which the shared file has too
}

func (f *file) readSupplementLink() (supplementLink, error) {
	var link supplementLink
	gnu, err := readSection(f.object, ".gnu_debugaltlink")
	if err != nil {
		return link, err
	}
	if len(gnu.data) > 0 {
		c := gnu.at(0)
		link.path = string(c.cstring())
		link.buildID = hex.EncodeToString(c.bytes(c.left()))
		return link, c.err
	}

	standard, err := readSection(f.object, ".debug_sup")
	if err != nil {
		return link, err
	}
	c := standard.at(0)
	c.uint(2) // the version
	c.byte()  // whether this is the shared file
	link.path = string(c.cstring())
	link.checksum = c.bytes(c.uleb())
	return link, c.err
}

func (f *file) openSupplement() (*file, error) {
	link, err := f.readSupplementLink()
	if err != nil {
		return nil, err
	}

	ref := objfile.Ref{Kind: objfile.Debug, Path: f.object.Name(), Link: link.path, BuildID: link.buildID}
	if link.buildID == "" {
		// Only the checksum inside identifies the file, as the id does a .dwo file.
		ref = objfile.Ref{Kind: objfile.SplitDebug, Path: link.path}
		if !path.IsAbs(link.path) {
			ref.Path = path.Join(path.Dir(f.object.Name()), link.path)
		}
	}

	shared, err := f.related.open(ref, "")
	if err == nil && !link.matches(shared) {
		err = objfile.ErrMismatch
	}
	if err != nil {
		return nil, fmt.Errorf("%s: dwz file %s: %w", f.object.Name(), link.path, err)
	}
	return shared, nil
}

func (l supplementLink) matches(shared *file) bool {
	if l.buildID != "" {
		return shared.object.BuildID() == l.buildID
	}
	own, err := shared.readSupplementLink()
	return err == nil && bytes.Equal(own.checksum, l.checksum)
}
