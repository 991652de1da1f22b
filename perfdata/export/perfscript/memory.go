package perfscript

import (
	"strconv"

	"github.com/goperfdata/go-perfdata/header"
	line "github.com/goperfdata/go-perfdata/perfdata/internal/scriptline"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

// appendAccess appends the fields between the event and the ip, most of which describe a memory access.
func (f *formatter) appendAccess(b []byte, l *eventLayout, s *session.Sample) []byte {
	stored := s.Record
	sampleType := f.layouts[stored.Event].attr.SampleType

	if l.Fields.Has(line.Addr) {
		b = f.appendDataAddress(b, l, s)
	}
	if l.Fields.Has(line.DataSrc) {
		source := stored.DataSrc
		if sampleType&header.SampleDataSrc == 0 && s.SPE == nil {
			source = noDataSrc
		}

		// perf fills each to the length of the longest so far.
		start := len(b)
		b = appendDataSrc(b, source)
		f.dataSrcWidth = max(f.dataSrcWidth, len(b)-start)
		b = line.AppendFill(b, start+f.dataSrcWidth-len(b), ' ')
	}

	weight := uint64(stored.Weight)
	var instructionLatency, retireLatency uint16
	if sampleType&header.SampleWeightStruct != 0 {
		var first uint32
		first, instructionLatency, retireLatency = stored.Weight.Parts()
		weight = uint64(first)
	}
	if l.Fields.Has(line.Weight) {
		b = line.AppendDecimal(b, weight, line.NumberWidth, ' ')
	}
	if l.Fields.Has(line.InsLat) {
		b = line.AppendDecimal(b, uint64(instructionLatency), line.NumberWidth, ' ')
	}
	if l.Fields.Has(line.RetireLat) {
		b = line.AppendDecimal(b, uint64(retireLatency), line.NumberWidth, ' ')
	}

	if l.Fields.Has(line.Cgroup) {
		name, known := f.cgroups[stored.Cgroup]
		if !known {
			name = "unknown"
		}
		b = append(b, ' ')
		b = append(b, name...)
	}
	return b
}

func (f *formatter) appendDataAddress(b []byte, l *eventLayout, s *session.Sample) []byte {
	b = line.AppendAddress(b, s.Record.Addr)
	if !l.namesAddr {
		return b
	}
	frame := f.frameNear(s, s.Record.Addr)
	return appendSymbolAndDSO(b, l, frame, outermost(f.locate(l, frame)))
}

// appendPages appends the fields that end a line.
func appendPages(b []byte, l *eventLayout, stored *records.Sample) []byte {
	if l.Fields.Has(line.PhysAddr) {
		b = line.AppendAddress(b, stored.PhysAddr)
	}
	if l.Fields.Has(line.DataPageSize) {
		b = appendPageSize(b, stored.DataPageSize)
	}
	if l.Fields.Has(line.CodePageSize) {
		b = appendPageSize(b, stored.CodePageSize)
	}
	return b
}

// appendPageSize appends text such as " 4K". A unit is used from twice its size, so a gigabyte is 1024M.
func appendPageSize(b []byte, size uint64) []byte {
	const step = 1024

	if size == 0 {
		return append(b, " N/A"...)
	}

	units := "BKMG"
	for size >= 2*step && len(units) > 1 {
		size /= step
		units = units[1:]
	}
	b = append(b, ' ')
	b = strconv.AppendUint(b, size, 10)
	return append(b, units[0])
}
