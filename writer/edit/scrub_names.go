package edit

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/goperfdata/go-perfdata/internal/replay"
)

// standIns hands out the numbers of made-up names. It holds them by
// the kind of name, such as "task", and then by the original.
type standIns map[string]map[string]int

// number counts from 1 for each kind, and is the same for the same original.
func (s standIns) number(kind, original string) int {
	numbers := s[kind]
	if numbers == nil {
		numbers = map[string]int{}
		s[kind] = numbers
	}
	if numbers[original] == 0 {
		numbers[original] = len(numbers) + 1
	}
	return numbers[original]
}

// name returns a name such as "task3".
func (s standIns) name(kind, original string) string {
	return kind + strconv.Itoa(s.number(kind, original))
}

// name scrubs the name of a thread or a symbol.
func (s *scrubber) name(kind string, name []byte) []byte {
	if !s.takeText(ClassNames, string(name)) {
		return name
	}
	return []byte(s.standIns.name(kind, string(name)))
}

// libraryDir matches the directories of a distribution's own libraries, which tell nothing about a machine.
var libraryDir = regexp.MustCompile(`^(/usr)?/lib(32|64)?/` +
	`((x86_64|i386|aarch64|arm|riscv64|s390x|powerpc64le|loongarch64)-linux-gnu(eabi|eabihf)?/)?$`)

// namesNoFile reports whether the name of a map stands for something other than a file.
func namesNoFile(name string) bool {
	switch name {
	case "//anon", "//toolong", "//enomem", "/dev/zero", "/dev/zero (deleted)", "/anon_hugepage", "/anon_hugepage (deleted)":
		return true
	}
	bracketed := strings.HasPrefix(name, "[") && !strings.ContainsAny(name, "/:")
	return bracketed || strings.HasPrefix(name, "__entry_")
}

// fileName scrubs the name in a map or a build id. It keeps the leading slash, by which perf knows a file.
func (s *scrubber) fileName(name string) string {
	if namesNoFile(name) {
		return name
	}
	dir, base := path.Split(name)

	isLibrary := libraryDir.MatchString(dir)
	dirStays := dir == "/" || (isLibrary && s.keepLibraryDirs)
	if !dirStays && s.takeText(ClassPaths, dir) {
		dir = "/"
		s.movedLibrary = s.movedLibrary || isLibrary
	}

	if !s.takeText(ClassNames, base) {
		return dir + base
	}
	standIn := s.standIns.name("file", name)
	if strings.Contains(base, ".ko") {
		standIn += ".ko"
	}
	return dir + standIn
}

// buildID scrubs a build id. Its stand-in is a number of 20 digits, as an id has 20 bytes.
func (s *scrubber) buildID(id []byte) []byte {
	if !s.removes[ClassBuildIDs] || !replay.IsBuildID(id) {
		return id
	}
	s.takeText(ClassBuildIDs, hex.EncodeToString(id))
	return fmt.Appendf(nil, "%020d", s.standIns.number("id", string(unpadBuildID(id))))
}

// unpadBuildID removes the zeros with which some records and features pad a short id.
func unpadBuildID(id []byte) []byte { return bytes.TrimRight(id, "\x00") }
