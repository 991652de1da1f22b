// Package scriptline has the columns and the frames of the text of perf script.
// perfscript.Write lays them out as its flags say, and export.Text by a preset.
package scriptline

import (
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/goperfdata/go-perfdata/internal/text"
	"github.com/goperfdata/go-perfdata/records"
)

// Fields is a set of the fields of perf script -F.
type Fields uint64

// The fields.
const (
	Comm Fields = 1 << iota
	TID
	PID
	Time
	CPU
	Event
	Trace
	IP
	Sym
	DSO
	DSOff
	Addr
	SymOff
	SrcLine
	Period
	IRegs
	URegs
	BrStack
	BrStackSym
	BrStackOff
	BrCntr
	DataSrc
	Weight
	InsLat
	RetireLat
	BPFOutput
	PhysAddr
	DataPageSize
	CodePageSize
	Misc
	TOD
	MachinePID
	VCPU
	Cgroup
)

// Has reports whether any of the given fields is in the set.
func (f Fields) Has(fields Fields) bool { return f&fields != 0 }

// The least widths of the columns.
const (
	commWidth    = 16
	idWidth      = 7
	cpuWidth     = 3
	miscWidth    = 6
	secondsWidth = 5
	periodWidth  = 10

	// NumberWidth is that of an address, and of the numbers that follow the event's name.
	NumberWidth = 16
)

// Unknown stands for a function or a file that has no name.
const Unknown = "[unknown]"

// A Layout says how the samples of one event are printed.
type Layout struct {
	Fields Fields
	// Stacked says that a callchain follows the heading, which then starts in the first column.
	Stacked     bool
	Nanoseconds bool
	// EventWidth is the least width of the event's name.
	EventWidth int
	// Escape makes names safe for a terminal, and measures them in characters. perf counts bytes.
	Escape bool
}

// A Heading has the values that start the line of a sample or of another record.
type Heading struct {
	MachinePID, VCPU int32 // of a guest; MachinePID is 0 for the host
	Comm             string
	PID, TID, CPU    int32
	Type             records.Type
	Misc             records.Misc
	TimeOfDay        time.Time
	Time             uint64
}

// AppendHeading appends text such as "sleep    4242 [003]    12.000345: ".
func (l *Layout) AppendHeading(b []byte, h *Heading) []byte {
	if h.MachinePID != 0 {
		b = l.appendGuest(b, h)
	}

	if l.Fields.Has(Comm) {
		width := commWidth
		if l.Stacked {
			width = 0
		}
		b = l.appendName(b, h.Comm, width)
		b = append(b, ' ')
	}

	b = l.appendIDs(b, h)

	if l.Fields.Has(CPU) {
		b = append(b, '[')
		if h.CPU < 0 {
			b = append(b, '-')
			b = AppendDecimal(b, uint64(-int64(h.CPU)), cpuWidth-1, '0')
		} else {
			b = AppendDecimal(b, uint64(h.CPU), cpuWidth, '0')
		}
		b = append(b, "] "...)
	}

	if l.Fields.Has(Misc) {
		b = appendMisc(b, h.Type, h.Misc)
	}
	if l.Fields.Has(TOD) {
		b = h.TimeOfDay.AppendFormat(b, time.DateTime)
		b = l.appendFraction(b, uint64(h.TimeOfDay.Nanosecond()))
		b = append(b, ' ')
	}
	if l.Fields.Has(Time) {
		b = AppendDecimal(b, h.Time/1e9, secondsWidth, ' ')
		b = l.appendFraction(b, h.Time%1e9)
		b = append(b, ": "...)
	}
	return b
}

// AppendEvent appends what follows the heading of a sample, such as "    250000 cycles: ".
func (l *Layout) AppendEvent(b []byte, period uint64, name string) []byte {
	if l.Fields.Has(Period) {
		b = AppendDecimal(b, period, periodWidth, ' ')
		b = append(b, ' ')
	}
	if l.Fields.Has(Event) {
		b = l.appendName(b, name, l.EventWidth)
		b = append(b, ": "...)
	}
	return b
}

