package replay

import "github.com/goperfdata/go-perfdata/records"

// IsMetadata reports whether records of a type describe the recording itself:
// its events, their ids and its features. A pipe has such records in place of a
// file's header, and a reader folds them into the recording's metadata.
func IsMetadata(t records.Type) bool {
	switch t {
	case records.TypeAttr,
		records.TypeEventType,
		records.TypeEventUpdate,
		records.TypeFeature,
		records.TypeBuildID,
		records.TypeTracingData,
		records.TypeSimpleperfTracingData,
		records.TypeSimpleperfEventID:
		return true
	}
	return false
}
