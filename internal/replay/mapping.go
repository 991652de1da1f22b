package replay

import (
	"bytes"
	"path"
	"strings"

	"github.com/goperfdata/go-perfdata/records"
)

// KernelName is what perf calls the image of the host's kernel.
const KernelName = "[kernel.kallsyms]"

// What perf calls the code that the kernel maps into each process.
const (
	VDSOName       = "[vdso]"
	CompatVDSOName = "[vdso32]" // in the list of build ids, that of a 32-bit process under a 64-bit kernel
)

const (
	hostKernelPrefix  = "[kernel.kallsyms"
	guestKernelPrefix = "[guest.kernel.kallsyms"
	trampolinePrefix  = "__entry_SYSCALL_64_trampoline"

	protExec   = 4       // PROT_EXEC
	mapShared  = 1       // MAP_SHARED
	mapHugeTLB = 0x40000 // MAP_HUGETLB
)

// A MapKind says what a map record describes.
type MapKind uint8

// The kinds of map record.
const (
	MapFile       MapKind = iota // a file, or something named like one, such as "[vdso]"
	MapGenerated                 // executable memory without a file
	MapAnonymous                 // other memory without a file
	MapImage                     // the kernel image, of the host or of a guest
	MapTrampoline                // a copy of the kernel's entry code
	MapModule                    // a kernel module
	MapIgnored                   // a kernel map that perf ignores
)

// AsMap returns an MMAP or MMAP2 record as an MMAP2, and false for any other record.
// The result shares the body's slices.
func AsMap(body records.Body) (records.Mmap2, bool) {
	switch b := body.(type) {
	case *records.Mmap2:
		return *b, true
	case *records.Mmap:
		m := records.Mmap2{
			Misc: b.Misc, PID: b.PID, TID: b.TID,
			Addr: b.Addr, Len: b.Len, Pgoff: b.Pgoff,
			Filename: b.Filename, SampleID: b.SampleID,
		}
		if b.Misc&records.MiscMmapData == 0 {
			m.Prot = protExec
		}
		return m, true
	}
	return records.Mmap2{}, false
}

// KindOf says what a map record describes, by perf's rules for its CPU mode and name.
func KindOf(m *records.Mmap2) MapKind {
	if IsKernelMode(m.Misc) {
		return kernelKindOf(m.Filename)
	}

	switch {
	case !hasPrefix(m.Filename, "//anon", "/dev/zero", "/anon_hugepage", "[heap]", "[stack", "/SYSV") && !isCodeCache(m):
		return MapFile
	case m.Prot&protExec != 0:
		return MapGenerated
	}
	return MapAnonymous
}

// isCodeCache recognizes executable memory that has a file's name, but no binary in it: huge pages, memory that
// a program has named, and a memfd that is shared, as .NET maps it once to write and once to run. A loader maps
// an ELF file in a memfd privately.
func isCodeCache(m *records.Mmap2) bool {
	if m.Prot&protExec == 0 || IsBuildID(m.BuildID) {
		return false
	}
	sharedMemfd := m.Flags&mapShared != 0 && hasPrefix(m.Filename, memfdPrefix)
	return sharedMemfd || m.Flags&mapHugeTLB != 0 || hasPrefix(m.Filename, namedMemoryPrefix, namedSharedPrefix)
}

// The kernel puts these before the name that a program gives its memory.
const (
	memfdPrefix       = "/memfd:"
	namedMemoryPrefix = "[anon:"
	namedSharedPrefix = "[anon_shmem:"
)

// MemoryPrefix returns the start of a map's name that marks it as memory which a program has named, or "".
// Under a name without it, the map would be a file.
func MemoryPrefix(name string) string {
	for _, prefix := range []string{memfdPrefix, namedMemoryPrefix, namedSharedPrefix} {
		if strings.HasPrefix(name, prefix) {
			return prefix
		}
	}
	return ""
}

func kernelKindOf(name []byte) MapKind {
	switch {
	case IsImageName(name):
		return MapImage
	case hasPrefix(name, trampolinePrefix):
		return MapTrampoline
	case hasPrefix(name, "/", "["):
		return MapModule
	}
	return MapIgnored
}

// IsImageName reports whether the name in a map record or a build id is that of a kernel image.
func IsImageName(name []byte) bool {
	return hasPrefix(name, hostKernelPrefix, guestKernelPrefix) && bytes.IndexByte(name, ']') >= 0
}

// IsKernelMode reports whether a record is about the kernel of the host or of a guest.
func IsKernelMode(misc records.Misc) bool {
	return misc.Mode() == records.ModeKernel || misc.Mode() == records.ModeGuestKernel
}

// IsGuestMode reports whether a record's CPU mode is one of a guest's.
func IsGuestMode(misc records.Misc) bool {
	return misc.Mode() == records.ModeGuestKernel || misc.Mode() == records.ModeGuestUser
}

// ModuleName turns a path like /lib/modules/snd-pcm.ko.xz into [snd_pcm].
func ModuleName(file string) string {
	name := path.Base(file)
	if suffix := strings.LastIndex(name, ".ko"); suffix > 0 && name[0] != '[' {
		name = "[" + name[:suffix] + "]"
	}
	return strings.ReplaceAll(name, "-", "_")
}

// BuildIDName returns the name of the map that an entry in the list of build ids is for.
// perf lists the kernel image under its path, if it found one.
func BuildIDName(misc records.Misc, name string) string {
	if misc.Mode() == records.ModeKernel && strings.HasPrefix(path.Base(name), "vmlinux") {
		return KernelName
	}
	return name
}

// IsBuildID reports whether a build id is one. Producers write zeros for a file that has none.
func IsBuildID(id []byte) bool {
	return len(bytes.Trim(id, "\x00")) > 0
}

func hasPrefix(name []byte, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if len(name) >= len(prefix) && string(name[:len(prefix)]) == prefix {
			return true
		}
	}
	return false
}
