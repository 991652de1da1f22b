package perfscript

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/header"
	line "github.com/goperfdata/go-perfdata/perfdata/internal/scriptline"
)

// fieldNames has the fields of -F that can be printed, but for flags, which belongs to no type of event.
var fieldNames = map[string]line.Fields{
	"comm": line.Comm, "tid": line.TID, "pid": line.PID, "time": line.Time, "tod": line.TOD, "cpu": line.CPU,
	"misc": line.Misc, "machine_pid": line.MachinePID, "vcpu": line.VCPU, "cgroup": line.Cgroup,
	"event": line.Event, "period": line.Period, "trace": line.Trace, "bpf-output": line.BPFOutput,
	"ip": line.IP, "sym": line.Sym, "symoff": line.SymOff, "dso": line.DSO, "dsoff": line.DSOff, "srcline": line.SrcLine,
	"iregs": line.IRegs, "uregs": line.URegs,
	"brstack": line.BrStack, "brstacksym": line.BrStackSym, "brstackoff": line.BrStackOff, "brcntr": line.BrCntr,
	"addr": line.Addr, "phys_addr": line.PhysAddr, "data_src": line.DataSrc,
	"weight": line.Weight, "ins_lat": line.InsLat, "retire_lat": line.RetireLat,
	"data_page_size": line.DataPageSize, "code_page_size": line.CodePageSize,
}

// unsupportedFields has the other fields that perf knows, with what each of them needs.
var unsupportedFields = map[string]string{
	"insn": "a disassembler", "insnlen": "a disassembler", "disasm": "a disassembler",
	"brstackinsn": "a disassembler", "brstackinsnlen": "a disassembler", "brstackdisasm": "a disassembler",
	"callindent": "a decoded instruction trace", "synth": "a decoded instruction trace", "ipc": "a decoded instruction trace",
	"metric": "perf's tables of metrics", "srccode": "the source files",
}

// An eventKind is a type of event that has fields of its own. The first are those of [header.EventType].
type eventKind int

const (
	kindHardware   = eventKind(header.TypeHardware)
	kindSoftware   = eventKind(header.TypeSoftware)
	kindTracepoint = eventKind(header.TypeTracepoint)
	kindRaw        = eventKind(header.TypeRaw)
	kindBreakpoint = eventKind(header.TypeBreakpoint)
	kindOther      = kindBreakpoint + 1 // of a PMU with a type of its own
	kindSynth      = kindOther + 1      // made by perf's trace decoders, so never seen here
	kindCount      = kindSynth + 1
)

// kindNames has the prefixes of -F.
var kindNames = map[string]eventKind{
	"hw": kindHardware, "sw": kindSoftware, "trace": kindTracepoint,
	"raw": kindRaw, "break": kindBreakpoint, "synth": kindSynth,
}

func kindOf(attr *header.Attr) eventKind {
	if attr.Type > header.TypeBreakpoint {
		return kindOther
	}
	return eventKind(attr.Type)
}

// frameFields are those that a frame has by default.
const frameFields = line.IP | line.Sym | line.SymOff | line.DSO

func (k eventKind) defaultFields() line.Fields {
	const (
		heading = line.Comm | line.TID | line.CPU | line.Time | line.Event
		sampled = heading | line.Period | frameFields
		memory  = line.Addr | line.PhysAddr | line.DataSrc | line.DataPageSize | line.CodePageSize
		weights = line.Weight | line.InsLat | line.RetireLat
	)

	switch k {
	case kindTracepoint:
		return heading | line.Trace
	case kindSoftware:
		return sampled | line.BPFOutput
	case kindRaw:
		return sampled | memory | weights
	default:
		return sampled
	}
}

func (k eventKind) invalidFields() line.Fields {
	switch k {
	case kindTracepoint:
		return 0
	case kindSoftware:
		return line.Trace
	default:
		return line.Trace | line.BPFOutput
	}
}

// A kindRequest is what the -F flags ask for one kind of event.
type kindRequest struct {
	fields line.Fields
	// Only a list without a prefix sets these two. It is an error if the samples lack a demanded field.
	demanded, removed line.Fields

	changed bool // some -F applies to the kind
	// emptiedAs is the prefix of a -F that names the kind and no field. The recording must have such an event.
	emptiedAs string
}

// A fieldRequest is what all the -F flags ask for.
type fieldRequest struct {
	kinds [kindCount]kindRequest
	flags bool // the column of a branch's flags, for all kinds
}

// parseFields applies the values of -F to the defaults, in order.
func parseFields(lists []string) (*fieldRequest, error) {
	r := new(fieldRequest)
	for kind := range kindCount {
		r.kinds[kind].fields = kind.defaultFields()
	}

	for _, list := range lists {
		if err := r.apply(list); err != nil {
			return nil, fmt.Errorf("-F %q: %w", list, err)
		}
	}
	return r, nil
}

// apply takes in the value of one -F.
func (r *fieldRequest) apply(value string) error {
	if value == "" {
		return errors.New("the list of fields is empty")
	}

	first, last := eventKind(0), kindCount-1
	prefix, list, hasPrefix := strings.Cut(value, ":")
	if hasPrefix {
		kind, ok := kindNames[prefix]
		if !ok {
			return fmt.Errorf("unknown type of event %q; use hw, sw, trace, raw, break or synth", prefix)
		}
		first, last = kind, kind
	} else {
		list = value
		prefix = ""
	}

	// perf looks for a sign anywhere, so a list with bpf-output adds to the defaults.
	if !strings.ContainsAny(list, "+-") {
		for kind := first; kind <= last; kind++ {
			r.kinds[kind].fields = 0
			r.kinds[kind].changed = true
			r.kinds[kind].emptiedAs = prefix
		}
	}

	words := strings.FieldsFunc(list, func(c rune) bool { return c == ',' })
	isPlain := func(word string) bool { return !hasSign(word) }
	if slices.ContainsFunc(words, hasSign) && slices.ContainsFunc(words, isPlain) {
		return errors.New("fields with + or - cannot be mixed with plain ones")
	}

	for _, word := range words {
		if err := r.applyWord(word, first, last); err != nil {
			return err
		}
	}
	return nil
}

func hasSign(word string) bool { return word[0] == '+' || word[0] == '-' }

// applyWord adds or removes one field, for one kind or for all.
func (r *fieldRequest) applyWord(word string, first, last eventKind) error {
	remove := word[0] == '-'
	name := word
	if hasSign(word) {
		name = word[1:]
	}

	if name == "flags" {
		r.flags = !remove
		return nil
	}
	field, known := fieldNames[name]
	needs, unsupported := unsupportedFields[name]
	if unsupported && !remove {
		return fmt.Errorf("the field %s is not supported: it needs %s", name, needs)
	}
	if !known && !unsupported {
		return fmt.Errorf("unknown field %q", name)
	}

	forAll := first != last
	for kind := first; kind <= last; kind++ {
		if kind.invalidFields().Has(field) {
			if forAll {
				continue
			}
			return fmt.Errorf("this type of event has no field %s", name)
		}
		r.kinds[kind].change(field, remove, forAll)
	}
	return nil
}

// change adds or removes a field. forAll says that the list has no prefix.
func (k *kindRequest) change(field line.Fields, remove, forAll bool) {
	k.changed = true
	k.emptiedAs = ""

	if remove {
		k.fields &^= field
	} else {
		k.fields |= field
	}

	if forAll && remove {
		k.demanded &^= field
		k.removed |= field
	} else if forAll {
		k.demanded |= field
		k.removed &^= field
	}
}
