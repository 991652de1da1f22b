package features

import (
	"bytes"

	"github.com/goperfdata/go-perfdata/internal/wire"
	"github.com/goperfdata/go-perfdata/records"
)

// BuildID lists the build ids of the files that had samples (HEADER_BUILD_ID).
type BuildID struct {
	// NoPID selects the oldest form, whose entries have no PID.
	NoPID   bool
	Entries []BuildIDEntry
}

// A BuildIDEntry has the fields of a [records.BuildID].
type BuildIDEntry struct {
	Misc     records.Misc
	PID      int32
	BuildID  []byte
	Filename string
}

// ID returns [IDBuildID].
func (*BuildID) ID() ID { return IDBuildID }

func (f *BuildID) layout(c *codec) {
	c.Variant("no_pid", &f.NoPID, isBuildIDWithoutPID(c.Left()))
	wire.Repeated(&c.Codec, "entries", &f.Entries, func(e *BuildIDEntry) {
		e.layout(c, !f.NoPID)
	})
}

// isBuildIDWithoutPID reports whether a section has the oldest form. Nothing in a file states that,
// but the first entry is the kernel's, and without a PID its name starts four bytes early.
func isBuildIDWithoutPID(section []byte) bool {
	const nameOffsetWithoutPID = 32
	if len(section) < nameOffsetWithoutPID {
		return false
	}
	return bytes.HasPrefix(section[nameOffsetWithoutPID:], []byte("[kernel.kallsyms]"))
}

// layout runs one entry, which is framed like a record: type, misc and size come first.
func (e *BuildIDEntry) layout(c *codec, hasPID bool) {
	const (
		defaultIDSize = 20 // an id of any other size needs a flag in misc
		nameAlign     = 64
	)

	misc := e.Misc
	if c.Encoding() && len(e.BuildID) != defaultIDSize {
		misc |= records.MiscBuildIDSize
	}
	c.Echo("type", 4, 0)
	c.U16("misc", (*uint16)(&misc))
	if c.Fills() {
		e.Misc = misc
		e.PID = -1 // the host, unless the entry has a PID
	}

	frame := c.Frame("size", 2, records.HeaderSize)
	if hasPID {
		c.I32("pid", &e.PID)
	}
	c.SizedBuildID(&e.BuildID, misc&records.MiscBuildIDSize != 0)
	wire.CString(&c.Codec, "filename", &e.Filename, nameAlign, 0)
	c.EndFrame(frame)
}
