package perfscript

import (
	"path"
	"strconv"

	"github.com/goperfdata/go-perfdata/internal/fibhash"
	"github.com/goperfdata/go-perfdata/internal/replay"
	line "github.com/goperfdata/go-perfdata/perfdata/internal/scriptline"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/records"
)

// frameAt returns the frame of an address. perf has no maps for a hypervisor, or for an unknown mode.
func frameAt(maps *session.Maps, mode records.Misc, addr uint64) session.Frame {
	frame := session.Frame{Address: addr, Mode: mode}
	if mode != 0 && mode != records.ModeHypervisor {
		frame.Map = maps.Find(mode, addr)
	}
	return frame
}

// frameNear is frameAt for an address that need not have the sample's mode, such as that of a branch.
func (f *formatter) frameNear(s *session.Sample, addr uint64) session.Frame {
	frame := frameAt(&s.Maps, s.Record.Misc.Mode(), addr)
	if frame.Map != nil {
		return frame
	}

	// Try the other half of the same machine's address space.
	var user, kernel records.Misc
	switch frame.Mode {
	case records.ModeUser, records.ModeKernel:
		user, kernel = records.ModeUser, records.ModeKernel
	case records.ModeGuestUser, records.ModeGuestKernel:
		user, kernel = records.ModeGuestUser, records.ModeGuestKernel
	default:
		return frame
	}

	if frame.Mode == kernel {
		return frameAt(&s.Maps, user, addr)
	}

	frame = frameAt(&s.Maps, kernel, addr)
	if frame.Map != nil && frame.Map.Start == 0 {
		frame.Map = nil // the kernel's addresses were hidden, so its map covers everything
	}
	return frame
}

const frameCacheBits = 14

// A frameKey has all that the text of a frame depends on. No frame is printed without fields, so the zero key is none.
type frameKey struct {
	address uint64
	in      *session.Map
	fields  line.Fields
	stacked bool
}

// A frameCache has the text of the frames that were seen last. A frame can only
// be in the slot that its address hashes to, and replaces what was there.
type frameCache [1 << frameCacheBits]struct {
	key  frameKey
	text []byte
}

// frameText returns the lines of a frame in a callchain, or its part of a sample's
// own line. The next call may overwrite the result.
func (f *formatter) frameText(l *eventLayout, frame session.Frame, stacked bool) []byte {
	key := frameKey{address: frame.Address, in: frame.Map, fields: l.Fields, stacked: stacked}
	entry := &f.frames[fibhash.Slot(frame.Address, frameCacheBits)]
	if entry.key == key {
		return entry.text
	}

	entry.key = key
	if stacked {
		entry.text = f.appendStackFrame(entry.text[:0], l, frame)
	} else {
		entry.text = f.appendSampledFrame(entry.text[:0], l, frame)
	}
	return entry.text
}

// locate looks a frame up, unless no field would show the result.
func (f *formatter) locate(l *eventLayout, frame session.Frame) []symbolize.Location {
	if l.Fields.Has(line.Sym | line.DSOff | line.SrcLine | line.BrStackSym) {
		return f.lookup(frame)
	}
	return nil
}

// outermost returns the function of the symbol table among the results of a lookup, or one without a name.
func outermost(found []symbolize.Location) symbolize.Location {
	if len(found) == 0 {
		return symbolize.Location{}
	}
	return found[len(found)-1]
}

// innermost returns the most deeply inlined call among the results of a lookup, which has the line of the address.
func innermost(found []symbolize.Location) symbolize.Location {
	if len(found) == 0 {
		return symbolize.Location{}
	}
	return found[0]
}

// appendSampledFrame appends text such as "           401136 main+0x16 (/bin/app)".
func (f *formatter) appendSampledFrame(b []byte, l *eventLayout, frame session.Frame) []byte {
	found := f.locate(l, frame)

	b = append(b, ' ')
	b = line.AppendAddress(b, frame.Address)
	b = appendSymbolAndDSO(b, l, frame, outermost(found))
	if l.Fields.Has(line.SrcLine) {
		b = f.appendSourceLine(b, frame, innermost(found))
	}
	return b
}

