package symbolize

import (
	"errors"
	"sort"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/fault"
	"github.com/goperfdata/go-perfdata/internal/private"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records/jitdump"
)

// A jitCode names the code of one jitdump.
type jitCode struct {
	z     *Symbolizer
	lines map[*jitdump.Load][]jitdump.Line // those that frames have needed
}

// A liveDump is a jitdump that was read during a stream, when its process may have had more to write.
type liveDump struct {
	announcement session.Map
	size         int // just before it was read
}

// openJITDump is called by the session for each dump that a process announces.
func (z *Symbolizer) openJITDump(announcement *session.Map) *jitdump.Dump {
	z.mu.Lock()
	defer z.mu.Unlock()

	if private.Of(z.session).Live() {
		size := z.finder.JITDumpSize(announcement)
		z.liveDumps = append(z.liveDumps, liveDump{announcement: *announcement, size: size})
	}

	dump, err := z.finder.OpenJITDump(announcement)
	obj := announcement.Object
	if err == nil || (dump == nil && z.stored.fileOf(obj) != nil) {
		return dump
	}

	p := Problem{Name: obj.Name, Reason: err.Error(), Help: z.helpFor(obj, err)}
	if dump != nil {
		p.Name = "part of " + p.Name
	}
	if errors.Is(err, header.ErrTruncated) {
		p.Help = "let the process end by itself, so that it writes all of its dump"
	}
	z.problems.add("", p)
	return dump
}

// reportGrownDumps notes each dump that has more code than was read. Reading it again would help
// little, since runtimes keep their newest code in a buffer of megabytes until they end.
func (z *Symbolizer) reportGrownDumps() {
	for _, dump := range z.liveDumps {
		if z.finder.JITDumpSize(&dump.announcement) <= dump.size {
			continue
		}
		z.problems.add("", Problem{
			Name:   "the later code of " + dump.announcement.Object.Name,
			Reason: "it grew after it was read, so a reused address may have its earlier name",
			Help:   "record to a file, and analyse that",
		})
	}
}

func newJITCode(z *Symbolizer) *jitCode {
	return &jitCode{z: z, lines: map[*jitdump.Load][]jitdump.Line{}}
}

func (c *jitCode) lookup(f session.Frame) []Location {
	dump, load := c.z.finder.JITCode(f)
	if load == nil || load.Name == "" {
		return nil
	}

	// Code can move, so the only address that stays with it is that in the dump.
	location := Location{
		Linkage: load.Name,
		Offset:  f.Map.FileOffset(f.Address) - load.CodeOffset,
		Start:   load.CodeOffset,
		Size:    uint64(len(load.Code)),
	}
	if !c.z.opts.Lines {
		return []Location{location}
	}

	lines := c.linesOf(f.Map.Object, dump, load)
	offset := f.Map.FileOffset(f.Address) - load.CodeOffset
	firstAbove := sort.Search(len(lines), func(i int) bool { return lines[i].Offset > offset })
	if firstAbove > 0 {
		location.File = lines[firstAbove-1].File
		location.Line = max(int(lines[firstAbove-1].Line), 0)
	}
	return []Location{location}
}

func (c *jitCode) linesOf(obj *session.Object, dump *jitdump.Dump, load *jitdump.Load) []jitdump.Line {
	if lines, ok := c.lines[load]; ok {
		return lines
	}

	var lines []jitdump.Line
	err := fault.Guard(func() (err error) {
		lines, err = dump.Lines(load)
		return err
	})
	if err != nil {
		c.z.reportLines(obj, err)
	}

	c.lines[load] = lines
	return lines
}
