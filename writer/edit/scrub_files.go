package edit

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/records"
)

// A recordedFile is what the maps and build ids of a recording say about one name, and what becomes of it.
type recordedFile struct {
	name      string
	dir, base string
	inKernel  bool
	isLibrary bool // it is in one of the system's library directories

	listed          bool // the header or a BUILD_ID record has its build id
	mappedWithID    bool
	mappedWithoutID bool
	ranges          []libraryRange // of its maps, if it is a system library

	scrubbed  string
	losesDir  bool
	losesBase bool
}

// hasBuildID reports whether a tool can tell the file from any other of its base name.
func (f *recordedFile) hasBuildID() bool { return f.listed || (f.mappedWithID && !f.mappedWithoutID) }

// searchName returns the name by which tools look for the file directly in a --symfs folder.
func (f *recordedFile) searchName() string { return strings.TrimSuffix(f.base, " (deleted)") }

// kindAs returns what a map of the file would describe if it had the given name.
func (f *recordedFile) kindAs(name string) replay.MapKind {
	m := records.Mmap2{Misc: records.ModeUser, Filename: []byte(name)}
	if f.inKernel {
		m.Misc = records.ModeKernel
	}
	return replay.KindOf(&m)
}

// A fileRenamer gives each name in the maps and build ids of a recording its scrubbed name.
//
// The renaming is one to one, because maps and build ids find each other by name: if two files
// became one, the samples of one would get the functions of the other. So the survey first
// collects all names. Then a file whose base name is its own becomes "/app". Files that share
// one become "/dir1/app" and "/dir2/app". A tool that tries a file called "app" for these checks
// its build id. Without a build id it could not, so such a file becomes "/dir1-app" instead.
type fileRenamer struct {
	byName map[string]*recordedFile
	files  []*recordedFile // in the order of their first mention, which numbers the stand-ins

	given    map[string]bool // the scrubbed names so far
	standIns standIns
}

func newFileRenamer() *fileRenamer {
	return &fileRenamer{
		byName:   map[string]*recordedFile{},
		given:    map[string]bool{},
		standIns: standIns{},
	}
}

// file returns the entry for a name, which it adds at the first mention.
func (r *fileRenamer) file(misc records.Misc, name []byte) *recordedFile {
	if f := r.byName[string(name)]; f != nil {
		return f
	}
	f := &recordedFile{name: string(name), inKernel: replay.IsKernelMode(misc)}
	f.dir, f.base = splitRecordedPath(f.name)
	f.isLibrary = libraryDir.MatchString(f.dir)
	r.byName[f.name] = f
	r.files = append(r.files, f)
	return f
}

// splitRecordedPath also splits a Windows path, as Wine and emulators report them.
func splitRecordedPath(name string) (dir, base string) {
	separators := `/\`
	if strings.HasPrefix(name, "/") {
		separators = "/"
	}
	end := strings.LastIndexAny(name, separators) + 1
	return name[:end], name[end:]
}

func (r *fileRenamer) surveyMap(m *records.Mmap2) {
	f := r.file(m.Misc, m.Filename)
	if replay.IsBuildID(m.BuildID) {
		f.mappedWithID = true
	} else {
		f.mappedWithoutID = true
	}
	f.surveyLibraryMap(m)
}

func (r *fileRenamer) surveyBuildID(misc records.Misc, name string, id []byte) {
	f := r.file(misc, []byte(name))
	if replay.IsBuildID(id) {
		f.listed = true
	}
}

var (
	// libraryDir matches the directories of a distribution's own libraries, which tell nothing about a machine.
	libraryDir = regexp.MustCompile(`^(/usr)?/lib(32|64)?/` +
		`((x86_64|i386|aarch64|arm|riscv64|s390x|powerpc64le|loongarch64)-linux-gnu(eabi|eabihf)?/)?$`)

	// emptyDir matches the directories that tell nothing at all: none, the root, and a stand-in.
	emptyDir = regexp.MustCompile(`^(/(dir\d+/)?)?$`)

	// publicName matches the names of maps that are the same on every machine.
	publicName = regexp.MustCompile(`^(//(anon|toolong|enomem)` +
		`|(/dev/zero|/anon_hugepage\d*|/SYSV[0-9a-f]{8})( \(deleted\))?` +
		`|\[(heap|stack(:\d+)?|vdso(x?32)?|vvar(_vclock)?|vsyscall|vectors|sigpage|uprobes|bpf)\])$`)
)

// isPublic reports whether the name must stay, as it tells nothing and tools go by it.
func (f *recordedFile) isPublic() bool {
	isKernelCode := f.kindAs(f.name) == replay.MapTrampoline || replay.IsImageName([]byte(f.name))
	return isKernelCode || publicName.MatchString(f.name)
}

// A fileRenaming says which parts of names go.
type fileRenaming struct{ dirs, libraryDirs, bases bool }