// appendStackFrame appends a line for each call that is inlined at a frame, and one for the function around them.
func (f *formatter) appendStackFrame(b []byte, l *eventLayout, frame session.Frame) []byte {
	if f.opts.NoInline {
		found := f.locate(l, frame)
		return f.appendStackLine(b, l, frame, outermost(found), innermost(found))
	}

	// Inlined calls get their lines even if no field names them.
	found := f.lookup(frame)
	function := outermost(found)
	if len(found) == 0 {
		return f.appendStackLine(b, l, frame, function, function)
	}

	for _, call := range found {
		// perf takes a function that is inlined into itself for the outer one.
		if call.Function == function.Function {
			b = f.appendStackLine(b, l, frame, function, call)
			continue
		}

		b = append(b, '\t')
		b = line.AppendAddress(b, frame.Address)
		if l.Fields.Has(line.Sym) {
			b = append(b, ' ')
			b = l.AppendSymbol(b, call.Function, function.Offset)
		}
		if l.Fields.Has(line.SrcLine) {
			b = f.appendSourceLine(b, frame, call)
		}
		b = append(b, " (inlined)\n"...)
	}
	return b
}

// appendStackLine appends a frame that is no inlined call. function gives its name, and source its line.
func (f *formatter) appendStackLine(
	b []byte, l *eventLayout, frame session.Frame, function, source symbolize.Location,
) []byte {
	b = append(b, '\t')
	b = line.AppendAddress(b, frame.Address)
	b = appendSymbolAndDSO(b, l, frame, function)
	if l.Fields.Has(line.SrcLine) {
		b = f.appendSourceLine(b, frame, source)
	}
	return append(b, '\n')
}

func appendSymbolAndDSO(b []byte, l *eventLayout, frame session.Frame, function symbolize.Location) []byte {
	if l.Fields.Has(line.Sym) {
		b = append(b, ' ')
		b = l.AppendSymbol(b, function.Function, function.Offset)
	}
	return appendDSO(b, l, frame, function)
}

// appendDSO appends the file of a frame, if that is a field, and with dsoff the offset in it.
func appendDSO(b []byte, l *eventLayout, frame session.Frame, function symbolize.Location) []byte {
	if !l.Fields.Has(line.DSO) {
		return b
	}
	if !l.Fields.Has(line.DSOff) || frame.Map == nil || namedByList(frame.Map.Object, function) {
		return l.AppendDSO(b, frame.ObjectName())
	}

	object := frame.Map.Object
	name := object.Name
	if object.Kind == session.ObjectModule {
		name = object.Path
	}
	b = append(b, " ("...)
	b = append(b, name...)
	b = append(b, '+')
	b = line.AppendHex(b, frame.Map.FileOffset(frame.Address))
	return append(b, ')')
}

// namedByList reports whether an object's names come from a list such as kallsyms, which has no offsets.
func namedByList(object *session.Object, function symbolize.Location) bool {
	switch object.Kind {
	case session.ObjectKernel, session.ObjectModule, session.ObjectGenerated, session.ObjectKsymbol:
		return function.Function != ""
	default:
		return false
	}
}

// appendSourceLine starts a line with text such as "  main.c:20", or "  app[1136]" where no line is known.
func (f *formatter) appendSourceLine(b []byte, frame session.Frame, source symbolize.Location) []byte {
	if frame.Map == nil {
		return b
	}

	b = append(b, "\n  "...)
	if source.File != "" {
		b = append(b, path.Base(source.File)...)
		b = append(b, ':')
		return strconv.AppendInt(b, int64(source.Line), 10)
	}

	b = append(b, shortName(frame.Map.Object)...)
	b = append(b, '[')
	b = strconv.AppendUint(b, f.files.address(frame), 16)
	return append(b, ']')
}

// shortName returns what perf calls an object where it leaves out the folder.
func shortName(object *session.Object) string {
	switch object.Kind {
	case session.ObjectModule:
		return replay.ModuleName(object.Path)
	case session.ObjectGenerated:
		return "[JIT] tid " + strconv.Itoa(int(object.PID))
	default:
		return path.Base(object.Name)
	}
}
