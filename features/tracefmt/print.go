package tracefmt

import (
	"errors"
	"strconv"
	"strings"
	"sync"

	"github.com/goperfdata/go-perfdata/header"
)

// A print format is the argument list of a call to printf, in C after the preprocessor. It is compiled
// into a list of conversions with a tree for each argument, and the trees are evaluated for each sample.

// Limits on a print format and on printing one sample. Real formats stay below a tenth of each.
const (
	maxSourceSize = 1 << 20
	maxDepth      = 512     // of an expression
	maxSteps      = 1 << 20 // nodes evaluated, table entries tried and bytes scanned
	maxOutput     = 1 << 20
)

// Names finds the kernel's symbols, for print formats that show an address as a function, as %pS does.
type Names interface {
	// KernelSymbol returns the symbol that covers addr and the offset of addr in it, or an empty name.
	KernelSymbol(addr uint64) (name string, offset uint64)
}

// A machine is what all the formats of one kernel share.
type machine struct {
	order    header.ByteOrder
	longSize int
	// constants returns the kernel's constant strings by address.
	constants func() map[uint64]string
}

func (m *machine) bigEndian() bool { return m.order == header.BigEndian }

// A program is the print format of one tracepoint. It is compiled when it is first
// needed, because most programs that read a recording never print.
type program struct {
	machine *machine

	once        sync.Once
	conversions []conversion
	err         error
}

// compiled returns the program of the format, or why there is none.
func (f *Format) compiled() (*program, error) {
	p := f.program
	if p == nil {
		return nil, errors.New("the format is not from Parse")
	}

	p.once.Do(func() { p.conversions, p.err = compile(f, p.machine) })
	return p, p.err
}

// AppendPrinted appends the text that the tracepoint's print format gives for a sample's raw data.
// Control characters in strings are appended as they are. kernel may be nil, which leaves addresses unnamed.
// It is safe for concurrent use if kernel is.
//
// Where perf spells a value differently from the kernel, the spelling is perf's: %p gives 0x1234 or (nil),
// and %pS has no size after the offset. As in perf, a variable of the kernel such as vmemmap_base counts as 0.
//
// If the format needs something else that only the kernel has, such as one of its functions, or
// if raw does not fit the format, the text is name=value for each field that raw has, except the common ones.
func (f *Format) AppendPrinted(dst, raw []byte, kernel Names) []byte {
	p, err := f.compiled()
	if err != nil {
		return f.appendFields(dst, raw)
	}

	e := evaluator{machine: p.machine, raw: raw, out: dst, outLimit: len(dst) + maxOutput}
	for i := range p.conversions {
		e.convert(&p.conversions[i], kernel)
		if e.stopped() {
			return f.appendFields(dst, raw)
		}
	}
	return e.out
}

// appendFields appends name=value for the tracepoint's own fields. It ends
// with "..." at the limit on output, which only fields that overlap can reach.
func (f *Format) appendFields(dst, raw []byte) []byte {
	start := len(dst)
	for i := range f.Fields {
		field := &f.Fields[i]
		value, err := field.Value(raw)
		if err != nil || field.Common() {
			continue
		}

		if len(dst) > start {
			dst = append(dst, ' ')
		}
		if len(dst)-start > maxOutput {
			return append(dst, "..."...)
		}
		dst = append(dst, field.Name...)
		dst = append(dst, '=')
		dst = value.AppendText(dst)
	}
	return dst
}

// parseConstants reads the printk formats, whose lines look like this:
//
//	0xffffffff830f0800 : "rcu_preempt"
func parseConstants(text string) map[uint64]string {
	constants := map[uint64]string{}
	for line := range strings.Lines(text) {
		key, quoted := cutProperty(line)
		addr, err := strconv.ParseUint(strings.TrimSpace(key), 0, 64)
		if err != nil {
			continue
		}

		constant := strings.TrimSuffix(strings.TrimPrefix(quoted, `"`), `"`)
		constants[addr] = strings.TrimSuffix(constant, `\n`)
	}
	return constants
}
