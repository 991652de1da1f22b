package symbolize

import (
	"errors"
	"fmt"
	"sort"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/fault"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records/jitdump"
)

// A jitCode names the code of one jitdump.
type jitCode struct {
	z    *Symbolizer
	name string
	file *objfile.File
	dump *jitdump.Dump

	lines       map[*jitdump.Load][]jitdump.Line // those that frames have needed
	linesBroken bool                             // a problem says so
}

type parsedDump struct {
	dump *jitdump.Dump
	err  error
}

func parseDump(f *objfile.File) parsedDump {
	var p parsedDump
	p.err = fault.Guard(func() (err error) {
		p.dump, err = jitdump.Parse(f.Bytes())
		return err
	})
	return p
}

// openJITDump is called by the session for each dump that a process announces.
func (z *Symbolizer) openJITDump(announcement *session.Map) *jitdump.Dump {
	obj := announcement.Object
	ref := z.finder.Ref(announcement)
	ref.Kind = objfile.Jitdump
	file, err := z.finder.Open(ref)
	if err != nil {
		if z.stored.fileOf(obj) == nil {
			z.addProblem(Problem{Name: obj.Name, Reason: err.Error()})
		}
		return nil
	}

	parsed := objfile.Parsed(file, parseDump)
	if parsed.err != nil {
		z.addProblem(dumpProblem(obj.Name, parsed.dump, parsed.err))
	}
	if parsed.dump != nil {
		z.sources[obj] = &jitCode{z: z, name: obj.Name, file: file, dump: parsed.dump, lines: map[*jitdump.Load][]jitdump.Line{}}
	}
	return parsed.dump
}

// dumpProblem describes a dump of which only a part could be read, or nothing if dump is nil.
func dumpProblem(name string, dump *jitdump.Dump, err error) Problem {
	p := Problem{Name: name, Reason: err.Error()}
	if dump != nil {
		p.Name = "part of " + name
	}
	if errors.Is(err, header.ErrTruncated) {
		p.Reason += "; the process is still running, or ended without flushing it"
	}
	return p
}

func (c *jitCode) lookup(f session.Frame) []Location {
	instruction := f.Map.FileOffset(f.Instruction())
	load := c.dump.LoadAt(instruction)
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

	if c.z.opts.Lines {
		lines := c.linesOf(load)
		offset := instruction - load.CodeOffset
		firstAbove := sort.Search(len(lines), func(i int) bool { return lines[i].Offset > offset })
		if firstAbove > 0 {
			location.File = lines[firstAbove-1].File
			location.Line = max(int(lines[firstAbove-1].Line), 0)
		}
	}
	return []Location{location}
}

func (c *jitCode) linesOf(load *jitdump.Load) []jitdump.Line {
	if lines, ok := c.lines[load]; ok {
		return lines
	}

	var lines []jitdump.Line
	err := fault.Guard(func() (err error) {
		lines, err = c.dump.Lines(load)
		return err
	})
	if err != nil && !c.linesBroken {
		c.linesBroken = true
		c.z.addProblem(Problem{Name: fmt.Sprintf("some lines of %s", c.name), Reason: err.Error()})
	}

	c.lines[load] = lines
	return lines
}
