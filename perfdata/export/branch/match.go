package branch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// A matcher finds the binary among the files that branches are in.
//
// A file with the binary's build id is the binary, whatever its name. A file
// without a build id may be, if it has the binary's base name. Whether it is
// shows only at the end, since a better match may follow. So each such path has
// a tally of its own until then.
type matcher struct {
	binary *binary
	files  map[*session.Object]*mappedFile
	byID   *tally            // nil until a file has the build id
	byPath map[string]*tally // of the files that have only the name
}

// A mappedFile is an object that branches are in.
type mappedFile struct {
	tally     *tally // nil if the file is not the binary
	addresses int64  // how many ends of branches are in it
}

// file returns the entry of an object, and adds it if it is new.
func (m *matcher) file(object *session.Object) *mappedFile {
	file := m.files[object]
	if file == nil {
		file = &mappedFile{tally: m.tallyFor(object)}
		m.files[object] = file
	}
	return file
}

func (m *matcher) tallyFor(object *session.Object) *tally {
	if object.Kind != session.ObjectFile {
		return nil
	}

	if m.binary.HasBuildID(object.BuildID) {
		if m.byID == nil {
			m.byID = newTally()
		}
		return m.byID
	}
	if object.BuildID != "" || !m.binary.hasNameOf(object) {
		return nil
	}

	path := recordedPath(object)
	if m.byPath[path] == nil {
		m.byPath[path] = newTally()
	}
	return m.byPath[path]
}

// choose returns the tally of the binary, once all samples are counted.
func (m *matcher) choose() (*tally, error) {
	if m.byID != nil {
		return m.byID, nil
	}

	paths := slices.Sorted(maps.Keys(m.byPath))
	for _, own := range m.binary.paths {
		if m.byPath[own] != nil {
			paths = []string{own}
		}
	}
	if len(paths) == 0 {
		return nil, m.notFound()
	}
	if len(paths) > 1 {
		return nil, fmt.Errorf("%s could be any of %s, which have no build id in the recording; "+
			"record with perf record --buildid-mmap", m.binary.Name(), shortList(paths))
	}

	// A stream may give a file's build id after its samples.
	chosen := m.byPath[paths[0]]
	for _, object := range m.busiestFirst() {
		if m.files[object].tally != chosen {
			continue
		}
		if object.BuildID != "" && !m.binary.HasBuildID(object.BuildID) {
			return nil, m.otherBuild(object)
		}
		if object.SharedPath {
			return nil, fmt.Errorf("the recording has several builds of %s, and does not say which is %s; "+
				"record with perf record --buildid-mmap", object.Name, m.binary.Name())
		}
	}
	return chosen, nil
}

// notFound explains why no file is the binary.
func (m *matcher) notFound() error {
	objects := m.busiestFirst()
	for _, object := range objects {
		if !m.binary.HasBuildID(object.BuildID) {
			continue
		}
		if object.Kind != session.ObjectFile {
			return fmt.Errorf("%s is %s, and branch profiles are only of programs and shared libraries",
				m.binary.Name(), object.Name)
		}
		return fmt.Errorf("the recording gives the build id of %s only after its samples; name the binary as that file",
			object.Name)
	}

	var names []string
	listed := map[string]bool{}
	for _, object := range objects {
		if object.Kind == session.ObjectFile && m.binary.hasNameOf(object) {
			return m.otherBuild(object)
		}
		if !listed[object.Name] {
			listed[object.Name] = true
			names = append(names, object.Name)
		}
	}

	if len(names) == 0 {
		return fmt.Errorf("the recording does not contain %s: no record maps a file at any of its branches", m.binary.Name())
	}
	return fmt.Errorf("the recording does not contain %s: its branches are in %s; give a program that ran, or record this one",
		m.binary.Name(), shortList(names))
}

func (m *matcher) otherBuild(object *session.Object) error {
	return fmt.Errorf("the recording does not contain %s: its build id (%s) differs from that of the recorded %s (%s); "+
		"give the build that ran, or record this one",
		m.binary.Name(), cmp.Or(m.binary.BuildID(), "none"), object.Name, object.BuildID)
}

// busiestFirst returns the objects, those with the most branches first.
func (m *matcher) busiestFirst() []*session.Object {
	return slices.SortedFunc(maps.Keys(m.files), func(a, b *session.Object) int {
		return cmp.Or(
			cmp.Compare(m.files[b].addresses, m.files[a].addresses),
			cmp.Compare(a.Name, b.Name),
			cmp.Compare(a.BuildID, b.BuildID),
		)
	})
}

// shortList joins the first few names, for an error.
func shortList(names []string) string {
	const maxNames = 8
	if len(names) <= maxNames {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNames], ", "), len(names)-maxNames)
}
