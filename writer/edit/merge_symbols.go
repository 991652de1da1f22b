package edit

import (
	"encoding/hex"
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
)

// uniteSymbols stores the names that each input's own stored symbols give to its frames.
//
// It goes by the frames, also those of an input without stored symbols, because only
// they show where a file of one input would get a name from another file with its path.
func (m *merger) uniteSymbols() error {
	if !slices.ContainsFunc(m.inputs, (*mergeInput).hasStoredSymbols) {
		return nil
	}

	listed := map[string]string{}
	for _, entry := range m.meta.Features.BuildIDs() {
		if listedFileOf(&entry).system == replay.Host && replay.IsBuildID(entry.BuildID) {
			listed[entry.Filename] = hex.EncodeToString(entry.BuildID)
		}
	}

	tables := newSymbolTables()
	for _, in := range m.inputs {
		if _, err := in.meta.Features.EmbeddedFiles(); err != nil {
			return err
		}

		survey := surveyNames(in.file, symbolize.Options{Hermetic: true})
		if survey.err != nil {
			return survey.err
		}
		for _, object := range survey.objects {
			id := in.identityInOutput(identityOf(object), listed)
			tables.add(id, object.BuildID != "", survey.points[object])
		}
	}
	_, err := m.putSymbols(tables)
	return err
}

func (in *mergeInput) hasStoredSymbols() bool {
	return in.meta.Features.Has(features.IDSimpleperfFile) || in.meta.Features.Has(features.IDSimpleperfFile2)
}

// identityInOutput returns what a file of the input goes by after the merge. listed has the output's build ids.
func (in *mergeInput) identityInOutput(id fileIdentity, listed map[string]string) fileIdentity {
	if id.kind != features.FileELF && id.kind != features.FileModule {
		return id
	}

	if _, inMaps := in.ownBuildIDs[listedFile{system: replay.Host, name: id.path}]; inMaps {
		id.inode = fileInode{} // the build id takes its place
	}

	// One input may have padded a short id with zeros.
	own, _ := hex.DecodeString(id.buildID)
	united, _ := hex.DecodeString(listed[id.path])
	if id.buildID == "" || slices.Equal(unpadBuildID(own), unpadBuildID(united)) {
		id.buildID = listed[id.path]
	}
	return id
}
