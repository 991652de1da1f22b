package perfscript

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/internal/private"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// headerRule frames the lines of --header.
const headerRule = "# ========\n"

// lastPerfFeature is the highest feature that perf 7.3 knows.
const lastPerfFeature = features.IDClnSize

// showHeader prints the lines of --header. The features of a pipe follow later, each at its record.
func (p *printer) showHeader() error {
	if !p.opts.Header {
		return nil
	}
	layout, err := private.Of(p.session).Layout()
	if err != nil {
		return err
	}
	file := &layout.Header

	version := 1
	if file.Version1 {
		version = 0
	}

	b := []byte(headerRule)
	b = fmt.Appendf(b, "# captured on    : %s\n", p.captureTime(layout).Local().Format(time.ANSIC))
	b = fmt.Appendf(b, "# header version : %d\n", version)
	b = fmt.Appendf(b, "# data offset    : %d\n", file.Data.Offset)
	b = fmt.Appendf(b, "# data size      : %d\n", file.Data.Size)
	b = fmt.Appendf(b, "# feat offset    : %d\n", file.Data.Offset+file.Data.Size)
	if !layout.Pipe() {
		b = appendStoredFeatures(b, p.session.Meta(), layout)
	}
	p.print(append(b, headerRule+"#\n"...))
	return nil
}

// captureTime returns when the file with the header was last written. For a stream that is the present.
func (p *printer) captureTime(layout *perfdata.Layout) time.Time {
	if layout.Dir != "" {
		if info, err := os.Stat(filepath.Join(layout.Dir, "data")); err == nil {
			return info.ModTime()
		}
	}
	if written := private.Of(p.session).ModTime(); !written.IsZero() {
		return written
	}
	return time.Now()
}

// appendStoredFeatures appends the features that have a section, and then the names of the others.
func appendStoredFeatures(b []byte, meta perfdata.Meta, layout *perfdata.Layout) []byte {
	missing := "# missing features: "
	for id := features.IDTracingData; id <= lastPerfFeature; id++ {
		if meta.Features.Has(id) && !layout.Inline.Has(uint8(id)) {
			b = appendFeature(b, meta, id)
		} else {
			missing += id.String() + " "
		}
	}
	return append(b, missing+"\n"...)
}

// showPipedFeature prints the lines of --header that a FEATURE record has.
func (p *printer) showPipedFeature(rec *records.Record, feature *records.Feature) {
	// An empty record ends the features. Its number is one above the last that its perf knew.
	if !p.opts.Header || len(feature.Data) == 0 || feature.FeatID > uint64(lastPerfFeature) {
		return
	}

	// A later record may have replaced the feature in the metadata.
	id := features.ID(feature.FeatID)
	meta := p.session.Meta()
	meta.Events = p.recording.withPerfNames(meta.Events)
	meta.Features.PutSection(features.Section{ID: id, Data: feature.Data, ByteOrder: meta.ByteOrder, Pos: rec.Pos})
	p.print(appendFeature(nil, meta, id))
}
