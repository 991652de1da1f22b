package perfdata

import (
	"time"

	"github.com/goperfdata/go-perfdata/internal/private"
)

// A File and each of its readers have the same private side.
type privatePart = private.Part[privateSide]

// privateSide has what our own packages need of a recording, and users do not. They reach it with [private.Of].
type privateSide struct{ file *File }

// Live reports whether the recording is a stream, so that [Reader.Next] may have to wait for it.
func (p privateSide) Live() bool { return p.file.isLive() }

// ModTime returns when the recording's file was last written, by which time the recording had ended.
// It is zero unless [Open] found a regular file: a stream has no such time, and that of a directory is its start.
func (p privateSide) ModTime() time.Time { return p.file.modTime }

// DropPages takes the recording's mapping out of resident memory. A reader keeps only its last
// pages, but those of many recordings add up. Pages come back when touched, so records stay valid.
func (p privateSide) DropPages() {
	for _, source := range p.file.sources {
		source.DropPages()
	}
}
