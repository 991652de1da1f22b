package export

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	// buildSuffix matches what a compiler adds to the name of a function, and may number differently
	// in the next build. Plain numbers are left, since Go numbers its closures with them.
	buildSuffix = regexp.MustCompile(`(` +
		`\.(isra|constprop|part|cold|lto_priv|llvm|__uniq|specialized|clone)(\.\d+)+|\.cold|\.localalias` +
		`| ?\[clone [^\]]*\]| \(\.[\w.]+\)` + // the same, as demanglers show them
		`|::h[0-9a-f]{16}` + // Rust's hash
		`)+$`)
	// mangledRustHash matches the hash in a name that is not demangled.
	mangledRustHash = regexp.MustCompile(`^(_ZN.*)17h[0-9a-f]{16}E$`)
	// bpfTag matches the hash of its instructions that starts the name of a BPF program.
	bpfTag = regexp.MustCompile(`^bpf_prog_[0-9a-f]{16}_`)

	// libraryVersion matches the ends of libc-2.31.so, libc.so.6, libpython3.11.so.1.0 and Rust's libstd-HASH.so.
	libraryVersion = regexp.MustCompile(`(-[0-9a-f]{16}|-[\d.]+|\d+(\.\d+)+)?\.so(\.\d+)*$`)
	kernelImage    = regexp.MustCompile(`^(vmlinu[xz]|\[kernel\.kallsyms\])`)
	kernelModule   = regexp.MustCompile(`^(.+)\.ko(\.\w+)?$`)
	// generatedCode matches the files that name a runtime's code, which have its pid in their names.
	generatedCode = regexp.MustCompile(`^(perf-\d+\.map|jit-\d+\.dump|jitted-\d+-\d+\.so|\[JIT\] tid \d+)$`)
)

// stableFunction returns the name of a function without what may differ between builds.
func stableFunction(name string) string {
	stable := buildSuffix.ReplaceAllString(name, "")
	if stable == "" {
		return name
	}
	stable = bpfTag.ReplaceAllString(stable, "bpf_prog_")
	return mangledRustHash.ReplaceAllString(stable, "${1}E")
}

// stableFile returns the name of a file without what may differ between builds and machines.
func stableFile(name string, inKernel bool) string {
	base := path.Base(strings.TrimSuffix(name, " (deleted)"))
	switch {
	case inKernel && kernelImage.MatchString(base):
		return "[kernel.kallsyms]"
	case inKernel:
		// Code that the kernel generates is in a file that has the name of its function.
		base = stableFunction(base)
		// The kernel takes a dash in the name of a module for an underscore.
		return strings.ReplaceAll(kernelModule.ReplaceAllString(base, "[$1]"), "-", "_")
	case generatedCode.MatchString(base):
		return "[JIT]"
	default:
		return libraryVersion.ReplaceAllString(base, ".so")
	}
}

// A stableName is a function of a file, or the file itself, by the names that outlast a build.
type stableName struct{ file, function string }

// spellings finds the names that profiles spell differently. They agree on a name if every
// profile that has it at all has the same set of spellings, such as "parse" and "parse.cold".
type spellings struct {
	profiles map[stableName]map[int]bool            // those that have a name
	spelled  map[stableName]map[string]map[int]bool // those that have each spelling of it
}

func (s *spellings) note(profile int, name stableName, spelling string) {
	if s.profiles[name] == nil {
		s.profiles[name] = map[int]bool{}
		s.spelled[name] = map[string]map[int]bool{}
	}
	if s.spelled[name][spelling] == nil {
		s.spelled[name][spelling] = map[int]bool{}
	}
	s.profiles[name][profile] = true
	s.spelled[name][spelling][profile] = true
}

// disputed returns the names on which the profiles do not agree.
func (s *spellings) disputed() map[stableName]bool {
	disputed := map[stableName]bool{}
	for name, bySpelling := range s.spelled {
		for _, profiles := range bySpelling {
			if len(profiles) < len(s.profiles[name]) {
				disputed[name] = true
			}
		}
	}
	return disputed
}

// stableNames remembers the results of stableFile and stableFunction, which are slow.
type stableNames struct {
	files     map[mappedFile]string
	functions map[string]string
}

type mappedFile struct {
	name     string
	inKernel bool
}

func (n *stableNames) ofFile(l *location) stableName {
	key := mappedFile{name: l.file(), inKernel: l.Kernel()}
	if _, known := n.files[key]; !known {
		n.files[key] = stableFile(key.name, key.inKernel)
	}
	return stableName{file: n.files[key]}
}

func (n *stableNames) ofFunction(file stableName, function string) stableName {
	if _, known := n.functions[function]; !known {
		n.functions[function] = stableFunction(function)
	}
	return stableName{file: file.file, function: n.functions[function]}
}

// withCommonNames returns copies of profiles in which equal functions and files have equal names.
// A name on which the profiles agree stays as it is, and so as perf shows it.
func withCommonNames(profiles ...*Profile) []*Profile {
	names := stableNames{files: map[mappedFile]string{}, functions: map[string]string{}}
	found := spellings{profiles: map[stableName]map[int]bool{}, spelled: map[stableName]map[string]map[int]bool{}}
	for i, p := range profiles {
		for j := range p.locations {
			l := &p.locations[j]
			file := names.ofFile(l)
			found.note(i, file, l.file())
			for _, line := range l.lines {
				found.note(i, names.ofFunction(file, line.Function), line.Function)
			}
		}
	}
	disputed := found.disputed()

	copies := make([]*Profile, len(profiles))
	for i, p := range profiles {
		copied := *p
		copied.locations = slices.Clone(p.locations)
		for j := range copied.locations {
			names.rename(&copied.locations[j], disputed)
		}
		copies[i] = &copied
	}
	return copies
}

// rename gives a location the stable form of those of its names that are disputed.
func (n *stableNames) rename(l *location, disputed map[stableName]bool) {
	file := n.ofFile(l)
	if disputed[file] {
		l.commonFile = file.file
	}

	for i, line := range l.lines {
		if name := n.ofFunction(file, line.Function); disputed[name] {
			l.lines = slices.Clone(l.lines) // the original profile has them too
			l.lines[i].Function = name.function
		}
	}
}
