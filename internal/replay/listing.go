package replay

import (
	"encoding/hex"
	"strings"
)

// A listing matches the build ids that a recording lists for one path with the files that had the path.
//
// The list, in the header or in BUILD_ID records, names a file by its path alone. As long as it has one id
// for the path, that is the id of every file there. A second id finds its file only in a stream, where
// each comes before the first sample of its file. Where the order does not settle it, no file gets either.
type listing struct {
	buildID   string
	ambiguous bool
	files     []listedFile // those that have buildID or wait for one, oldest first
	contested bool         // several files were waiting when buildID came
}

type listedFile struct {
	key    string // in objectTable.byKey
	object *Object
}

func (t *objectTable) listingOf(path string) *listing {
	if t.listings[path] == nil {
		t.listings[path] = new(listing)
	}
	return t.listings[path]
}

// add takes in a file whose map record has no build id.
func (l *listing) add(key string, obj *Object) {
	obj.BuildID = l.buildID
	obj.SharedPath = l.ambiguous
	l.files = append(l.files, listedFile{key: key, object: obj})
}

// setBuildID takes an id from the header or from a BUILD_ID record.
func (t *objectTable) setBuildID(path string, id []byte) {
	if !IsBuildID(id) {
		return
	}
	hexID := hex.EncodeToString(id)
	l := t.listingOf(path)

	// An old perf pads a short id with zeros.
	repeated := strings.TrimRight(l.buildID, "0") == strings.TrimRight(hexID, "0")
	switch {
	case l.ambiguous || repeated:
		return
	case l.buildID == "":
		l.contested = len(l.files) > 1
	case len(l.files) == 1:
		// The file was replaced during the recording, so its next map gets a new Object.
		delete(t.byKey, l.files[0].key)
		l.files = nil
	case len(l.files) == 2 && !l.contested:
		// The first file had its id before the second was mapped.
		l.files = l.files[1:]
	default:
		l.ambiguous = true
		hexID = ""
	}

	l.buildID = hexID
	for _, file := range l.files {
		file.object.BuildID = hexID
		file.object.SharedPath = l.ambiguous
	}
}
