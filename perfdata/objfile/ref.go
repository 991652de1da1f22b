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

var kindNames = [...]string{"binary", "debug file", "vdso", "kernel", "module", "kallsyms", "perf map", "jitdump", "split debug file"}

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

// A Ref is what a recording knows of a file. What it does not know is zero.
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
	ErrNotFound   = errors.New("not found")
	ErrDenied     = errors.New("permission denied")
	ErrNotRegular = errors.New("not a regular file")
	ErrMismatch   = errors.New("build id mismatch")
	ErrDamaged    = errors.New("not a readable ELF file")
	ErrTooLarge   = errors.New("too large")
	ErrForeign    = errors.New("recorded on another machine, without a build id")
	ErrReplaced   = errors.New("not the file that was mapped, which has no recorded build id")
	ErrAmbiguous  = errors.New("several files have its name, and it has no recorded build id")
	ErrOtherBoot  = errors.New("kallsyms is of another kernel or boot")
	ErrHidden     = errors.New("kernel.kptr_restrict hides the addresses")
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
