package edit

import (
	"encoding/hex"
	"fmt"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/records"
)

// scrubKeepingSymbols is a [Scrub] of a recording whose symbols [storeSymbols] has stored.
type scrubKeepingSymbols struct{ scrub Scrub }

func asScrub(step Step) (Scrub, bool) {
	switch s := step.(type) {
	case Scrub:
		return s, true
	case *Scrub:
		return *s, true
	}
	return Scrub{}, false
}

func (o scrubKeepingSymbols) plan(j *job) ([]stage, error) {
	files, err := j.meta.Features.EmbeddedFiles()
	if err != nil {
		return nil, err
	}
	j.meta.Features.Delete(features.IDSimpleperfFile2)

	s, err := newScrubber(j, o.scrub)
	if err != nil {
		return nil, err
	}

	for i := range files {
		s.scrubStoredFile(&files[i])
	}
	return []stage{s}, j.meta.Features.PutEmbeddedFiles(files)
}

// scrubStoredFile changes stored symbols as the records of their file change. Only the kernel's
// have addresses that move: those of a module are offsets, and the user's addresses stay.
func (s *scrubber) scrubStoredFile(file *features.EmbeddedFile) {
	if file.Kind == features.FileKernel {
		file.Symbols = s.shiftedSymbols(file.Symbols)
		return
	}

	inode := s.inode(file.Path, fileInode{
		major: file.Major, minor: file.Minor, number: file.Inode, generation: file.Generation,
	})
	file.Major = inode.major
	file.Minor = inode.minor
	file.Inode = inode.number
	file.Generation = inode.generation

	id, _ := hex.DecodeString(file.BuildID) // a session wrote it
	file.BuildID = hex.EncodeToString(s.buildID(id))

	// A path that is in no record is one that a session makes of a pid or of "[vdso]".
	switch {
	case file.Kind == kindOfKsymbol:
		file.Path = string(s.symbolName([]byte(file.Path)))
	case s.files.byName[file.Path] != nil:
		file.Path = string(s.fileName([]byte(file.Path)))
	}
}

// shiftedSymbols moves the kernel's symbols with its frames.
func (s *scrubber) shiftedSymbols(symbols []features.EmbeddedSymbol) []features.EmbeddedSymbol {
	if !s.removes[ClassKernelAddress] {
		return symbols
	}

	kernel := s.kernels.host
	var moved []features.EmbeddedSymbol
	for _, symbol := range symbols {
		start := kernel.shift(symbol.Vaddr)

		// The map of the image may reach over other code, which loses its map when it moves.
		if symbol.Vaddr < kernel.image || symbol.Vaddr >= kernel.imageEnd {
			s.tally("kernel functions outside its image, whose names cannot move with it")
			continue
		}

		// A function without a size reaches to the next, which may be a module's. Its length would give that away.
		room := kernel.imageEnd - symbol.Vaddr
		if uint64(symbol.Len) >= room {
			symbol.Len = uint32(kernel.to.image + imageRoom - start)
		}
		symbol.Vaddr = start
		moved = append(moved, symbol)
	}
	return moved
}

// inodeStandIns keep apart the files of one path, which may have nothing else to tell them by.
type inodeStandIns struct {
	first  map[string]fileInode // by path
	shared map[string]bool      // the paths whose maps have more than one
}

func newInodeStandIns() inodeStandIns {
	return inodeStandIns{first: map[string]fileInode{}, shared: map[string]bool{}}
}

func inodeOf(m *records.Mmap2) fileInode {
	return fileInode{major: m.Maj, minor: m.Min, number: m.Ino, generation: m.InoGeneration}
}

func (n *inodeStandIns) survey(m *records.Mmap2) {
	first, seen := n.first[string(m.Filename)]
	if !seen {
		n.first[string(m.Filename)] = inodeOf(m)
	} else if first != inodeOf(m) {
		n.shared[string(m.Filename)] = true
	}
}

// inode scrubs a device and an inode, which are another way to spell a path.
func (s *scrubber) inode(path string, recorded fileInode) fileInode {
	if !s.removes[ClassPaths] {
		return recorded
	}
	if !s.inodes.shared[path] || recorded.number == 0 {
		return fileInode{}
	}

	original := fmt.Sprint(recorded.major, recorded.minor, recorded.number)
	standIn := fileInode{number: uint64(s.standIns.number("inode", original))}
	if recorded.generation != 0 {
		standIn.generation = uint64(s.standIns.number("generation", fmt.Sprint(recorded.generation)))
	}
	return standIn
}
