package perfscript

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/internal/private"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

// A listedFile is a line of perf buildid-list.
type listedFile struct {
	machine int32 // hostMachine, or a number for a guest
	path    string
	buildID string // "" if the recording has none
}

// The values of listedFile.machine. The header gives each guest a pid, but maps only say that they are of a guest.
const (
	hostMachine  = -1
	guestMachine = 0
)

// WriteBuildIDs prints a line with the build id and the path of each program and library, as perf
// buildid-list does. It takes the list in the recording's header. If there is none, or if withHits
// is set (--with-hits), it reads s to its end and lists the files that have samples.
//
// s must not have been read from. As after [Write], check [session.Session.Err] too.
func WriteBuildIDs(w io.Writer, s *session.Session, withHits bool) error {
	layout, err := private.Of(s).Layout()
	if err != nil {
		return err
	}

	// The header of a killed recording announces a list that was never written.
	isAnnounced := layout.Header.Features.Has(uint8(features.IDBuildID))
	hasList := isAnnounced && s.Meta().Features.Has(features.IDBuildID)

	// Any file may have samples in a hardware trace, which is not decoded for this.
	hasTrace := layout.Header.Features.Has(uint8(features.IDAuxtrace))

	var files []listedFile
	if hasList && (hasTrace || !withHits) {
		files, err = filesOfHeader(s.Meta().Features)
		if err != nil {
			return err
		}
	} else {
		files = filesOfRecords(s, hasTrace)
	}

	slices.SortFunc(files, compareFiles)
	for _, file := range slices.Compact(files) {
		if _, err := fmt.Fprintf(w, "%-40s %s\n", file.buildID, file.path); err != nil {
			return err
		}
	}
	return nil
}

func compareFiles(a, b listedFile) int {
	return cmp.Or(
		cmp.Compare(a.machine, b.machine),
		strings.Compare(a.path, b.path),
		strings.Compare(a.buildID, b.buildID),
	)
}

// filesOfHeader returns the entries of the BUILD_ID feature. Of several for one path, perf keeps the last.
func filesOfHeader(set features.Set) ([]listedFile, error) {
	var list features.BuildID
	if err := set.Get(&list); err != nil {
		return nil, err
	}

	latest := make(map[listedFile]listedFile)
	for _, entry := range list.Entries {
		key := listedFile{machine: entry.PID, path: entry.Filename}
		file := key
		file.buildID = hex.EncodeToString(entry.BuildID)
		latest[key] = file
	}
	return slices.Collect(maps.Values(latest)), nil
}

// filesOfRecords reads s to its end, and returns the files that have a frame of a sample, or else all that are mapped.
func filesOfRecords(s *session.Session, allMapped bool) []listedFile {
	objects := make(map[*session.Object]bool)
	note := func(m *session.Map) {
		if m != nil {
			objects[m.Object] = true
		}
	}

	private.Of(s).FollowPerf(func(_ *records.Record, body records.Body) {
		if mapped, ok := replay.AsMap(body); ok && allMapped {
			thread, _ := s.Thread(mapped.TID)
			note(thread.Maps.Find(mapped.Misc.Mode(), mapped.Addr))
		}
	})

	var stack []session.Frame
	for s.Next() {
		note(s.Sample().IP().Map)
		stack = s.Sample().AppendStack(stack[:0])
		for _, frame := range stack {
			note(frame.Map)
		}
	}

	// A pipe may give a build id after the samples, so the ids are taken last.
	var files []listedFile
	for object := range objects {
		file := listedFile{machine: hostMachine, path: object.Name, buildID: object.BuildID}
		if object.Guest {
			file.machine = guestMachine
		}
		if object.Kind == session.ObjectModule && object.Path != "" {
			file.path = object.Path
		}
		files = append(files, file)
	}
	return files
}
