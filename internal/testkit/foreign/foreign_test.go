package foreign

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/records"
)

var machines = []string{"arm64", "armhf", "ppc64el", "riscv64", "s390x"}

// A reading is a session on one recording, and the lines that a test makes of it in perf's format.
type reading struct {
	*session.Session
	machine   string
	lines     []string
	addresses map[string][]string // of the kernel's symbols, by name
}

// compare runs describe on each machine's recording of a name, and compares the lines with those
// of perf, without their spacing. What ignored matches is taken out of perf's text first.
func compare(t *testing.T, name, ignored string, describe func(*testing.T, *reading)) {
	for _, machine := range machines {
		if machine == "ppc64el" && name == "regs" {
			continue // there is no such recording
		}
		t.Run(machine, func(t *testing.T) {
			base := testenv.Own(t, "foreign/"+machine+"/"+name)
			f, err := perfdata.Open(base+".data", nil)
			if err != nil {
				t.Fatal(err)
			}
			defer f.Close()
			if isBig := f.Meta().ByteOrder == header.BigEndian; isBig != (machine == "s390x") {
				t.Errorf("the byte order is %v", f.Meta().ByteOrder)
			}

			r := &reading{Session: session.New(f, nil), machine: machine}
			defer r.Close()
			describe(t, r)
			if err := r.Err(); err != nil {
				t.Fatal(err)
			}
			r.sameLines(t, perfLines(t, base+".txt", ignored))
		})
	}
}

func perfLines(t *testing.T, path, ignored string) []string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if ignored != "" {
		text = regexp.MustCompile("(?m)"+ignored).ReplaceAll(text, nil)
	}

	var lines []string
	for line := range strings.Lines(string(text)) {
		if words := strings.Fields(line); len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	return lines
}

func (r *reading) sameLines(t *testing.T, want []string) {
	got := r.lines
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] && !r.differByAlias(got[i], want[i]) {
			t.Fatalf("line %d is\n%s\nbut perf's is\n%s", i+1, got[i], want[i])
		}
	}
	if len(got) != len(want) || len(want) == 0 {
		t.Fatalf("got %d lines, and perf has %d", len(got), len(want))
	}
}

func (r *reading) loadAddresses(t *testing.T, kallsyms string) {
	r.addresses = map[string][]string{}
	for _, line := range perfLines(t, kallsyms, "") {
		words := strings.Fields(line)
		address, name := words[0], words[2]
		r.addresses[name] = append(r.addresses[name], address)
	}
}

var symbolName = regexp.MustCompile(`\S+\+`)

// differByAlias reports whether two frames differ only in which name of one address they have.
// The choice depends on the order of the names in kallsyms, and the stored copies are sorted.
func (r *reading) differByAlias(a, b string) bool {
	if symbolName.ReplaceAllString(a, "") != symbolName.ReplaceAllString(b, "") {
		return false
	}
	addressesOf := func(frame string) []string {
		return r.addresses[strings.TrimSuffix(symbolName.FindString(frame), "+")]
	}
	return slices.ContainsFunc(addressesOf(a), func(address string) bool {
		return slices.Contains(addressesOf(b), address)
	})
}

func (r *reading) printf(format string, args ...any) {
	r.lines = append(r.lines, fmt.Sprintf(format, args...))
}

func (r *reading) event() *header.Event { return &r.Events()[r.Sample().Event] }

// time returns the time of the sample as that machine's perf prints it.
func (r *reading) time() string {
	const second = 1_000_000_000
	time := r.Sample().Time
	seconds := time / second

	whole := seconds * second
	if r.machine == "armhf" {
		whole = uint64(uint32(whole)) // a 32-bit perf overflows here, and prints too many nanoseconds
	}
	return fmt.Sprintf("%d.%09d:", seconds, time-whole)
}

// heading returns how perf script starts a sample that has a period.
func (r *reading) heading() string {
	s := r.Sample()
	return fmt.Sprintf("%s %d %s %d %s:", s.Comm, s.TID, r.time(), s.Period, r.event().Name)
}

