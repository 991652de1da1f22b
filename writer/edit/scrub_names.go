package edit

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"strconv"

	"github.com/goperfdata/go-perfdata/internal/replay"
)

// standIns hands out the numbers of made-up names. Each kind of name, such as "task", counts from 1.
type standIns map[string]*standInKind

type standInKind struct {
	last       int
	byOriginal map[string]int
}

func (s standIns) kind(name string) *standInKind {
	if s[name] == nil {
		s[name] = &standInKind{byOriginal: map[string]int{}}
	}
	return s[name]
}

// fresh returns a number that has not been handed out.
func (s standIns) fresh(kind string) int {
	k := s.kind(kind)
	k.last++
	return k.last
}

// number returns the same number for the same original.
func (s standIns) number(kind, original string) int {
	k := s.kind(kind)
	if k.byOriginal[original] == 0 {
		k.byOriginal[original] = s.fresh(kind)
	}
	return k.byOriginal[original]
}

// name returns a name such as "cgroup3".
func (s standIns) name(kind, original string) string {
	return kind + strconv.Itoa(s.number(kind, original))
}

// symbolName scrubs the name of a function that the kernel generated, such as a BPF program.
func (s *scrubber) symbolName(name []byte) []byte {
	if !s.takeText(ClassNames, string(name)) {
		return name
	}
	return []byte(s.standIns.name("symbol", string(name)))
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
