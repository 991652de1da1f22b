package perfscript

import (
	"errors"
	"fmt"
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/replay"
	line "github.com/goperfdata/go-perfdata/perfdata/internal/scriptline"
)

// The configs of software events (PERF_COUNT_SW_*).
const (
	configPageFaults      = 2
	configMinorPageFaults = 5
	configMajorPageFaults = 6
	configDummy           = 9
	configBPFOutput       = 10
)

func isSoftware(attr *header.Attr, configs ...uint64) bool {
	return attr.Type == header.TypeSoftware && slices.Contains(configs, attr.Config)
}

// isBranchTrace reports whether perf takes an event for Intel's branch trace store. It tests the config as a mask.
func isBranchTrace(attr *header.Attr) bool {
	const configBranches = 4 // PERF_COUNT_HW_BRANCH_INSTRUCTIONS

	return attr.Type == header.TypeHardware && attr.Config&configBranches != 0 && attr.SamplePeriod == 1
}

func hasCallchain(e header.Event) bool { return e.Attr.SampleType&header.SampleCallchain != 0 }

// An eventLayout says how the samples of one event are printed. It never changes.
type eventLayout struct {
	line.Layout
	name string
	attr header.Attr

	flags      bool   // the column of a branch's flags is printed
	callchain  bool   // the samples have callchains, and -G does not hide them
	namesAddr  bool   // the data address gets a symbol and a file
	branchLine bool   // a sample is a branch, printed as "from => to"
	bpfOutput  bool   // the raw data is printed as bytes
	legend     string // precedes each heading
}

// A layouter decides the fields of each event, from the flags and from what was recorded.
// perf keeps one set for each kind of event, and fits it to the first event of that kind.
type layouter struct {
	opts     *Options
	request  fieldRequest
	features features.Set
	events   []header.Event
	named    []header.Event // the same, with the names that are printed
	pipe     bool
}

// layouts returns the layout of each event, or an error if a field cannot be printed.
func (l layouter) layouts() ([]eventLayout, error) {
	for kind := range kindCount {
		if err := l.fitKind(kind); err != nil {
			return nil, err
		}
	}
	l.addTracepointFrames()

	nameWidth := 0
	for i := range l.events {
		nameWidth = max(nameWidth, len(l.named[i].Name))
	}

	layouts := make([]eventLayout, len(l.events))
	for i := range l.events {
		layouts[i] = l.layoutOf(&l.events[i])
		layouts[i].name = l.named[i].Name
		layouts[i].EventWidth = nameWidth
	}
	return layouts, nil
}

func (l *layouter) layoutOf(e *header.Event) eventLayout {
	attr := &e.Attr
	request := &l.request.kinds[kindOf(attr)]
	offCPU := replay.IsOffCPU(e)

	layout := eventLayout{
		Layout:     line.Layout{Fields: request.fields, Nanoseconds: l.opts.Nanoseconds},
		attr:       *attr,
		flags:      l.request.flags,
		callchain:  (hasCallchain(*e) || offCPU) && !l.opts.HideCallGraph,
		branchLine: isBranchTrace(attr),
		bpfOutput:  request.fields.Has(line.BPFOutput) && isSoftware(attr, configBPFOutput) && !offCPU,
	}
	layout.Stacked = layout.Fields.Has(line.IP) && hasCallchain(*e) && !l.opts.HideCallGraph
	layout.namesAddr = layout.branchLine || isSoftware(attr, configPageFaults, configMinorPageFaults, configMajorPageFaults)

	if layout.branchLine && !request.changed && attr.SampleType&header.SampleAddr != 0 {
		layout.Fields |= line.Addr
	}
	if layout.Fields.Has(line.BrCntr) {
		layout.legend = branchCounterLegend(l.events)
	}
	return layout
}

// fitKind takes from a kind's fields those that its first event lacks.
func (l *layouter) fitKind(kind eventKind) error {
	request := &l.request.kinds[kind]
	first := slices.IndexFunc(l.events, func(e header.Event) bool {
		return kindOf(&e.Attr) == kind && !isSoftware(&e.Attr, configDummy)
	})
	if first < 0 {
		if request.emptiedAs != "" && kind != kindSynth {
			return fmt.Errorf("-F %s: the recording has no such event", request.emptiedAs)
		}
		return nil
	}

	if !l.features.Has(features.IDStat) {
		if err := l.check(request, &l.events[first]); err != nil {
			return err
		}
	}
	if request.fields.Has(line.DSOff) {
		request.fields |= line.DSO
	}
	if request.fields.Has(line.TOD) && !l.features.Has(features.IDClockData) {
		return errors.New("the field tod needs a recording with clock data; record with -k")
	}

	// In a pipe, perf adds the frames to any list of fields once it has seen an event with stacks.
	if l.pipe && !l.opts.HideCallGraph && slices.ContainsFunc(l.events[:first+1], hasAnyStack) {
		request.fields |= (line.IP | line.Sym) &^ request.removed
	}
	return nil
}

