package objfile

import (
	"path"
	"slices"
	"strings"
)

// This file says where tools put files. Its paths have slashes on every system.

const debugRoot = "/usr/lib/debug"

// packedSuffixes are those of kernel modules.
var packedSuffixes = []string{".xz", ".zst", ".gz"}

// perfCachePaths lists where perf's build id cache at dir has a file. Since
// perf 4.8 a build id leads to a folder. Before, it led to the file itself.
func perfCachePaths(dir string, ref Ref) []string {
	var names []string
	switch ref.Kind {
	case Binary, Kernel, Module:
		names = []string{"/elf", ""}
	case VDSO:
		names = []string{"/vdso", "/elf", ""}
	case Debug:
		names = []string{"/debug", "/elf", ""}
	case Kallsyms:
		names = []string{"/kallsyms", ""}
	}
	return buildIDPaths(dir, ref, names)
}

// gdbPaths lists where GDB's layout at dir has a file.
func gdbPaths(dir string, ref Ref) []string {
	switch ref.Kind {
	case Debug, Kernel:
		return buildIDPaths(dir, ref, []string{".debug"})
	case Binary, Module, VDSO:
		return buildIDPaths(dir, ref, []string{""})
	}
	return nil
}

func buildIDPaths(dir string, ref Ref, suffixes []string) []string {
	var paths []string
	for _, id := range buildIDSpellings(ref.BuildID) {
		for _, suffix := range suffixes {
			paths = append(paths, path.Join(dir, ".build-id", id[:2], id[2:]+suffix))
		}
	}
	return paths
}

// debuginfodPaths lists where the cache of a debuginfod client at dir has a file.
func debuginfodPaths(dir string, ref Ref) []string {
	var names []string
	switch ref.Kind {
	case Binary, Module, VDSO:
		names = []string{"executable"}
	case Debug:
		names = []string{"debuginfo"}
	case Kernel:
		names = []string{"debuginfo", "executable"}
	}

	var paths []string
	for _, id := range buildIDSpellings(ref.BuildID) {
		for _, name := range names {
			paths = append(paths, path.Join(dir, id, name))
		}
	}
	return paths
}

// recordedPath returns the path at which the recorded machine had the file itself, if that is known.
func recordedPath(ref Ref) (string, bool) {
	switch ref.Kind {
	case Debug, Kallsyms:
		return "", false
	case Kernel:
		return ref.cleanPath(), path.IsAbs(ref.Path) && ref.BuildID != ""
	case PerfMap:
		return ref.cleanPath(), path.IsAbs(ref.Path) || ref.Path == ""
	}
	return ref.cleanPath(), path.IsAbs(ref.Path)
}

// systemPaths lists where else a machine's tree may have a file. A build id or
// a checksum must confirm what is there, so a Ref that has neither has no such paths.
func systemPaths(ref Ref) []string {
	if ref.Kind == Debug {
		return debugPaths(ref)
	}
	if ref.BuildID == "" || !ref.Kind.isELF() {
		return nil
	}

	var paths []string
	switch ref.Kind {
	case Kernel:
		paths = []string{
			"/vmlinux",
			"/boot/vmlinux",
			"/boot/vmlinux-" + ref.Release,
			debugRoot + "/boot/vmlinux-" + ref.Release,
			"/lib/modules/" + ref.Release + "/build/vmlinux",
			debugRoot + "/lib/modules/" + ref.Release + "/vmlinux",
			debugRoot + "/boot/vmlinux-" + ref.Release + ".debug",
		}
	case Module:
		plain := unpackedName(ref.cleanPath())
		paths = []string{plain}
		for _, suffix := range packedSuffixes {
			paths = append(paths, plain+suffix)
		}
	}
	return append(paths, gdbPaths(debugRoot, ref)...)
}

func debugPaths(ref Ref) []string {
	name := unpackedName(ref.cleanPath())
	dir := path.Dir(name)
	paths := gdbPaths(debugRoot, ref)

	if ref.Link != "" {
		for _, linkDir := range []string{dir, dir + "/.debug", debugRoot + dir, "/"} {
			paths = append(paths, path.Join(linkDir, path.Base(ref.Link)))
		}
	}
	if ref.BuildID == "" {
		return paths
	}

	// The link to a dwz file is a path.
	if path.IsAbs(ref.Link) {
		paths = append(paths, ref.Link)
	} else if strings.Contains(ref.Link, "/") {
		paths = append(paths, path.Join(dir, ref.Link))
	}

	// Packages of systems with a merged /usr may still file theirs under /lib and /bin.
	unmerged := strings.TrimPrefix(name, "/usr")
	paths = append(paths,
		debugRoot+name+".debug",
		debugRoot+name,
		debugRoot+unmerged,
		path.Join(dir, ".debug", path.Base(name)),
		name+".debug",
	)
	return slices.Compact(paths)
}

// unpackedName returns the name that a packed module has once it is unpacked.
func unpackedName(name string) string {
	for _, suffix := range packedSuffixes {
		if strings.HasSuffix(name, ".ko"+suffix) {
			return strings.TrimSuffix(name, suffix)
		}
	}
	return name
}

// inSystemDirectory reports whether each machine has a file of its own at a path.
func inSystemDirectory(name string) bool {
	top, _, _ := strings.Cut(strings.TrimPrefix(name, "/"), "/")
	return top == "usr" || top == "bin" || top == "sbin" || strings.HasPrefix(top, "lib")
}
