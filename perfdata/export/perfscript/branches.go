package perfscript

import (
	"slices"
	"strconv"
	"strings"

	"github.com/goperfdata/go-perfdata/header"
	line "github.com/goperfdata/go-perfdata/perfdata/internal/scriptline"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

// appendBranches appends the branch stack. Of brstack, brstacksym and brstackoff, only the first counts.
func (f *formatter) appendBranches(b []byte, l *eventLayout, s *session.Sample) []byte {
	bySymbol := l.Fields.Has(line.BrStackSym) && !l.Fields.Has(line.BrStack)
	for i := range s.Record.BranchStack {
		branch := &s.Record.BranchStack[i]
		if !bySymbol {
			b = append(b, ' ')
		}
		b = f.appendBranchEnd(b, l, s, branch.From)
		b = append(b, '/')
		b = f.appendBranchEnd(b, l, s, branch.To)
		b = appendBranchFlags(b, branch)
	}
	return b
}

func (f *formatter) appendBranchEnd(b []byte, l *eventLayout, s *session.Sample, addr uint64) []byte {
	// Bare addresses are what profile converters read, and need no lookup.
	if l.Fields.Has(line.BrStack) && !l.Fields.Has(line.DSO) {
		return line.AppendHex(b, addr)
	}

	frame := f.frameNear(s, addr)
	function := outermost(f.locate(l, frame))
	switch {
	case l.Fields.Has(line.BrStack):
		b = line.AppendHex(b, addr)
	case l.Fields.Has(line.BrStackSym):
		withOffset := line.Layout{Fields: line.SymOff}
		b = withOffset.AppendSymbol(b, function.Function, function.Offset)
	default:
		b = line.AppendHex(b, f.files.branchOffset(frame))
	}
	return appendDSO(b, l, frame, function)
}

// perf's names for the type of a branch, for the types beyond those, and for its speculation.
var (
	branchTypes = []string{
		"", "COND", "UNCOND", "IND", "CALL", "IND_CALL", "RET", "SYSCALL", "SYSRET",
		"COND_CALL", "COND_RET", "ERET", "IRQ", "SERROR", "NO_TX",
	}
	newBranchTypes = []string{"FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1", "ARCH_2", "ARCH_3", "ARCH_4", "ARCH_5"}
	speculations   = []string{"-", "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH", "SPEC_CORRECT_PATH"}
)

// appendBranchFlags appends text such as "/P/-/-/4/COND/- ".
func appendBranchFlags(b []byte, branch *records.Branch) []byte {
	b = append(b, '/')
	switch {
	case branch.Predicted:
		b = append(b, 'P')
	case branch.Mispredicted || branch.NotTaken:
		b = append(b, 'M')
	default:
		b = append(b, '-')
	}
	if branch.NotTaken {
		b = append(b, 'N')
	}

	b = append(b, '/', letterIf(branch.InTx, 'X'))
	b = append(b, '/', letterIf(branch.Abort, 'A'))
	b = append(b, '/')
	b = strconv.AppendUint(b, uint64(branch.Cycles), 10)

	b = append(b, '/')
	switch {
	case int(branch.Type) < len(branchTypes):
		b = append(b, branchTypes[branch.Type]...)
	case int(branch.NewType) < len(newBranchTypes):
		b = append(b, newBranchTypes[branch.NewType]...)
	default:
		b = append(b, "(null)"...)
	}

	b = append(b, '/')
	b = append(b, speculations[int(branch.Spec)%len(speculations)]...)
	return append(b, ' ')
}

func letterIf(set bool, letter byte) byte {
	if set {
		return letter
	}
	return '-'
}

func countsBranches(e header.Event) bool { return e.Attr.BranchSampleType&header.BranchCounters != 0 }

// branchCounterLegend returns the lines that brcntr puts before each sample. The counts
// themselves belong to brstackinsn. Events that count the same share an abbreviation.
func branchCounterLegend(events []header.Event) string {
	type counter struct {
		eventType header.EventType
		config    uint64
	}

	var legend strings.Builder
	var counters []counter
	legend.WriteString("# Branch counter abbr list:\n")
	for _, e := range events {
		if !countsBranches(e) {
			continue
		}

		c := counter{eventType: e.Attr.Type, config: e.Attr.Config}
		if !slices.Contains(counters, c) {
			counters = append(counters, c)
		}
		legend.WriteString("# " + e.Name + " = " + abbreviation(slices.Index(counters, c)) + "\n")
	}
	legend.WriteString("# '-' No event occurs\n")
	legend.WriteString("# '+' Event occurrences may be lost due to branch counter saturated\n")
	return legend.String()
}

// abbreviation returns A to Z for the first counters, then A1 to Z9, and NA for the rest.
func abbreviation(index int) string {
	const letters, rounds = 26, 10

	letter := string(rune('A' + index%letters))
	switch round := index / letters; {
	case round == 0:
		return letter
	case round < rounds:
		return letter + strconv.Itoa(round)
	default:
		return "NA"
	}
}
