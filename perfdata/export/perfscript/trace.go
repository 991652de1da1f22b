package perfscript

import (
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/records"
)

// kernelNames names the kernel's addresses among the fields of a tracepoint, by the maps of its sample.
type kernelNames struct {
	maps   session.Maps
	lookup func(session.Frame) []symbolize.Location
}

// KernelSymbol implements tracefmt.Names.
func (k *kernelNames) KernelSymbol(addr uint64) (name string, offset uint64) {
	function := outermost(k.lookup(frameAt(&k.maps, records.ModeKernel, addr)))
	return function.Linkage, function.Offset
}

// appendTrace appends the fields of a tracepoint as its print format says.
func (f *formatter) appendTrace(b []byte, l *eventLayout, s *session.Sample) []byte {
	if l.attr.Type != header.TypeTracepoint || len(s.Record.Raw) == 0 {
		return b
	}
	format := f.formats.Format(l.attr.Config)
	if format == nil {
		return b
	}

	f.kernel = kernelNames{maps: s.Maps, lookup: f.lookup}
	return format.AppendPrinted(b, s.Record.Raw, &f.kernel)
}
