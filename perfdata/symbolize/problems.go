package symbolize

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/internal/fault"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/perfdata/internal/locate"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// A Problem is an object in which frames got no name, and why.
type Problem struct {
	Name   string
	Reason string // such as "not found" or "build id mismatch"
	// Help says what would give the names, in terms of perfdump's and perf's flags. It may be empty.
	Help string
}

// The reasons of a Problem, besides those of packages objfile and locate.
var (
	errStripped      = errors.New("stripped")
	errOutsideFile   = errors.New("mapped beyond the file's segments")
	errNoAddresses   = errors.New("the given kallsyms has no addresses")
	errNoLoadAddress = errors.New("the recording lacks its address")
)

// A damagedError says that a file was found, but that a table in it cannot be read.
type damagedError struct{ cause error }

func (e damagedError) Error() string { return "damaged: " + e.cause.Error() }
func (e damagedError) Unwrap() error { return e.cause }

// helpFor says what would give an object its names.
func (z *Symbolizer) helpFor(obj *session.Object, err error) string {
	is := func(reasons ...error) bool {
		return slices.ContainsFunc(reasons, func(reason error) bool { return errors.Is(err, reason) })
	}
	_, damaged := errors.AsType[damagedError](err)

	switch {
	case z.session.Context().Err() != nil:
		return ""
	case is(locate.ErrGuest, locate.ErrSeveralBuilds, objfile.ErrAmbiguous):
		return "record with perf record --buildid-mmap"
	case is(objfile.ErrDenied):
		return "run as a user who may read it"
	case is(objfile.ErrHidden, errNoAddresses):
		return "copy /proc/kallsyms as root, and give it with --kallsyms"
	case obj.Kind == session.ObjectKernel && !obj.Guest:
		return "give the recorded machine's /proc/kallsyms with --kallsyms"
	case obj.Kind == session.ObjectModule && !obj.Guest:
		return "give that boot's /proc/kallsyms with --kallsyms, or the module with --search"
	case is(errSeveralMaps):
		return "keep only this process's, or give it that name"
	case obj.Kind == session.ObjectJITDump:
		return "give the dump that the process wrote with --search, or a container's root with --symfs"
	case obj.Kind == session.ObjectGenerated:
		return "have the runtime write a perf map or a jitdump, or give a container's root with --symfs"
	case obj.Name == replay.VDSOName:
		return "run perf archive on the recorded machine, and give the result with --buildid-dir"
	case is(errStripped):
		return "install its debug package, or try --debuginfod"
	case damaged || is(objfile.ErrDamaged, fault.ErrShrank):
		return "give an intact copy with --search"
	case obj.BuildID == "":
		return "give the recorded files with --symfs"
	}
	return "give the recorded build with --search or --symfs, or try --debuginfod"
}

// report notes why frames in an object have no name.
func (z *Symbolizer) report(obj *session.Object, err error) {
	z.problems.add(obj.Name, Problem{Name: obj.Name, Reason: err.Error(), Help: z.helpFor(obj, err)})
}

// reportLines notes why frames in an object lack lines or inlined calls.
func (z *Symbolizer) reportLines(obj *session.Object, err error) {
	help := "give an intact copy with --search"
	if errors.Is(err, objfile.ErrNotFound) {
		help = "give that file with --search"
	}
	cause := strings.TrimPrefix(err.Error(), obj.Name+": ")
	z.problems.addForLines(obj, Problem{Name: "the source lines of " + obj.Name, Reason: cause, Help: help})
}

// Problems lists the objects in which frames so far got no name, or no lines, for want of a file or of a part of one.
func (z *Symbolizer) Problems() []Problem {
	z.mu.Lock()
	defer z.mu.Unlock()

	z.reportGrownDumps()
	return z.problems.list()
}

// Summary describes the Problems in one line. It is empty if there are none.
func (z *Symbolizer) Summary() string {
	problems := z.Problems()
	if len(problems) == 0 {
		return ""
	}

	var causes []string // in the order in which they first occurred
	namesByCause := map[string][]string{}
	for _, p := range problems {
		cause := "(" + p.Reason + ")"
		if p.Help != "" {
			cause += ": " + p.Help
		}
		if namesByCause[cause] == nil {
			causes = append(causes, cause)
		}
		namesByCause[cause] = append(namesByCause[cause], p.Name)
	}

	const maxNames, maxCauses = 5, 12
	var parts []string
	for _, cause := range causes {
		parts = append(parts, shortened(namesByCause[cause], ", ", maxNames)+" "+cause)
	}
	return "no symbols for " + shortened(parts, "; ", maxCauses)
}

// shortened joins the first few items, and counts the rest.
func shortened(items []string, separator string, maxShown int) string {
	if len(items) <= maxShown {
		return strings.Join(items, separator)
	}
	return fmt.Sprintf("%s%sand %d more", strings.Join(items[:maxShown], separator), separator, len(items)-maxShown)
}
