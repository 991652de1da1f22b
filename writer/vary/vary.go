package vary

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/goperfdata/go-perfdata/internal/atomicfile"
	"github.com/goperfdata/go-perfdata/perfdata"
)

// Options are those of [Write]. nil is the same as the zero value.
type Options struct {
	// Perm is the mode of the files, less the umask. 0 means 0600, as for perf.
	Perm fs.FileMode
}

const defaultPerm fs.FileMode = 0o600

// folderPerm returns the mode of a folder that those can enter who can read files with the mode perm.
func folderPerm(perm fs.FileMode) fs.FileMode {
	const readBits, readToSearch, ownerBits = 0o444, 2, 0o700
	return perm | (perm&readBits)>>readToSearch | ownerBits
}

// A Result says what [Write] wrote, and what a parser must find in each file.
type Result struct {
	// Samples is the number of SAMPLE records.
	Samples uint64
	// Checksum is the wrapping sum of every sample's ip, tid (as 32 bits without a sign), time and
	// callchain entries as they are stored, markers included. An absent field counts as 0.
	Checksum uint64

	Files   []File
	Skipped []Skipped
}

// A File is the recording in one shape.
type File struct {
	Name  string // in the folder; a directory recording is a folder itself
	Shape string // in words
	// Perf lists those of the versions 6.1, 6.12 and 7.3 that read the file.
	Perf []string
	// Note says why the others refuse it, and what perf gets wrong in it.
	Note string

	digest string
}

// Skipped is a shape that the input cannot take.
type Skipped struct {
	Name   string // that the file would have
	Reason string
}

// Write writes f in every shape that it can take into dir, with manifest.tsv. It makes dir if need be.
//
// It replaces what an earlier call wrote there, if that is unchanged and is not f. If anything else
// has a name that it needs, it fails before it writes. It also fails if f is damaged.
func Write(f *perfdata.File, dir string, opts *Options) (*Result, error) {
	perm := defaultPerm
	if opts != nil && opts.Perm != 0 {
		perm = opts.Perm
	}

	in, err := survey(f)
	if err != nil {
		return nil, err
	}
	if _, err := replaceable(dir, f.Options().Name); err != nil {
		return nil, err
	}

	// The files get their places only when all are whole.
	if err := os.MkdirAll(dir, folderPerm(perm)); err != nil {
		return nil, err
	}
	scratch, err := atomicfile.NewScratchDir(dir, ".perfdata-")
	if err != nil {
		return nil, err
	}
	defer atomicfile.RemoveScratchDir(scratch)

	result, err := in.writeShapes(scratch, perm)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(scratch, manifestName), result.manifest(), perm); err != nil {
		return nil, err
	}
	if err := install(result, scratch, dir, f.Options().Name); err != nil {
		return nil, err
	}
	return result, nil
}

// writeShapes writes each shape into dir, or notes why it cannot.
func (in *input) writeShapes(dir string, perm fs.FileMode) (*Result, error) {
	result := &Result{Samples: in.sum.samples, Checksum: in.sum.checksum}
	for _, s := range shapes() {
		file, err := in.writeAndExamine(&s, filepath.Join(dir, s.name), perm)
		if err == nil {
			result.Files = append(result.Files, file)
			continue
		}

		_, systemFailed := errors.AsType[*fs.PathError](err)
		cancelled := in.file.Options().Context.Err() != nil
		if systemFailed || cancelled {
			return nil, err
		}
		result.Skipped = append(result.Skipped, Skipped{Name: s.name, Reason: err.Error()})
	}

	if len(result.Files) == 0 {
		return nil, fmt.Errorf("%s can take no shape: %s", in.file.Options().Name, result.Skipped[0].Reason)
	}
	return result, nil
}

func (in *input) writeAndExamine(s *shape, path string, perm fs.FileMode) (File, error) {
	if err := in.write(s, path, perm); err != nil {
		return File{}, err
	}
	return in.examine(s, path)
}
