package edit_test

import (
	"path/filepath"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

func TestScrubKeepsARenameInMidStream(t *testing.T) {
	meta := clockEvent(header.SampleCallchain, 0)
	meta.Events[0].IDs = []uint64{5}
	path := fixture(t, meta, sampleAt(7, 1, codeBase), &records.FinishedRound{},
		&records.EventUpdate{Kind: records.UpdateName, ID: 5, Name: []byte("renamed")}, sampleAt(7, 2, codeBase))

	for _, mode := range []edit.Mode{edit.FileMode, edit.PipeMode} {
		out := through(t, path, &edit.Options{Mode: mode}, edit.Scrub{})
		equal(t, []string{"renamed"}, []string{samples(t, out)[1].Event})
	}
}

func TestScrubKeepsFilesOfOnePathApart(t *testing.T) {
	var bodies []records.Body
	for i, inode := range []uint64{5001, 5002, 5001} {
		pid := int32(i + 1)
		m := mapAt(pid, 0, codeBase, "/opt/app")
		m.Maj = 8
		m.Ino = inode
		bodies = append(bodies, m, sampleAt(pid, uint64(pid), codeBase))
	}
	out, _ := copied(t, open(t, fixture(t, clockEvent(header.SampleCallchain, 0), bodies...)), nil, edit.Scrub{})

	s := session.New(out, nil)
	defer s.Close()
	var inodes []uint64
	for s.Next() {
		inodes = append(inodes, s.Sample().IP().Map.Object.Inode)
	}
	equal(t, []uint64{1, 2, 1}, inodes)
}

func TestMergeKeepsARecordThatCameLateInItsPlace(t *testing.T) {
	// After two ends of a round the first sample has been read, so the older map does not reach it.
	path := fixture(t, clockEvent(header.SampleCallchain, 0),
		mapAt(7, 1, codeBase, "/first"), sampleAt(7, 20, codeBase),
		&records.FinishedRound{}, &records.FinishedRound{},
		mapAt(7, 10, codeBase, "/second"), sampleAt(7, 30, codeBase))

	out := filepath.Join(t.TempDir(), "merged.data")
	if _, err := edit.Merge([]*perfdata.File{open(t, path)}, edit.Output{Path: out}, nil); err != nil {
		t.Fatal(err)
	}
	for _, recording := range []string{path, out} {
		all := samples(t, recording)
		equal(t, []string{"/first+0x0", "/second+0x0"}, []string{all[0].Stack[0], all[1].Stack[0]})
	}
}
