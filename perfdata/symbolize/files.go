package symbolize

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode/utf16"

	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// The reasons of a Problem.
var (
	errNotFound   = errors.New("not found")
	errDenied     = errors.New("permission denied")
	errNotRegular = errors.New("not a regular file")
	errMismatch   = errors.New("build id mismatch")
	errBroken     = errors.New("not a readable ELF file")
	errStripped   = errors.New("stripped")
	errForeign    = errors.New("recorded on another machine, without a build id")
	errOtherBoot  = errors.New("kallsyms is of another kernel or boot")
	errHidden     = errors.New("kernel.kptr_restrict hides the addresses")
)

// worse returns the more telling of two reasons.
func worse(a, b error) error {
	if a == nil || errors.Is(a, errNotFound) && b != nil {
		return b
	}
	return a
}

// openRegular refuses devices and FIFOs, and with them the files of /proc, which have no size. Reading any could block.
func openRegular(name string) (*os.File, error) {
	info, err := os.Stat(name)
	if err == nil && (!info.Mode().IsRegular() || info.Size() == 0) {
		return nil, errNotRegular
	}
	var f *os.File
	if err == nil {
		f, err = os.Open(name)
	}
	switch {
	case errors.Is(err, fs.ErrPermission):
		return nil, errDenied
	case err != nil:
		return nil, errNotFound
	}
	return f, nil
}

func readRegular(name string) (string, error) {
	const limit = 1 << 30
	f, err := openRegular(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	var b strings.Builder
	_, err = io.Copy(&b, io.LimitReader(f, limit))
	return b.String(), err
}

// plainText removes a byte-order mark, which a file gets on its way through Windows, and undoes UTF-16.
func plainText(text string) string {
	low := 0
	if strings.HasPrefix(text, "\xfe\xff") {
		low = 1
	} else if !strings.HasPrefix(text, "\xff\xfe") {
		return strings.TrimPrefix(text, "\ufeff")
	}
	units := make([]uint16, 0, len(text)/2)
	for i := 2; i+1 < len(text); i += 2 {
		units = append(units, uint16(text[i+low])|uint16(text[i+1-low])<<8)
	}
	return string(utf16.Decode(units))
}

// rooted returns where a path of the recorded machine is here. It cannot lead out of Symfs.
func (z *Symbolizer) rooted(name string) string {
	return filepath.Join(z.opts.Symfs, filepath.FromSlash(path.Clean("/"+name)))
}

// byBuildID returns the paths under root that tools use for a build id. perf pads short ids with zeros.
func byBuildID(root, id, suffix string) []string {
	if root == "" || len(id) < 4 {
		return nil
	}
	paths := []string{filepath.Join(root, ".build-id", id[:2], id[2:]+suffix)}
	if len(id) == 40 {
		if short := strings.TrimRight(id, "0"); len(short) <= 32 && len(short) > 8 {
			paths = append(paths, byBuildID(root, id[:(len(short)+15)&^15], suffix)...)
		}
	}
	return paths
}

// binaryPaths lists where the file that was mapped may be.
func (z *Symbolizer) binaryPaths(obj *session.Object) []string {
	var paths []string
	name := strings.TrimSuffix(obj.Path, " (deleted)")
	if strings.HasPrefix(name, "/") {
		paths = append(paths, z.rooted(name))
	}
	if z.opts.Symfs != "" {
		paths = append(paths, z.rooted(path.Base(name)))
	}
	for _, suffix := range []string{"/elf", "/vdso"} {
		paths = append(paths, byBuildID(z.opts.BuildIDCache, obj.BuildID, suffix)...)
	}
	return paths
}

// debugPaths lists where a separate debug file may be. link is the binary's .gnu_debuglink.
func (z *Symbolizer) debugPaths(name, id, link string) []string {
	const debugRoot = "/usr/lib/debug"
	paths := append(byBuildID(z.opts.BuildIDCache, id, "/debug"), byBuildID(z.rooted(debugRoot), id, ".debug")...)
	if cache, err := os.UserCacheDir(); err == nil && id != "" {
		paths = append(paths, filepath.Join(cache, "debuginfod_client", id, "debuginfo"))
	}
	if link != "" {
		for _, dir := range []string{path.Dir(name), path.Dir(name) + "/.debug", debugRoot + path.Dir(name), "/"} {
			paths = append(paths, z.rooted(dir+"/"+path.Base(link)))
		}
	}
	if id != "" {
		paths = append(paths, z.rooted(debugRoot+name+".debug"))
	}
	return paths
}

// sameBuildID allows for the zeros that old recordings pad an id with, and for ids that are longer than a record holds.
func sameBuildID(recorded, found string) bool {
	found = found[:min(len(found), 40)]
	return recorded == found || found != "" && recorded == found+strings.Repeat("0", 40-len(found))
}

// sameKernel reports whether the recording states the release of the running kernel.
func (z *Symbolizer) sameKernel() bool {
	release, err := os.ReadFile("/proc/sys/kernel/osrelease")
	return err == nil && strings.TrimSpace(string(release)) == z.features.OSRelease()
}

// foreign reports whether a file that nothing identifies is one that every
// machine has a different copy of, in a recording from another machine.
func (z *Symbolizer) foreign(obj *session.Object) bool {
	if obj.BuildID != "" || z.opts.Symfs != "" || z.features.OSRelease() == "" {
		return false
	}
	top, _, _ := strings.Cut(strings.TrimPrefix(obj.Path, "/"), "/")
	return (top == "usr" || top == "bin" || top == "sbin" || strings.HasPrefix(top, "lib")) && !z.sameKernel()
}

// ownVDSO returns the vdso of this process, which is that of every 64-bit process under the running kernel.
func ownVDSO() (io.ReaderAt, io.Closer, error) {
	maps, _ := os.ReadFile("/proc/self/maps") // without it, no line matches
	for line := range strings.Lines(string(maps)) {
		var start, end int64
		if _, err := fmt.Sscanf(line, "%x-%x", &start, &end); err == nil && strings.HasSuffix(line, "[vdso]\n") {
			if mem, err := os.Open("/proc/self/mem"); err == nil {
				return io.NewSectionReader(mem, start, end-start), mem, nil
			}
		}
	}
	return nil, nil, errNotFound
}
