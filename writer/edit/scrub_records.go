package edit

import (
	"fmt"
	"reflect"

	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/records"
)

// fieldOf returns the named field of a record's struct, or nil if it has none.
func fieldOf[T any](body records.Body, name string) *T {
	field := reflect.ValueOf(body).Elem().FieldByName(name)
	if !field.IsValid() {
		return nil
	}
	pointer, _ := reflect.TypeAssert[*T](field.Addr())
	return pointer
}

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

	extra := fieldOf[[]byte](body, "Extra")
	if extra != nil && len(*extra) > 0 && s.take(ClassOpaque) {
		*extra = nil
	}
	return s.out.emit(rec, body, next)
}

// scrubBody scrubs any record but a sample in place, and reports whether it stays.
func (s *scrubber) scrubBody(body records.Body) bool {
	switch b := body.(type) {
	case *records.Mmap:
		s.scrubMmap(b)
	case *records.Mmap2:
		s.scrubMmap2(b)
	case *records.BuildID:
		b.Filename = []byte(s.fileName(string(b.Filename)))
		b.BuildID = s.buildID(b.BuildID)
	case *records.Comm:
		b.Comm = s.name("task", b.Comm)
	case *records.ThreadMap:
		for i := range b.Entries {
			b.Entries[i].Comm = s.name("task", b.Entries[i].Comm)
		}
	case *records.Cgroup:
		s.scrubCgroup(b)
	case *records.Ksymbol:
		kernel := s.kernels.ofRecord(b.Misc, b.SampleID.ID, b.SampleID.PID)
		b.Addr = s.codeAddress(kernel, b.Addr, true)
		b.Name = s.name("symbol", b.Name)
	case *records.BPFEvent:
		if s.take(ClassBuildIDs) { // the tag is a hash of the program
			clear(b.Tag[:])
		}
	case *records.CallchainDeferred:
		kernel := s.kernels.ofRecord(b.Misc, b.SampleID.ID, b.SampleID.PID)
		s.scrubChain(kernel, b.IPs)
	case *records.TextPoke, *records.SimpleperfKernelSymbol:
		return !s.take(ClassKernelAddress)
	case *records.Lost, *records.LostSamples, *records.Throttle, *records.Unthrottle, *records.Read,
		*records.Fork, *records.Exit, *records.Switch, *records.SwitchCPUWide, *records.Namespaces,
		*records.Aux, *records.ItraceStart, *records.AuxOutputHWID, *records.TimeConv,
		*records.FinishedRound, *records.FinishedInit, *records.IDIndex, *records.CPUMap, *records.EventUpdate,
		*records.StatConfig, *records.Stat, *records.StatRound, *records.SchedstatCPU, *records.SchedstatDomain:
		// These hold only counts, times and ids.
	default:
		return !s.takeText(ClassOpaque, fmt.Sprint(body.Type(), " records"))
	}
	return true
}

func (s *scrubber) scrubMmap(m *records.Mmap) {
	asMmap2, _ := replay.AsMap(m)
	moved := s.shiftedRange(&asMmap2)
	m.Addr = moved.addr
	m.Len = moved.length
	m.Pgoff = moved.pgoff
	m.Filename = []byte(s.fileName(string(m.Filename)))
}

func (s *scrubber) scrubMmap2(m *records.Mmap2) {
	moved := s.shiftedRange(m)
	m.Addr = moved.addr
	m.Len = moved.length
	m.Pgoff = moved.pgoff
	m.Filename = []byte(s.fileName(string(m.Filename)))
	m.BuildID = s.buildID(m.BuildID)

	// A device and an inode are another way to spell a path.
	if s.removes[ClassPaths] {
		m.Maj = 0
		m.Min = 0
		m.Ino = 0
		m.InoGeneration = 0
	}
}

func (s *scrubber) scrubCgroup(cgroup *records.Cgroup) {
	name := string(cgroup.Path)
	if name != "/" && s.takeText(ClassCgroups, name) {
		cgroup.Path = []byte("/" + s.standIns.name("cgroup", name))
	}
}
