package locate

import (
	"debug/elf"
	"encoding/hex"
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// maxBuilds is the most builds of one path that are opened to tell them apart.
const maxBuilds = 64

// listedIDs returns the distinct build ids of each path of the host, up to one more than maxBuilds.
func listedIDs(set features.Set) map[string][]string {
	byPath := map[string][]string{}
	for _, e := range set.BuildIDs() {
		if replay.IsGuestMode(e.Misc) || !replay.IsBuildID(e.BuildID) {
			continue
		}
		id := hex.EncodeToString(e.BuildID)
		if ids := byPath[e.Filename]; len(ids) <= maxBuilds && !slices.Contains(ids, id) {
			byPath[e.Filename] = append(ids, id)
		}
	}
	return byPath
}

// oneOfSeveral finds the file of a map whose path has several build ids, as each container's libc has.
// Neither the path nor an id says which it is. The inode does, while the file is still on this machine.
// Otherwise the map itself may: if all builds are at hand, and only one has code of its place and size.
func (l *Finder) oneOfSeveral(m *session.Map, ref objfile.Ref) (*objfile.File, error) {
	ids := l.listedIDs[ref.Path]
	if ref.Inode != 0 {
		byInode := ref
		byInode.SharedPath = true
		if file, err := l.Open(byInode); err == nil {
			return file, nil
		}
	}

	if len(ids) > maxBuilds {
		return nil, ErrSeveralBuilds
	}

	var fitting []*objfile.File
	for _, id := range ids {
		ref.BuildID = id
		file, err := l.openOrDebug(ref)
		if err != nil {
			return nil, ErrSeveralBuilds
		}
		if file.DebugOnly() {
			return nil, ErrSeveralBuilds // its segments do not say what was mapped
		}
		if mayHoldCode(file, m) {
			fitting = append(fitting, file)
		}
	}

	if len(fitting) != 1 || !isWholeSegment(fitting[0], m) {
		return nil, ErrSeveralBuilds
	}
	return fitting[0], nil
}

// mayHoldCode reports whether a map can be all or part of a file's code.
func mayHoldCode(file *objfile.File, m *session.Map) bool {
	return anyCodeRange(file, m, func(start, end uint64) bool {
		return start <= m.Offset && m.FileOffset(m.End) <= end
	})
}

// isWholeSegment reports whether a map is exactly one executable segment of a file.
func isWholeSegment(file *objfile.File, m *session.Map) bool {
	return anyCodeRange(file, m, func(start, end uint64) bool {
		return start == m.Offset && m.FileOffset(m.End) == end
	})
}

// anyCodeRange tries the range of file offsets that each executable segment is mapped with,
// under each page size that the map allows.
func anyCodeRange(file *objfile.File, m *session.Map, matches func(start, end uint64) bool) bool {
	for _, page := range []uint64{4 << 10, 16 << 10, 64 << 10} {
		if (m.Start|m.End|m.Offset)%page != 0 {
			break
		}
		for _, p := range file.ELF().Progs {
			start := p.Off / page * page
			end := (p.Off + p.Filesz + page - 1) / page * page
			if p.Type == elf.PT_LOAD && p.Flags&elf.PF_X != 0 && matches(start, end) {
				return true
			}
		}
	}
	return false
}
