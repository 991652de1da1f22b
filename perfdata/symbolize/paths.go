package symbolize

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// debugRoot is where distributions install debug files.
const debugRoot = "/usr/lib/debug"

// rooted returns where a path of the recorded machine is here. It cannot lead out of Symfs.
func (z *Symbolizer) rooted(name string) string {
	return filepath.Join(z.opts.Symfs, filepath.FromSlash(path.Clean("/"+name)))
}

// byBuildID returns the paths under root that tools use for a build id, such as .build-id/ab/cdef and the suffix.
func byBuildID(root, id, suffix string) []string {
	const minDigits = 4
	if root == "" || len(id) < minDigits {
		return nil
	}

	pathOf := func(id string) string {
		return filepath.Join(root, ".build-id", id[:2], id[2:]+suffix)
	}
	paths := []string{pathOf(id)}
	if short, ok := unpaddedBuildID(id); ok {
		paths = append(paths, pathOf(short))
	}
	return paths
}

// binaryPaths lists where the file that was mapped may be.
func (z *Symbolizer) binaryPaths(obj *session.Object) []string {
	name := strings.TrimSuffix(obj.Path, " (deleted)")

	var paths []string
	if strings.HasPrefix(name, "/") {
		paths = append(paths, z.rooted(name))
	}
	if z.opts.Symfs != "" {
		paths = append(paths, z.rooted(path.Base(name)))
	}
	paths = append(paths, byBuildID(z.opts.BuildIDCache, obj.BuildID, "/elf")...)
	paths = append(paths, byBuildID(z.opts.BuildIDCache, obj.BuildID, "/vdso")...)
	return paths
}

// debugPaths lists where the separate debug file of a binary may be. link is the name in its .gnu_debuglink.
func (z *Symbolizer) debugPaths(name, id, link string) []string {
	paths := byBuildID(z.opts.BuildIDCache, id, "/debug")
	paths = append(paths, byBuildID(z.rooted(debugRoot), id, ".debug")...)

	// Other tools keep here what they have downloaded.
	if cache, err := os.UserCacheDir(); err == nil && id != "" {
		paths = append(paths, filepath.Join(cache, "debuginfod_client", id, "debuginfo"))
	}

	if link != "" {
		beside := path.Dir(name)
		for _, dir := range []string{beside, beside + "/.debug", debugRoot + beside, "/"} {
			paths = append(paths, z.rooted(dir+"/"+path.Base(link)))
		}
	}
	if id != "" {
		paths = append(paths, z.rooted(debugRoot+name+".debug"))
	}
	return paths
}

// vmlinuxPaths lists where the image of the recorded kernel may be.
func (z *Symbolizer) vmlinuxPaths(id string) []string {
	release := z.features.OSRelease()
	usual := []string{
		"/vmlinux",
		"/boot/vmlinux-" + release,
		debugRoot + "/boot/vmlinux-" + release,
		"/lib/modules/" + release + "/build/vmlinux",
		debugRoot + "/lib/modules/" + release + "/vmlinux",
	}

	paths := byBuildID(z.opts.BuildIDCache, id, "/elf")
	for _, name := range usual {
		paths = append(paths, z.rooted(name))
	}
	return paths
}
