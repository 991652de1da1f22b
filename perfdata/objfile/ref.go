package objfile

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"time"
)

// A Kind says what a file is wanted for, which decides where it is looked for.
type Kind uint8

// The kinds of file.
const (
	Binary     Kind = iota // a program or a library
	Debug                  // a binary's separate debug file, or a dwz file
	VDSO                   // the kernel's shared object in each process
	Kernel                 // vmlinux
	Module                 // a kernel module, which may be packed with gzip, xz or zstd
	Kallsyms               // the symbols of the kernel that has the Ref's build id
	PerfMap                // /tmp/perf-PID.map of the Ref's process
	JITDump                // jit-PID.dump
	SplitDebug             // a .dwo or .dwp file
)

var kindNames = [...]string{
	Binary:     "binary",
	Debug:      "debug file",
	VDSO:       "vdso",
	Kernel:     "kernel",
	Module:     "module",
	Kallsyms:   "kallsyms",
	PerfMap:    "perf map",
	JITDump:    "jitdump",
	SplitDebug: "split debug file",
}

// String returns the kind in words, such as "debug file".
func (k Kind) String() string {
	if int(k) < len(kindNames) {
		return kindNames[k]
	}
	return fmt.Sprintf("Kind(%d)", k)
}

// isELF reports whether files of the kind are ELF files.
func (k Kind) isELF() bool {
	return k != Kallsyms && k != PerfMap && k != JITDump
}

// A Ref describes a file by what a recording knows of it. Leave the fields that are not known zero.
// Kind with Path, BuildID or both is enough. The others help to find a file that has no build id, and to
// refuse another one that is at its path.
type Ref struct {
	Kind Kind

	// Path is the path on the recorded machine, with the kernel's " (deleted)"
	// if it has that. For Debug it is the path of the binary. Kernel, Kallsyms,
	// VDSO and PerfMap need none.
	Path string

	// BuildID is the GNU build id in hexadecimal.
	BuildID string

	// Link is the name in a binary's .gnu_debuglink or the path in its
	// .gnu_debugaltlink, for Debug. CRC is the checksum in .gnu_debuglink,
	// which identifies the debug file of a binary that has no build id.
	Link string
	CRC  uint32

	// Major, Minor, Inode and Generation are those of the MMAP2 record.
	Major, Minor      uint32
	Inode, Generation uint64

	// Recorded is a time at which the recording had ended. A binary that
	// was written later is not what was mapped, although it has the Inode.
	Recorded time.Time

	// PID is a process that mapped the file, in whose root Host looks while it runs.
	PID int32

	// Start is a recorded address. For PerfMap it is one in generated code, by
	// which Host tells the process from a later one that has its pid. For Kallsyms
	// it is that of Symbol, such as _text. If Symbol is set, Host passes over a
	// running kernel that has it elsewhere.
	Start  uint64
	Symbol string

	// Release and Hostname are those of the recorded machine.
	Release, Hostname string

	// SharedName says that another file of the recording has the same base
	// name, so that the name alone identifies neither.
	SharedName bool

	// SharedPath says that files of several builds had Path, so that only Inode
	// identifies this one. No source but [Host] is asked for it.
	SharedPath bool
}

// The reasons why a file is not opened. Test for them with [errors.Is].
var (
	// ErrNotFound says that no source has the file.
	ErrNotFound = errors.New("not found")
	// ErrDenied says that this user may not read it.
	ErrDenied = errors.New("permission denied")
	// ErrNotRegular says that its path leads to a folder, a device, a FIFO or an empty file.
	ErrNotRegular = errors.New("not a regular file")
	// ErrMismatch says that the file that was found has another build id or checksum than the Ref.
	ErrMismatch = errors.New("build id mismatch")
	// ErrDamaged says that its headers, or a section that was asked for, cannot be read.
	ErrDamaged = errors.New("not a readable ELF file")
	// ErrTooLarge says that it exceeds a limit on mapping, unpacking or downloading.
	ErrTooLarge = errors.New("too large")

	// ErrForeign says that it is a system file of another machine, so that the one here may differ.
	ErrForeign = errors.New("recorded on another machine, without a build id")
	// ErrReplaced says that the file at its path was deleted, replaced or overwritten after it was mapped.
	ErrReplaced = errors.New("not the file that was mapped, which has no recorded build id")
	// ErrAmbiguous says that its name alone does not tell which file it is.
	ErrAmbiguous = errors.New("several files have its name, and it has no recorded build id")

	// ErrOtherBoot says that the running kernel is another build than the recorded one, or is at another address.
	ErrOtherBoot = errors.New("kallsyms is of another kernel or boot")
	// ErrHidden says that /proc/kallsyms shows this user zeros for all addresses.
	ErrHidden = errors.New("kernel.kptr_restrict hides the addresses")
)

// moreTelling returns the first of two reasons, unless it says only that nothing was there.
func moreTelling(first, second error) error {
	if first == nil || (errors.Is(first, ErrNotFound) && second != nil) {
		return second
	}
	return first
}

const deletedSuffix = " (deleted)"

// cleanPath returns the recorded path as an absolute one that has no "..".
func (r Ref) cleanPath() string {
	if r.Kind == PerfMap && r.Path == "" {
		return perfMapPath(r.PID)
	}
	return path.Clean("/" + strings.TrimSuffix(r.Path, deletedSuffix))
}

// deleted reports whether the file had left its path before it was recorded.
func (r Ref) deleted() bool {
	return strings.HasSuffix(r.Path, deletedSuffix)
}

func perfMapPath(pid int32) string {
	return fmt.Sprintf("/tmp/perf-%d.map", pid)
}

// hasName reports whether the file may be looked for by the base name of its recorded path.
func (r Ref) hasName() bool {
	if r.Kind == Debug || r.Kind == Kallsyms || r.Kind == Kernel {
		return false
	}
	return r.cleanPath() != "/"
}

// needsClaim reports whether nothing in a file of the right name can confirm that it is the one.
// A debug file has a checksum, and a split one the ids of its units.
func (r Ref) needsClaim() bool {
	return r.BuildID == "" && r.Kind != Debug && r.Kind != SplitDebug
}