func hasAnyStack(e header.Event) bool {
	const stackCopy = header.SampleRegsUser | header.SampleStackUser

	sampleType := e.Attr.SampleType
	return sampleType&(header.SampleCallchain|header.SampleBranchStack) != 0 || sampleType&stackCopy == stackCopy
}

// addTracepointFrames gives tracepoints their callchains, unless the user chose their fields.
func (l *layouter) addTracepointFrames() {
	request := &l.request.kinds[kindTracepoint]
	if l.pipe || l.opts.HideCallGraph || request.changed {
		return
	}

	for _, e := range l.events {
		if e.Attr.Type == header.TypeTracepoint && hasCallchain(e) {
			request.fields |= frameFields
		}
	}
}

// recordedFields lists the fields that need something in a sample.
var recordedFields = []struct {
	name   string
	fields line.Fields
	needs  header.SampleType // any of these
	// fromTrace says that a trace decoder may supply the field, so that a recording with a trace need not have it.
	fromTrace bool
}{
	{name: "ip", fields: line.IP, needs: header.SampleIP},
	{name: "addr", fields: line.Addr, needs: header.SampleAddr, fromTrace: true},
	{name: "data_src", fields: line.DataSrc, needs: header.SampleDataSrc, fromTrace: true},
	{name: "weight", fields: line.Weight, needs: header.SampleWeight | header.SampleWeightStruct, fromTrace: true},
	{name: "pid or tid", fields: line.PID | line.TID, needs: header.SampleTID},
	{name: "time", fields: line.Time, needs: header.SampleTime},
	{name: "cpu", fields: line.CPU, needs: header.SampleCPU, fromTrace: true},
	{name: "iregs", fields: line.IRegs, needs: header.SampleRegsIntr, fromTrace: true},
	{name: "uregs", fields: line.URegs, needs: header.SampleRegsUser},
	{name: "phys_addr", fields: line.PhysAddr, needs: header.SamplePhysAddr, fromTrace: true},
	{name: "data_page_size", fields: line.DataPageSize, needs: header.SampleDataPageSize},
	{name: "code_page_size", fields: line.CodePageSize, needs: header.SampleCodePageSize},
	{name: "ins_lat", fields: line.InsLat, needs: header.SampleWeightStruct},
	{name: "cgroup", fields: line.Cgroup, needs: header.SampleCgroup},
	{name: "retire_lat", fields: line.RetireLat, needs: header.SampleWeightStruct},
}

// missingField is the error for a demanded field that the samples of an event lack.
func missingField(name string, e *header.Event) error {
	// perf2bolt always asks for addr, and goes on after a failure only if it finds this sentence of perf's.
	const noAddr = "Samples for '%s' event do not have ADDR attribute set. Cannot print 'addr' field."
	if name == "addr" {
		return fmt.Errorf("the field addr cannot be printed: "+noAddr+" Record with -d", e.Name)
	}
	return fmt.Errorf("the field %s cannot be printed: the samples of %s do not have it", name, e.Name)
}

// check drops the default fields that an event lacks, and refuses those that were demanded or make no sense.
func (l *layouter) check(request *kindRequest, e *header.Event) error {
	hasTrace := l.features.Has(features.IDAuxtrace)
	for _, f := range recordedFields {
		if !request.fields.Has(f.fields) || e.Attr.SampleType&f.needs != 0 {
			continue
		}
		if !request.demanded.Has(f.fields) {
			request.fields &^= f.fields
		} else if !f.fromTrace || !hasTrace {
			return missingField(f.name, e)
		}
	}

	fields := request.fields
	hasAddress := e.Attr.SampleType&(header.SampleIP|header.SampleAddr) != 0
	switch {
	case fields.Has(line.Sym|line.DSO) && !hasAddress:
		return fmt.Errorf("the fields sym and dso cannot be printed: the samples of %s have no address", e.Name)
	case fields.Has(line.SymOff) && !fields.Has(line.Sym):
		return errors.New("the field symoff needs the field sym")
	case fields.Has(line.SrcLine) && !fields.Has(line.IP):
		return errors.New("the field srcline needs the field ip")
	case fields.Has(line.BrCntr) && !slices.ContainsFunc(l.events, countsBranches):
		return errors.New("the field brcntr needs branch counters; record with -j any,counter")
	}
	return nil
}
