package edit

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
	"github.com/goperfdata/go-perfdata/records"
)

// fieldOf returns the named field of a record's struct, or nil if it has none.
func fieldOf[T any](body records.Body, name string) *T {
	if f := reflect.ValueOf(body).Elem().FieldByName(name); f.IsValid() {
		p, _ := reflect.TypeAssert[*T](f.Addr())
		return p
	}
	return nil
}

// declaresMeta reports whether a record's content is in the Meta once lateMeta has run.
func declaresMeta(body records.Body) bool {
	switch b := body.(type) {
	case *records.Attr, *records.Feature, *records.TracingData, *records.EventType, *records.SimpleperfTracingData, *records.SimpleperfEventID:
		return true
	case *records.EventUpdate:
		return b.Kind == records.UpdateName
	}
	return false
}

// record writes anew every record that can have stale padding, which leaves that behind.
func (s *scrubber) record(rec *records.Record, next emit) error {
	body, err := s.decoder.Decode(rec)
	if err != nil {
		return err
	}
	if sample, ok := body.(*records.Sample); ok {
		const slackFields = header.SampleCPU | header.SampleStackUser | header.SampleIdentifier
		before := s.hits
		if s.scrubSample(sample); s.hits == before && s.meta.Events[sample.Event].Attr.SampleType&(slackFields|header.SampleRaw) == 0 {
			return next(rec)
		}
		return s.out.emit(rec, body, next)
	}
	if declaresMeta(body) {
		return s.fold()
	}
	if !s.keepRecord(body) {
		return s.drop(rec)
	}
	if extra := fieldOf[[]byte](body, "Extra"); extra != nil && s.hit(ClassOpaque, len(*extra) > 0) {
		*extra = nil
	}
	return s.out.emit(rec, body, next)
}

func (s *scrubber) keepRecord(body records.Body) bool {
	switch b := body.(type) {
	case *records.Mmap:
		s.mapping(b.Misc, &b.Addr, &b.Len, &b.Pgoff, &b.Filename)
	case *records.Mmap2:
		s.mapping(b.Misc, &b.Addr, &b.Len, &b.Pgoff, &b.Filename)
		if b.BuildID = s.buildID(b.BuildID); s.remove[ClassPaths] {
			b.Maj, b.Min, b.Ino, b.InoGeneration = 0, 0, 0, 0
		}
	case *records.BuildID:
		b.Filename, b.BuildID = []byte(s.fileName(string(b.Filename))), s.buildID(b.BuildID)
	case *records.Comm:
		b.Comm = s.name("task", b.Comm)
	case *records.ThreadMap:
		for i := range b.Entries {
			b.Entries[i].Comm = s.name("task", b.Entries[i].Comm)
		}
	case *records.Cgroup:
		if string(b.Path) != "/" && s.hitText(ClassCgroups, string(b.Path)) {
			b.Path = []byte("/" + s.standIn("cgroup", string(b.Path)))
		}
	case *records.Ksymbol:
		b.Addr, b.Name = s.address(b.Addr, true), s.name("symbol", b.Name)
	case *records.BPFEvent:
		if s.hit(ClassBuildIDs, true) {
			clear(b.Tag[:])
		}
	case *records.CallchainDeferred:
		s.chain(b.IPs)
	case *records.TextPoke, *records.SimpleperfKernelSymbol:
		return !s.hit(ClassKernelAddress, true)
	case *records.Lost, *records.LostSamples, *records.Fork, *records.Exit, *records.Throttle, *records.Unthrottle, *records.Read,
		*records.Switch, *records.SwitchCPUWide, *records.Namespaces, *records.Aux, *records.ItraceStart, *records.AuxOutputHWID,
		*records.FinishedRound, *records.FinishedInit, *records.IDIndex, *records.CPUMap, *records.EventUpdate, *records.TimeConv,
		*records.StatConfig, *records.Stat, *records.StatRound, *records.SchedstatCPU, *records.SchedstatDomain:
		// These hold only counts, times and ids.
	default:
		return !s.hitText(ClassOpaque, fmt.Sprint(body.Type(), " records"))
	}
	return true
}

func (s *scrubber) mapping(misc records.Misc, addr, length, pgoff *uint64, name *[]byte) {
	if kernelMode(misc) && s.remove[ClassKernelAddress] {
		start := max(*addr, *pgoff)
		if s.kernel.mapping(*name, addr, length, pgoff); start != max(*addr, *pgoff) {
			s.hitText(ClassKernelAddress, fmt.Sprintf("%s at %#x", *name, start))
		}
	}
	*name = []byte(s.fileName(string(*name)))
}

// address shifts a code address if it is the kernel's. kernel says so where the value may not.
func (s *scrubber) address(addr uint64, kernel bool) uint64 {
	if !s.remove[ClassKernelAddress] || !s.kernel.holds(addr, kernel) {
		return addr
	}
	moved := s.kernel.shift(addr)
	s.hit(ClassKernelAddress, moved != addr)
	return moved
}

func (s *scrubber) noteMap(rec *records.Record) {
	if t := rec.Type(); t != records.TypeMmap && t != records.TypeMmap2 {
		return
	}
	if body, err := s.decoder.Decode(rec); err == nil {
		addr, length := *fieldOf[uint64](body, "Addr"), *fieldOf[uint64](body, "Len")
		for i := range min((addr%(1<<32)+length)>>32+1, 256) {
			s.mapped[uint16(addr>>32+i)] = true
		}
	}
}

