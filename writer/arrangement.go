package writer

import (
	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
)

// An arrangement decides what surrounds the records. A [freshArrangement]
// derives all of it from the Meta. An [inputArrangement] follows [Options.Like],
// and changes as little as it can.
type arrangement interface {
	// completeMeta adds to the Meta what readers need and the caller may have left out.
	completeMeta() error
	// keepsBitmap reports whether a file's feature bitmap is stored as the input's was.
	keepsBitmap() bool

	// pipeHeader returns the header of a pipe.
	pipeHeader() header.File
	// sendMeta writes the records that a pipe starts with, unless the caller will.
	sendMeta() error

	// planFile gives f its header, its events and the order of its parts.
	planFile(f *fileContainer)
	// tableFeatures returns the features that get a section in a file.
	tableFeatures() []features.Section
	// updateMeta brings the events and features of f up to date after its last record.
	updateMeta(f *fileContainer) error

	// takeMetadata applies a record that carries metadata, and reports whether it is also to be written.
	takeMetadata(rec *records.Record) (keep bool, err error)
	// beforeCopiedCompression is called before each compressed record that the caller passes on.
	beforeCopiedCompression() error
}