// AppendSymbol appends text such as "main+0x16". An empty name is unknown, and has no offset.
func (l *Layout) AppendSymbol(b []byte, name string, offset uint64) []byte {
	if name == "" {
		return append(b, Unknown...)
	}

	b = l.appendName(b, name, 0)
	if l.Fields.Has(SymOff) {
		b = append(b, '+')
		b = AppendHex(b, offset)
	}
	return b
}

// AppendDSO appends text such as " (/bin/app)". An empty name is unknown.
func (l *Layout) AppendDSO(b []byte, name string) []byte {
	if name == "" {
		name = Unknown
	}
	b = append(b, " ("...)
	b = l.appendName(b, name, 0)
	return append(b, ')')
}

func (l *Layout) appendGuest(b []byte, h *Heading) []byte {
	const machineWidth = 5

	if l.Fields.Has(MachinePID) {
		b = append(b, "VM:"...)
		b = appendSigned(b, h.MachinePID, machineWidth)
		b = append(b, ' ')
	}
	if l.Fields.Has(VCPU) {
		b = append(b, "VCPU:"...)
		b = AppendDecimal(b, uint64(uint32(h.VCPU)), cpuWidth, '0')
		b = append(b, ' ')
	}
	return b
}

func (l *Layout) appendIDs(b []byte, h *Heading) []byte {
	switch l.Fields & (PID | TID) {
	case PID | TID:
		b = appendSigned(b, h.PID, idWidth)
		b = append(b, '/')
		end := len(b) + idWidth
		b = strconv.AppendInt(b, int64(h.TID), 10)
		b = AppendFill(b, end-len(b), ' ')
	case PID:
		b = appendSigned(b, h.PID, idWidth)
	case TID:
		b = appendSigned(b, h.TID, idWidth)
	default:
		return b
	}
	return append(b, ' ')
}

// modeLetters has the letters of each CPU mode. perf tests the modes as if they were
// bits, so a mode also gets the letters of those whose bits it has.
var modeLetters = [...]string{"", "K", "U", "KUH", "G", "KGg", "UG", "KUHGg"}

func appendMisc(b []byte, recordType records.Type, misc records.Misc) []byte {
	end := len(b) + miscWidth
	b = append(b, modeLetters[misc.Mode()]...)

	// One bit says that a map is of data, that a name is from an exec, and that a switch is out.
	if misc&records.MiscCommExec != 0 {
		switch recordType {
		case records.TypeMmap, records.TypeMmap2:
			b = append(b, 'M')
		case records.TypeComm:
			b = append(b, 'E')
		case records.TypeSwitch, records.TypeSwitchCPUWide:
			b = append(b, 'S')
			if misc&records.MiscSwitchPreempt != 0 {
				b = append(b, 'p')
			}
		}
	}
	return AppendFill(b, max(end-len(b), 1), ' ')
}

// appendFraction appends the decimals of a second.
func (l *Layout) appendFraction(b []byte, nanoseconds uint64) []byte {
	const microDigits, nanoDigits = 6, 9

	b = append(b, '.')
	if l.Nanoseconds {
		return AppendDecimal(b, nanoseconds, nanoDigits, '0')
	}
	return AppendDecimal(b, nanoseconds/1e3, microDigits, '0')
}

// appendName appends a name at the right of a column.
func (l *Layout) appendName(b []byte, name string, width int) []byte {
	if !l.Escape {
		b = AppendFill(b, width-len(name), ' ')
		return append(b, name...)
	}

	start := len(b)
	b = text.Escape(b, name)
	if width == 0 {
		return b
	}
	b = AppendFill(b[:start], width-utf8.RuneCount(b[start:]), ' ')
	return text.Escape(b, name)
}
