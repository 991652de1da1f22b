package edit

import (
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/records"
)

// declaresMeta reports whether a record's content is in the Meta once lateMeta has run.
func declaresMeta(body records.Body) bool {
	switch b := body.(type) {
	case *records.BuildID:
		return false // it counts from its place among the maps
	case *records.EventUpdate:
		return b.Kind == records.UpdateName // an event has no field for a unit, a scale or CPUs
	}
	return replay.IsMetadata(body.Type())
}

func (s *scrubber) record(rec *records.Record, next emit) error {
	body, err := s.decoder.Decode(rec)
	if err != nil {
		return err
	}
	if sample, ok := body.(*records.Sample); ok {
		return s.sampleRecord(rec, sample, next)
	}

	if declaresMeta(body) {
		return s.fold()
	}
	if !s.scrubBody(body) {
		return s.drop(rec)
	}

	extra := replay.FieldOf[[]byte](body, "Extra")
	if extra != nil && len(*extra) > 0 && s.take(ClassOpaque) {
		*extra = nil
	}
	return s.out.emit(rec, body, next)
}

// A recordRule scrubs a record in place, and reports whether it stays.
type recordRule func(*scrubber, records.Body) bool

// recordRules has the decision for each type of record, apart from samples and those that
// [declaresMeta] takes. A type without a rule is opaque.
var recordRules = map[records.Type]recordRule{
	records.TypeMmap:              rewriteRecord((*scrubber).scrubMmap),
	records.TypeMmap2:             rewriteRecord((*scrubber).scrubMmap2),
	records.TypeBuildID:           rewriteRecord((*scrubber).scrubBuildID),
	records.TypeComm:              rewriteRecord((*scrubber).scrubComm),
	records.TypeThreadMap:         rewriteRecord((*scrubber).scrubThreadMap),
	records.TypeCgroup:            rewriteRecord((*scrubber).scrubCgroup),
	records.TypeKsymbol:           rewriteRecord((*scrubber).scrubKsymbol),
	records.TypeBPFEvent:          rewriteRecord((*scrubber).scrubBPFEvent),
	records.TypeCallchainDeferred: rewriteRecord((*scrubber).scrubDeferredChain),

	// These hold only counts, times and ids.
	records.TypeLost:            keepRecord,
	records.TypeLostSamples:     keepRecord,
	records.TypeThrottle:        keepRecord,
	records.TypeUnthrottle:      keepRecord,
	records.TypeRead:            keepRecord,
	records.TypeFork:            keepRecord,
	records.TypeExit:            keepRecord,
	records.TypeSwitch:          keepRecord,
	records.TypeSwitchCPUWide:   keepRecord,
	records.TypeNamespaces:      keepRecord,
	records.TypeAux:             keepRecord,
	records.TypeItraceStart:     keepRecord,
	records.TypeAuxOutputHWID:   keepRecord,
	records.TypeTimeConv:        keepRecord,
	records.TypeFinishedRound:   keepRecord,
	records.TypeFinishedInit:    keepRecord,
	records.TypeIDIndex:         keepRecord,
	records.TypeCPUMap:          keepRecord,
	records.TypeEventUpdate:     keepRecord,
	records.TypeStatConfig:      keepRecord,
	records.TypeStat:            keepRecord,
	records.TypeStatRound:       keepRecord,
	records.TypeSchedstatCPU:    keepRecord,
	records.TypeSchedstatDomain: keepRecord,

	records.TypeTextPoke:               dropKernelRecord,
	records.TypeSimpleperfKernelSymbol: dropKernelRecord,

	// These hold hardware trace, BPF programs' data, or paths and stacks in forms of their own.
	records.TypeAuxtraceInfo:              dropOpaqueRecord,
	records.TypeAuxtrace:                  dropOpaqueRecord,
	records.TypeAuxtraceError:             dropOpaqueRecord,
	records.TypeBPFMetadata:               dropOpaqueRecord,
	records.TypeSimpleperfDSO:             dropOpaqueRecord,
	records.TypeSimpleperfSymbol:          dropOpaqueRecord,
	records.TypeSimpleperfCallchain:       dropOpaqueRecord,
	records.TypeSimpleperfUnwindingResult: dropOpaqueRecord,
	records.TypeSimpleperfDebug:           dropOpaqueRecord,

	// A reader unpacks these, so one that gets here was inside another.
	records.TypeCompressed:         dropOpaqueRecord,
	records.TypeCompressed2:        dropOpaqueRecord,
	records.TypeSimpleperfSplit:    dropOpaqueRecord,
	records.TypeSimpleperfSplitEnd: dropOpaqueRecord,
}

