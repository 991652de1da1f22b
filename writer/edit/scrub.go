package edit

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/internal/wire"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// A Class is a kind of information that [Scrub] can remove.
type Class uint8

// The classes. All but the last two are removed unless they are kept.
const (
	ClassHostname      Class = iota
	ClassCmdline             // the recorder's command line
	ClassRelease             // the kernel release, and perf's version, which often equals it
	ClassPaths               // the directory parts of paths
	ClassCgroups             // cgroup paths
	ClassStacks              // copies of the user stack
	ClassRegisters           // register values
	ClassTracepoints         // strings and pointers in tracepoint data
	ClassPrintk              // printk formats, saved command lines and kallsyms in the tracing data
	ClassPhysical            // physical addresses
	ClassKernelAddress       // where the kernel and its modules were loaded
	ClassOpaque              // what cannot be interpreted: unknown records and features, BPF programs, AUX and other raw data
	ClassPadding             // stale bytes after strings and between sections; it cannot be kept
	ClassNames               // names of threads and files
	ClassBuildIDs

	numClasses
)

var classNames = [numClasses]string{
	"hostname", "cmdline", "release", "paths", "cgroups", "stacks", "registers", "tracepoints",
	"printk", "physical", "kernel-address", "opaque", "padding", "names", "build-ids",
}

// String returns a name such as "kernel-address".
func (c Class) String() string {
	if c >= numClasses {
		return fmt.Sprint("class ", uint8(c))
	}
	return classNames[c]
}

// MarshalText returns what String does.
func (c Class) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// ParseClass is the inverse of [Class.String].
func ParseClass(name string) (Class, error) {
	if i := slices.Index(classNames[:], strings.ToLower(strings.TrimSpace(name))); i >= 0 {
		return Class(i), nil
	}
	return 0, fmt.Errorf("%q is none of the classes %s", name, strings.Join(classNames[:], ", "))
}

// Scrub is a step that removes what identifies a machine or may hold its
// secrets. It keeps every SAMPLE record and the shape of its stack.
//
// What remains: the names of events, threads and files, build ids, process
// ids, times, user addresses, numbers in tracepoints, and the hardware's description.
type Scrub struct {
	// Keep lists classes to leave alone.
	Keep []Class
	// Names and BuildIDs also replace those classes by numbered stand-ins.
	Names, BuildIDs bool
	// KeepLibraryDirs leaves the system's library directories, such as /usr/lib, in paths.
	KeepLibraryDirs bool
}

// An Exposure is one class of information that a recording holds.
type Exposure struct {
	Class Class `json:"class"`
	// Count is the number of places that hold it.
	Count    int64    `json:"count"`
	Examples []string `json:"examples"`
}

// Exposures lists what a [Scrub] would find in a recording. After an error, the list is of what was readable.
func Exposures(f *perfdata.File) ([]Exposure, error) {
	j := newJob(nil)
	j.file, j.meta = f, f.Meta()
	s, err := Scrub{Names: true, BuildIDs: true}.start(j)
	if err != nil {
		return nil, err
	}
	var e encoder
	var d records.Decoder
	padding := stageFunc(func(rec *records.Record, next emit) error {
		if body, err := d.Decode(rec); err == nil {
			_ = e.emit(rec, body, func(clean *records.Record) error {
				n := min(len(clean.Bytes), len(rec.Bytes))
				s.hit(ClassPadding, !slices.Equal(clean.Bytes[records.HeaderSize:n], rec.Bytes[records.HeaderSize:n]))
				return nil
			})
		}
		return next(rec)
	})
	err = j.run([]stage{padding, s}, func(*records.Record) error { return nil })
	return s.exposures(), err
}

func (o Scrub) plan(j *job) ([]stage, error) {
	s, err := o.start(j)
	return []stage{s}, err
}

type scrubber struct {
	*job
	remove   [numClasses]bool
	found    [numClasses]Exposure
	hits     int64
	standIns map[[2]string]string // by kind and original
	counts   map[string]int
	kernel   *kernelShift
	formats  *tracefmt.Data
	mapped   [1 << 16]bool // by bits 32 to 47 of the addresses that any process maps

	keepLibraryDirs, movedLibrary bool

	decoder records.Decoder
	raw     []byte
	out     encoder
}