// stackContent reports whether an entry of a user callchain cannot be an address.
// Bits 48 to 55 may be the signature of a mapped one.
func (s *scrubber) stackContent(pc uint64) bool {
	if top := pc >> 56; top != 0 {
		return top != 0xff
	}
	return !s.mapped[uint16(pc>>32)] && (pc>>48 != 0 || looksLikeText(pc, 5))
}

// looksLikeText reports whether v is at least so many printable characters, and otherwise zeros.
func looksLikeText(v uint64, least int) bool {
	for ; v != 0; v >>= 8 {
		if c := byte(v); c >= ' ' && c <= '~' || c == '\n' || c == '\t' {
			least--
		} else if c != 0 {
			return false
		}
	}
	return least <= 0
}

func (s *scrubber) chain(chain records.Callchain) {
	if _, deferred := chain.Cookie(); deferred {
		chain = chain[:len(chain)-1]
	}
	if len(chain) > 0 && records.Context(chain[0]) == records.ContextUser && !s.kernel.arch.Is32 {
		var all uint64
		for _, pc := range chain[1:] {
			all |= pc
		}
		if all>>32 == 0 {
			return
		}
	}
	kernel := false
	for i, pc := range chain {
		switch {
		case records.Context(pc) >= records.ContextMax:
			kernel = kernelMode(records.Context(pc).Mode())
		case !kernel && s.hit(ClassStacks, s.stackContent(pc)):
			chain[i] = 0 // no address, but stack content that a broken frame pointer led to
		default:
			chain[i] = s.address(pc, kernel)
		}
	}
}

func (s *scrubber) scrubSample(sample *records.Sample) {
	sample.IP = s.address(sample.IP, kernelMode(sample.Misc))
	s.chain(sample.Callchain)
	for i := range sample.BranchStack {
		b := &sample.BranchStack[i]
		b.From, b.To = s.address(b.From, false), s.address(b.To, false)
	}
	// Data lies in regions that the kernel places apart from its code.
	if s.hit(ClassKernelAddress, s.kernel.arch.IsKernel(sample.Addr)) {
		sample.Addr = 0
	}
	if s.hit(ClassPhysical, sample.PhysAddr != 0) {
		sample.PhysAddr = 0
	}
	if s.hit(ClassStacks, len(sample.StackUser.Data) > 0) {
		sample.StackUser = records.Stack{}
	}
	for _, regs := range [...]*records.Regs{&sample.RegsUser, &sample.RegsIntr} {
		if s.hit(ClassRegisters, regs.ABI != 0 && (anySet(regs.Values) || anySet(regs.SIMD.Vectors) || anySet(regs.SIMD.Predicates))) {
			clear(regs.Values)
			clear(regs.SIMD.Vectors)
			clear(regs.SIMD.Predicates)
		}
	}
	if s.hit(ClassOpaque, len(sample.Aux)+len(sample.Extra) > 0) {
		sample.Aux, sample.Extra = nil, nil
	}
	if !wire.Zero(sample.Raw) {
		s.scrubRaw(sample)
	}
}

func anySet(values []uint64) bool {
	return slices.ContainsFunc(values, func(v uint64) bool { return v != 0 })
}

// scrubRaw starts from zeros and copies what is harmless, so that bytes between the fields go too.
func (s *scrubber) scrubRaw(sample *records.Sample) {
	e := &s.meta.Events[sample.Event]
	format := s.formats.Format(e.Attr.Config)
	s.raw = append(s.raw[:0], make([]byte, len(sample.Raw))...)
	if e.Attr.Type != header.TypeTracepoint || format == nil {
		// The raw data of perf record --off-cpu is the sample itself: a task, a time and a user stack.
		if e.Name != "offcpu-time" && s.hit(ClassOpaque, true) {
			sample.Raw = s.raw
		}
		return
	}
	if !s.remove[ClassTracepoints] {
		return
	}
	for i := range format.Fields {
		f := &format.Fields[i]
		v, err := f.Value(sample.Raw)
		if err != nil {
			continue
		}
		if f.Location == tracefmt.DataLoc || f.Location == tracefmt.RelLoc {
			copy(s.raw[f.Offset:], sample.Raw[f.Offset:f.Offset+f.Size])
		}
		switch {
		case f.Kind == tracefmt.String:
			s.hitText(ClassTracepoints, string(v.Text()))
		case f.Kind == tracefmt.Pointer || f.Kind == tracefmt.Array && f.ElemSize == 1:
			s.hit(ClassTracepoints, !wire.Zero(v.Bytes))
		case physicalField(f.Name) && s.hit(ClassPhysical, !wire.Zero(v.Bytes)):
		default:
			clean, _ := f.Value(s.raw) // it has the same length and the same locations
			for n := 0; n < min(v.Len(), clean.Len()); n++ {
				if !s.hit(ClassTracepoints, s.looksLikePointer(f, v.Uint(n)) || looksLikeText(v.Uint(n), 7)) {
					copy(clean.Bytes[n*f.ElemSize:], v.Bytes[n*f.ElemSize:][:f.ElemSize])
				}
			}
		}
	}
	sample.Raw = s.raw
}

func physicalField(name string) bool {
	return strings.HasSuffix(name, "pfn") || name == "phys" || name == "phys_addr" || name == "paddr"
}

// looksLikePointer catches addresses that a tracepoint declares as long, such as system call arguments.
func (s *scrubber) looksLikePointer(f *tracefmt.Field, v uint64) bool {
	const lowestMapped, smallNegative = 0x5500_0000_0000, 1 << 20
	if f.ElemSize == 4 {
		return strings.Contains(f.Type, "long") && s.kernel.arch.IsKernel(v) && v < 1<<32-smallNegative
	}
	return v >= lowestMapped && v < 1<<48 || v>>56 == 0xff && -v > smallNegative
}
