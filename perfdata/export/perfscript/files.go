package perfscript

import (
	"github.com/goperfdata/go-perfdata/perfdata/internal/locate"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// mappedFiles finds the ELF files of maps, for the few fields whose addresses depend on them.
type mappedFiles struct {
	finder  *locate.Finder
	files   map[*session.Object]*objfile.File // nil for one that was not found
	sampled map[*session.Object]bool          // a sample's ip has been in it
}

func newMappedFiles(s *session.Session, cache *objfile.Cache) mappedFiles {
	return mappedFiles{
		finder:  locate.New(s, cache),
		files:   map[*session.Object]*objfile.File{},
		sampled: map[*session.Object]bool{},
	}
}

// file returns the ELF file of a map, or nil.
func (m *mappedFiles) file(in *session.Map) *objfile.File {
	file, searched := m.files[in.Object]
	if !searched && in.Object.Kind == session.ObjectFile {
		file, _ = m.finder.Mapped(in) // the symbolizer reports why not
		m.files[in.Object] = file
	}
	return file
}

// address returns the address that a frame with a map has in its ELF file, or else its offset there.
func (m *mappedFiles) address(frame session.Frame) uint64 {
	offset := frame.Map.FileOffset(frame.Address)
	if file := m.file(frame.Map); file != nil {
		if addr, ok := file.Address(offset); ok {
			return addr
		}
	}
	return offset
}

func (m *mappedFiles) noteSampled(ip session.Frame) {
	if ip.Map != nil {
		m.sampled[ip.Map.Object] = true
	}
}

// branchOffset returns what brstackoff prints for a frame. That is the offset in its
// file only until perf has read the file's symbols, which the first sample in it brings about.
func (m *mappedFiles) branchOffset(frame session.Frame) uint64 {
	if frame.Map == nil || (m.sampled[frame.Map.Object] && m.file(frame.Map) != nil) {
		return frame.Address
	}
	return frame.Map.FileOffset(frame.Address)
}
