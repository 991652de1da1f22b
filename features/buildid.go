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
	// Nothing states the old form. In it, the kernel's name starts four bytes early.
	const oldNameOffset = 32
	left := c.Left()
	c.Variant("no_pid", &f.NoPID, len(left) > oldNameOffset && bytes.HasPrefix(left[oldNameOffset:], []byte("[kernel.kallsyms]")))
	wire.Repeated(&c.Codec, "entries", &f.Entries, func(e *BuildIDEntry) {
		misc := e.Misc
		if c.Encoding() && len(e.BuildID) != 20 {
			misc |= records.MiscBuildIDSize
		}
		c.Echo("type", 4, 0)
		c.U16("misc", (*uint16)(&misc))
		if c.Fills() {
			e.Misc, e.PID = misc, -1
		}
		frame := c.Frame("size", 2, records.HeaderSize)
		if !f.NoPID {
			c.I32("pid", &e.PID)
		}
		c.SizedBuildID(&e.BuildID, misc&records.MiscBuildIDSize != 0)
		wire.CString(&c.Codec, "filename", &e.Filename, 64, 0)
		c.EndFrame(frame)
	})
}
