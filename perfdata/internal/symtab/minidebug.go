package symtab

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/ulikunitz/xz"

	"github.com/goperfdata/go-perfdata/perfdata/objfile"
)

// Fedora, RHEL and Android strip .symtab, and keep the functions that
// .dynsym lacks in a small ELF file, packed with xz into this section.
const miniDebugSection = ".gnu_debugdata"

// maxMiniDebugSize limits the unpacked file. That of a web browser has some tens of MiB.
const maxMiniDebugSize = 256 << 20

// readMiniDebugInfo returns nil if the file has none.
func readMiniDebugInfo(f *objfile.File) (*Table, error) {
	packed, err := f.Section(miniDebugSection)
	if err != nil || len(packed) == 0 {
		return nil, err
	}
	data, err := unpackXZ(packed)
	if err != nil {
		return nil, err
	}

	mini, err := objfile.NewFile(miniDebugSection, data)
	if err != nil {
		return nil, err
	}
	if mini.ELF() == nil {
		return nil, errors.New("it holds no ELF file")
	}
	return readTables(mini), nil
}

func unpackXZ(packed []byte) ([]byte, error) {
	r, err := xz.ReaderConfig{SingleStream: true}.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(r, maxMiniDebugSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxMiniDebugSize {
		return nil, fmt.Errorf("it unpacks to more than %d MiB", maxMiniDebugSize>>20)
	}
	return data, nil
}