// rewriteRecord makes a rule of a method that changes one type of record.
func rewriteRecord[B records.Body](scrub func(*scrubber, B)) recordRule {
	return func(s *scrubber, body records.Body) bool {
		scrub(s, body.(B))
		return true
	}
}

func keepRecord(*scrubber, records.Body) bool { return true }

func dropKernelRecord(s *scrubber, _ records.Body) bool { return !s.take(ClassKernelAddress) }

func dropOpaqueRecord(s *scrubber, body records.Body) bool {
	return !s.takeText(ClassOpaque, body.Type().String()+" records")
}

// scrubBody applies the rule for a record's type.
func (s *scrubber) scrubBody(body records.Body) bool {
	rule := recordRules[body.Type()]
	if _, unknown := body.(*records.Unknown); unknown || rule == nil {
		rule = dropOpaqueRecord
	}
	return rule(s, body)
}

func (s *scrubber) scrubMmap(m *records.Mmap) {
	asMmap2, _ := replay.AsMap(m)
	moved := s.shiftedRange(&asMmap2)
	m.Addr = moved.addr
	m.Len = moved.length
	m.Pgoff = moved.pgoff
	m.Filename = s.fileName(m.Filename)
}

func (s *scrubber) scrubMmap2(m *records.Mmap2) {
	moved := s.shiftedRange(m)
	m.Addr = moved.addr
	m.Len = moved.length
	m.Pgoff = moved.pgoff

	inode := s.inode(string(m.Filename), inodeOf(m))
	m.Maj = inode.major
	m.Min = inode.minor
	m.Ino = inode.number
	m.InoGeneration = inode.generation

	m.Filename = s.fileName(m.Filename)
	m.BuildID = s.buildID(m.BuildID)
}

func (s *scrubber) scrubCgroup(cgroup *records.Cgroup) {
	name := string(cgroup.Path)
	if name != "/" && s.takeText(ClassCgroups, name) {
		cgroup.Path = []byte("/" + s.standIns.name("cgroup", name))
	}
}

func (s *scrubber) scrubBuildID(id *records.BuildID) {
	id.Filename = []byte(s.listedName(id.Misc, string(id.Filename)))
	id.BuildID = s.buildID(id.BuildID)
}

func (s *scrubber) scrubComm(comm *records.Comm) {
	comm.Comm = s.threadName(comm.Comm)
}

func (s *scrubber) scrubThreadMap(threads *records.ThreadMap) {
	for i := range threads.Entries {
		threads.Entries[i].Comm = s.threadName(threads.Entries[i].Comm)
	}
}

func (s *scrubber) scrubKsymbol(symbol *records.Ksymbol) {
	kernel := s.kernels.ofRecord(symbol.Misc, symbol.SampleID.ID, symbol.SampleID.PID)
	symbol.Addr = s.codeAddress(kernel, symbol.Addr, true)
	symbol.Name = s.symbolName(symbol.Name)
}

// scrubBPFEvent treats the tag as a build id, since it is a hash of the program.
func (s *scrubber) scrubBPFEvent(event *records.BPFEvent) {
	if s.take(ClassBuildIDs) {
		clear(event.Tag[:])
	}
}

func (s *scrubber) scrubDeferredChain(deferred *records.CallchainDeferred) {
	kernel := s.kernels.ofRecord(deferred.Misc, deferred.SampleID.ID, deferred.SampleID.PID)
	s.scrubChain(kernel, deferred.IPs)
	s.crash.seeFrames(deferred.IPs...)
}