// endSurvey chooses the scrubbed names.
func (r *fileRenamer) endSurvey(remove fileRenaming) {
	// The names that stay are given out first, so that no other file gets one of them.
	for _, f := range r.files {
		if !f.isPublic() {
			dirStays := emptyDir.MatchString(f.dir) || (f.isLibrary && !remove.libraryDirs)
			f.losesDir = remove.dirs && !dirStays
			f.losesBase = remove.bases && f.base != ""
		}
		if !f.losesDir && !f.losesBase {
			r.give(f, f.name)
		}
	}

	shared := r.sharedSearchNames()
	for _, f := range r.files {
		switch {
		case !f.losesDir && !f.losesBase:
		case f.kindAs(f.name) == replay.MapAnonymous:
			r.giveNumbered(f, "file", f.name, func(n int) string { return fmt.Sprint("/anon_hugepage", n) })
		case f.memoryLabel() != "":
			r.renameLabelledMemory(f)
		case f.losesBase:
			r.replaceBase(f)
		default:
			r.removeDir(f, shared[f.searchName()])
		}
	}
}

// sharedSearchNames returns the search names that occur in more than one directory.
func (r *fileRenamer) sharedSearchNames() map[string]bool {
	firstDir := map[string]string{}
	shared := map[string]bool{}
	for _, f := range r.files {
		dir, seen := firstDir[f.searchName()]
		if !seen {
			firstDir[f.searchName()] = f.dir
		} else if dir != f.dir {
			shared[f.searchName()] = true
		}
	}
	return shared
}

// memoryLabel returns the start of a name such as "[anon:code]" or "/memfd:code", by which
// readers know that the code in it is generated. For any other name it returns "".
func (f *recordedFile) memoryLabel() string {
	for _, label := range []string{"[anon:", "[anon_shmem:", "/memfd:"} {
		if strings.HasPrefix(f.name, label) {
			return label
		}
	}
	return ""
}

// renameLabelledMemory replaces what follows the label.
func (r *fileRenamer) renameLabelledMemory(f *recordedFile) {
	suffix := ""
	if strings.HasPrefix(f.name, "[") {
		suffix = "]"
	}
	r.giveNumbered(f, "file", f.name, func(n int) string { return fmt.Sprint(f.memoryLabel(), "file", n, suffix) })
}

// removeDir names a file that keeps its base name.
func (r *fileRenamer) removeDir(f *recordedFile, baseIsShared bool) {
	inRoot := "/" + f.base
	keepsKind := f.kindAs(inRoot) == f.kindAs(f.name) // "/SYSVtool" would not be a file
	if !baseIsShared && keepsKind && !r.given[inRoot] {
		r.give(f, inRoot)
		return
	}

	separator := "/"
	if baseIsShared && !f.hasBuildID() {
		separator = "-"
	}
	r.giveNumbered(f, "dir", f.dir, func(n int) string { return fmt.Sprint("/dir", n, separator, f.base) })
}

// replaceBase gives a file a stand-in of the same form, by which perf knows a path, a module or neither.
func (r *fileRenamer) replaceBase(f *recordedFile) {
	prefix := f.dir
	if f.losesDir {
		prefix = "/"
	}

	// A module may be "[ext4]" in its map and "/lib/ext4.ko" in its build id, so both get one number.
	original := f.name
	module := replay.ModuleName(f.name)
	isModule := f.inKernel && strings.HasPrefix(module, "[")
	if isModule {
		original = module
	}

	suffix := ""
	if prefix == "" && strings.HasPrefix(f.name, "[") {
		prefix = "["
		suffix = "]"
	} else if isModule {
		suffix = ".ko"
	}
	if memory := replay.MemoryPrefix(f.name); memory != "" {
		prefix = memory
	}
	r.giveNumbered(f, "file", original, func(n int) string { return fmt.Sprint(prefix, "file", n, suffix) })
}

// giveNumbered gives a file the name that spell makes of the number for an original, or of a new one if that is taken.
func (r *fileRenamer) giveNumbered(f *recordedFile, kind, original string, spell func(int) string) {
	name := spell(r.standIns.number(kind, original))
	for r.given[name] {
		name = spell(r.standIns.fresh(kind))
	}
	r.give(f, name)
}

func (r *fileRenamer) give(f *recordedFile, name string) {
	f.scrubbed = name
	r.given[name] = true
}

// fileName returns the scrubbed name for a map or a build id.
func (s *scrubber) fileName(name []byte) []byte {
	f := s.files.byName[string(name)]
	if f == nil {
		return []byte("//anon") // the input has changed since the survey
	}
	if !f.losesDir && !f.losesBase {
		return name
	}

	if f.losesDir {
		s.takeText(ClassPaths, f.dir)
	}
	if f.losesBase {
		s.takeText(ClassNames, f.base)
	}
	return []byte(f.scrubbed)
}

// listedName is fileName for a build id. The kernel's image may be listed under a path
// that ends in its release. It then gets the name of its map.
func (s *scrubber) listedName(misc records.Misc, name string) string {
	scrubbed := string(s.fileName([]byte(name)))
	if mapName := replay.BuildIDName(misc, name); mapName != name && scrubbed != name {
		return mapName
	}
	return scrubbed
}