func (o Scrub) start(j *job) (*scrubber, error) {
	s := &scrubber{job: j, standIns: map[[2]string]string{}, counts: map[string]int{}, kernel: newKernelShift(j), keepLibraryDirs: o.KeepLibraryDirs}
	for c := range ClassNames {
		s.remove[c] = !slices.Contains(o.Keep, c)
	}
	s.remove[ClassNames], s.remove[ClassBuildIDs] = o.Names, o.BuildIDs
	j.lateMeta(s.noteMap)
	return s, s.scrubMeta()
}

// hit counts a place if it holds something of the class, and reports whether to remove that.
func (s *scrubber) hit(c Class, holds bool) bool {
	if holds && s.remove[c] {
		s.found[c].Count++
		s.hits++
	}
	return holds && s.remove[c]
}

// hitText is hit with an example.
func (s *scrubber) hitText(c Class, example string) bool {
	const most = 5
	if e := &s.found[c].Examples; example != "" && len(*e) < most && !slices.Contains(*e, example) {
		*e = append(*e, example)
	}
	return s.hit(c, example != "")
}

func (s *scrubber) exposures() []Exposure {
	list := []Exposure{}
	for c, e := range s.found {
		if e.Count > 0 {
			list = append(list, Exposure{Class(c), e.Count, append([]string{}, e.Examples...)})
		}
	}
	return list
}

func (s *scrubber) finish(emit) error {
	var names []string
	for _, e := range s.exposures() {
		names = append(names, fmt.Sprintf("%v (%d)", e.Class, e.Count))
	}
	s.note("removed " + cmp.Or(strings.Join(names, ", "), "only padding"))
	if s.movedLibrary && !s.remove[ClassBuildIDs] {
		s.note("perf 6.12 and 7.3 crash where they find a library's debug package but not the library; if so, give perf --symfs DIR, or scrub with --keep-library-dirs")
	}
	return nil
}

// standIn returns a numbered name, which is the same for the same original.
func (s *scrubber) standIn(kind, original string) string {
	key := [2]string{kind, original}
	if s.standIns[key] == "" {
		s.counts[kind]++
		s.standIns[key] = fmt.Sprint(kind, s.counts[kind])
	}
	return s.standIns[key]
}

func (s *scrubber) name(kind string, name []byte) []byte {
	if s.hitText(ClassNames, string(name)) {
		return []byte(s.standIn(kind, string(name)))
	}
	return name
}

// libraryDir matches the directories of a distribution's own libraries, which tell nothing about a machine.
// perf 6.12 and 7.3 crash if a build id leads to debug information, as it does with
// libc6-dbg installed, and the path does not lead to the library.
var libraryDir = regexp.MustCompile(`^(/usr)?/lib(32|64)?/((x86_64|i386|aarch64|arm|riscv64|s390x|powerpc64le|loongarch64)-linux-gnu(eabi|eabihf)?/)?$`)

// fileName keeps the leading slash, by which perf knows a file, and the names that stand for no file.
func (s *scrubber) fileName(name string) string {
	if slices.Contains([]string{"//anon", "//toolong", "//enomem", "/dev/zero", "/dev/zero (deleted)", "/anon_hugepage", "/anon_hugepage (deleted)"}, name) ||
		strings.HasPrefix(name, "[") && !strings.ContainsAny(name, "/:") || strings.HasPrefix(name, "__entry_") {
		return name
	}
	original := name
	if dir, base := path.Split(name); dir != "/" && (!s.keepLibraryDirs || !libraryDir.MatchString(dir)) && s.hitText(ClassPaths, dir) {
		s.movedLibrary = s.movedLibrary || libraryDir.MatchString(dir)
		name = "/" + base
	}
	if dir, base := path.Split(name); s.hitText(ClassNames, base) {
		name = dir + s.standIn("file", original)
		if strings.Contains(base, ".ko") {
			name += ".ko"
		}
	}
	return name
}

func (s *scrubber) buildID(id []byte) []byte {
	if wire.Zero(id) || !s.hitText(ClassBuildIDs, fmt.Sprintf("%x", id)) {
		return id
	}
	number := strings.TrimPrefix(s.standIn("id", strings.TrimRight(string(id), "\x00")), "id")
	return fmt.Appendf(nil, "%020s", number)
}
