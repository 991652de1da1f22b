package objfile

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Root returns a Source of the files in dir, which is a copy of the recorded machine's or
// container's file system, as for perf's --symfs. It looks for a file at its recorded path
// below dir, directly in dir, in dir/usr/lib/debug, and in a build id cache at dir/.debug.
//
// Links are followed as if dir were the root of the file system. If one leads nowhere that
// way, it is followed as on this machine, but only to an ELF file: users link their binaries into dir.
//
// A file that only its base name identifies is given to the first recorded path
// that asks for it. Others get [ErrAmbiguous].
func Root(dir string) Source {
	return &rootSource{tree: tree(absolute(dir))}
}

type rootSource struct {
	tree   tree
	claims claims
}

func (r *rootSource) Open(ctx context.Context, ref Ref) (Blob, error) {
	return openBest(ctx, r, ref)
}

func (r *rootSource) list(_ context.Context, ref Ref) iter.Seq2[Blob, error] {
	// A file that was found here names its neighbours by its path here.
	if ref.Kind == Debug || ref.Kind == SplitDebug {
		top := filepath.ToSlash(string(r.tree)) + "/"
		if inside, ok := strings.CutPrefix(filepath.ToSlash(ref.Path), top); ok {
			ref.Path = "/" + inside
		}
	}

	return func(yield func(Blob, error) bool) {
		name, recorded := recordedPath(ref)
		if recorded && !yield(r.openRecorded(name, ref)) {
			return
		}

		atTop := "/" + path.Base(ref.cleanPath())
		tried := recorded && name == atTop
		if ref.hasName() && !tried && !yield(r.openByName(atTop, ref)) {
			return
		}

		paths := append(systemPaths(ref), perfCachePaths("/.debug", ref)...)
		yieldFiles(paths, r.open, yield)
	}
}

// open returns the file at a path of the tree, or the ELF file outside that a link in the tree stands for.
func (r *rootSource) open(name string) (Blob, error) {
	b, err := r.tree.open(name)
	if !errors.Is(err, ErrNotFound) {
		return b, err
	}

	linked, linkErr := openFile(filepath.Join(string(r.tree), filepath.FromSlash(path.Clean("/"+name))))
	if linkErr != nil {
		return nil, err
	}
	if !isELF(linked.Bytes()) {
		return refuse(linked, err)
	}
	return linked, nil
}

func (r *rootSource) openRecorded(name string, ref Ref) (Blob, error) {
	b, err := r.open(name)
	if err != nil || ref.BuildID != "" {
		return b, err
	}
	if ref.deleted() {
		return refuse(b, ErrReplaced)
	}
	if path.Dir(name) == "/" {
		r.claims.claim(name, ref) // so that no file of this name in another folder gets it
	}
	return b, nil
}

func (r *rootSource) openByName(name string, ref Ref) (Blob, error) {
	b, err := r.open(name)
	if err != nil {
		return nil, absentIfIrregular(err)
	}
	if ref.needsClaim() && (ref.SharedName || !r.claims.claim(name, ref)) {
		return refuse(b, ErrAmbiguous)
	}
	return b, nil
}

func (r *rootSource) guesses(ref Ref) []Ref {
	if ref.Kind != PerfMap {
		return nil
	}
	root, tmp, err := r.tree.resolve("/tmp")
	if err != nil {
		return nil
	}
	defer root.Close()

	var refs []Ref
	entries, _ := fs.ReadDir(root.FS(), tmp) // what could be read is all that there is to offer
	for _, entry := range entries {
		if ok, _ := path.Match("perf-[0-9]*.map", entry.Name()); ok {
			refs = append(refs, Ref{Kind: PerfMap, Path: "/tmp/" + entry.Name()})
		}
	}
	return refs
}

// A tree is a folder that stands for the root of a file system.
type tree string

// open maps the regular file at a path inside the tree.
func (t tree) open(name string) (Blob, error) {
	root, resolved, err := t.resolve(name)
	if err != nil {
		return nil, openError(err)
	}
	defer root.Close()

	if err := checkRegular(root.Stat(resolved)); err != nil {
		return nil, err
	}
	f, err := root.OpenFile(resolved, openFlags, 0)
	if err != nil {
		return nil, openError(err)
	}
	defer f.Close()
	return mapFile(f)
}

// resolve opens the tree, and returns the path without links that name leads to.
// An os.Root keeps a path inside even while the tree changes, but it refuses
// absolute links, of which a container is full.
func (t tree) resolve(name string) (*os.Root, string, error) {
	root, err := os.OpenRoot(string(t))
	if err != nil {
		return nil, "", err
	}
	resolved, err := followLinks(root, name)
	if err != nil {
		_ = root.Close() // it was only read
		return nil, "", err
	}
	return root, resolved, nil
}

// followLinks walks a path as the kernel does under chroot.
func followLinks(root *os.Root, name string) (string, error) {
	const maxLinks = 40 // as in Linux

	resolved := "/"
	relative := func(name string) string { return path.Join(".", name) }
	pending := strings.Split(path.Clean("/"+name), "/")
	for links := 0; len(pending) > 0; {
		next := path.Join(resolved, pending[0])
		pending = pending[1:]

		info, err := root.Lstat(relative(next))
		if err != nil {
			return "", err
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			resolved = next
			continue
		}

		links++
		if links > maxLinks {
			return "", fs.ErrNotExist
		}
		target, err := root.Readlink(relative(next))
		if err != nil {
			return "", err
		}
		target = filepath.ToSlash(target)
		if path.IsAbs(target) {
			resolved = "/"
		}
		pending = append(strings.Split(target, "/"), pending...)
	}
	return relative(resolved), nil
}

// absolute keeps a folder the same when the program changes its directory.
func absolute(dir string) string {
	if abs, err := filepath.Abs(dir); err == nil {
		return abs
	}
	return dir
}
