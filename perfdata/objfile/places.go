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

// perfCachePlaces lists where perf's build id cache at dir has a file. Since
// perf 4.8 a build id leads to a folder. Before, it led to the file itself.
func perfCachePlaces(dir string, ref Ref) []string {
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
	return buildIDPlaces(dir, ref, names)
}

// gdbPlaces lists where GDB's layout at dir has a file.
func gdbPlaces(dir string, ref Ref) []string {
	switch ref.Kind {
	case Debug, Kernel:
		return buildIDPlaces(dir, ref, []string{".debug"})
	case Binary, Module, VDSO:
		return buildIDPlaces(dir, ref, []string{""})
	}
	return nil
}

func buildIDPlaces(dir string, ref Ref, suffixes []string) []string {
	var places []string
	for _, id := range buildIDSpellings(ref.BuildID) {
		for _, suffix := range suffixes {
			places = append(places, path.Join(dir, ".build-id", id[:2], id[2:]+suffix))
		}
	}
	return places
}

// debuginfodPlaces lists where the cache of a debuginfod client at dir has a file.
func debuginfodPlaces(dir string, ref Ref) []string {
	var names []string
	switch ref.Kind {
	case Binary, Module, VDSO:
		names = []string{"executable"}
	case Debug:
		names = []string{"debuginfo"}
	case Kernel:
		names = []string{"debuginfo", "executable"}
	}

	var places []string
	for _, id := range buildIDSpellings(ref.BuildID) {
		for _, name := range names {
			places = append(places, path.Join(dir, id, name))
		}
	}
	return places
}

// recordedPlace returns the path at which the recorded machine had the file itself, if that is known.
func recordedPlace(ref Ref) (string, bool) {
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

// systemPlaces lists where else a machine's tree may have a file. A build id or
// a checksum must confirm what is there, so a Ref that has neither has no such places.
func systemPlaces(ref Ref) []string {
	if ref.Kind == Debug {
		return debugPlaces(ref)
	}
	if ref.BuildID == "" || !ref.Kind.isELF() {
		return nil
	}

	var places []string
	switch ref.Kind {
	case Kernel:
		places = []string{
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
		places = []string{plain}
		for _, suffix := range packedSuffixes {
			places = append(places, plain+suffix)
		}
	}
	return append(places, gdbPlaces(debugRoot, ref)...)
}

func debugPlaces(ref Ref) []string {
	name := unpackedName(ref.cleanPath())
	dir := path.Dir(name)
	places := gdbPlaces(debugRoot, ref)

	if ref.Link != "" {
		for _, linkDir := range []string{dir, dir + "/.debug", debugRoot + dir, "/"} {
			places = append(places, path.Join(linkDir, path.Base(ref.Link)))
		}
	}
	if ref.BuildID == "" {
		return places
	}

	// The link to a dwz file is a path.
	if path.IsAbs(ref.Link) {
		places = append(places, ref.Link)
	} else if strings.Contains(ref.Link, "/") {
		places = append(places, path.Join(dir, ref.Link))
	}

	// Packages of systems with a merged /usr may still file theirs under /lib and /bin.
	unmerged := strings.TrimPrefix(name, "/usr")
	return slices.Compact(append(places,
		debugRoot+name+".debug",
		debugRoot+name,
		debugRoot+unmerged,
		path.Join(dir, ".debug", path.Base(name)),
		name+".debug",
	))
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