func (r *reading) registers(regs *records.Regs, mask uint64) string {
	text := fmt.Sprintf("ABI:%d", regs.ABI)
	for bit := range 64 {
		value, ok := regs.Get(mask, bit)
		if !ok {
			continue
		}

		name := r.Arch().RegisterName(bit, regs.ABI)
		switch r.machine {
		case "riscv64":
			name = "unknown" // that perf has no names for them
		case "s390x":
			name = strings.ToUpper(name)
		}
		text += fmt.Sprintf(" %s:%#x", name, value)
	}
	return text
}

func TestRegistersEqualThoseOfPerf(t *testing.T) {
	compare(t, "regs", "", func(t *testing.T, r *reading) {
		for r.Next() {
			s, attr := r.Sample().Record, &r.event().Attr
			r.printf("%d %s %x %s %s", s.TID, r.time(), s.IP,
				r.registers(&s.RegsIntr, attr.SampleRegsIntr), r.registers(&s.RegsUser, attr.SampleRegsUser))

			if pc, _ := r.Arch().PC(&s.RegsUser, attr.SampleRegsUser); pc != s.IP {
				t.Errorf("the program counter is %#x in a fault at %#x", pc, s.IP)
			}
		}
	})
}

func TestGroupPeriodsAndKernelFramesEqualThoseOfPerf(t *testing.T) {
	const otherFrames = `^\t.*\((/.*|\[unknown\]|\[vdso\]|\[sigpage\])\)$`
	compare(t, "group", otherFrames, func(t *testing.T, r *reading) {
		kallsyms := testenv.Own(t, "foreign/"+r.machine+"/kallsyms")
		names := symbolize.New(r.Session, &symbolize.Options{Kallsyms: kallsyms, Hermetic: true})
		defer names.Close()
		r.loadAddresses(t, kallsyms)

		for r.Next() {
			r.printf("%s", r.heading())
			for _, frame := range r.Sample().AppendStack(nil) {
				if !frame.Kernel() || frame.Map == nil {
					continue
				}

				frame.Return = false // perf names a return address as it is
				name := "[unknown]"
				if found := names.Lookup(frame); len(found) > 0 {
					name = fmt.Sprintf("%s+%#x", found[0].Function, found[0].Offset)
				}
				r.printf("%x %s (%s)", frame.Address, name, frame.ObjectName())
			}
		}
	})
}

func TestTracepointsEqualThoseOfPerf(t *testing.T) {
	compare(t, "sched", "", func(t *testing.T, r *reading) {
		formats, err := tracefmt.FromFeatures(r.Meta().Features)
		if err != nil {
			t.Fatal(err)
		}
		for r.Next() {
			s, event := r.Sample(), r.event()
			fields := formats.Format(event.Attr.Config).AppendPrinted(nil, s.Record.Raw, nil)
			r.printf("%s %d [%03d] %s %s: %s", s.Comm, s.TID, s.CPU, r.time(), event.Name, fields)
		}
	})
}

func TestPipesEqualThoseOfPerf(t *testing.T) {
	const function = `\[unknown\]|\S+\+0x[0-9a-f]+`
	compare(t, "pipe", function, func(_ *testing.T, r *reading) {
		for r.Next() {
			ip := r.Sample().IP()
			path := "[unknown]"
			if ip.Map != nil {
				path = ip.Map.Object.Path
			}
			r.printf("%s %x (%s)", r.heading(), ip.Address, path)
		}
	})
}

func TestFaultAddressesEqualThoseOfPerf(t *testing.T) {
	const framesAndNames = `^\t.*| \S+$`
	for _, name := range []string{"dwarf", "fp"} {
		t.Run(name, func(t *testing.T) {
			compare(t, name, framesAndNames, func(_ *testing.T, r *reading) {
				for r.Next() {
					r.printf("%x", r.Sample().Record.Addr)
				}
			})
		})
	}
}
