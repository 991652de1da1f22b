package records

import (
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
)

// rawLengthSize is the size of the length before raw data, the only one in a sample that is not a word.
const rawLengthSize = 4

// A Sample is one overflow of a counter (PERF_RECORD_SAMPLE). The sample type
// of its event selects the fields that the record has. The others are zero or empty.
//
// Raw, Aux, Extra and StackUser.Data are borrowed from the record. The next Decode overwrites the
// other slices, so assigning a Sample does not keep them; [Sample.Clone] does.
// To move a decoded sample to another event, set Event and clear ID.
type Sample struct {
	Misc Misc
	// Event is the index of the sample's event.
	Event int

	IP       uint64
	PID, TID int32
	Time     uint64
	Addr     uint64
	ID       uint64 // ID and IDENTIFIER; if it is 0, the encoder picks one of Event's
	StreamID uint64
	CPU      int32
	Period   uint64 // the PERIOD field alone; see also [Record.Period]

	Read      Counts
	Callchain Callchain
	// Raw is the event's own data, with padding. It is never byte-swapped.
	Raw         []byte
	BranchStack []Branch // newest first
	HWIndex     int64    // of the newest branch in the hardware's buffer; -1 if unknown
	RegsUser    Regs
	StackUser   Stack
	Weight      Weight
	DataSrc     DataSrc
	Transaction Transaction
	RegsIntr    Regs

	PhysAddr     uint64
	Cgroup       uint64
	DataPageSize uint64
	CodePageSize uint64
	Aux          []byte
	PointerAuth  PointerAuth

	// Extra holds bytes that no known bit of the sample type explains.
	Extra []byte
}

// Clone returns a copy that shares no memory with s or its record. Assigning a Sample does share it.
func (s *Sample) Clone() *Sample {
	c := *s
	c.Read.Values = slices.Clone(s.Read.Values)
	c.Callchain = slices.Clone(s.Callchain)
	c.Raw = slices.Clone(s.Raw)
	c.BranchStack = slices.Clone(s.BranchStack)
	c.RegsUser = s.RegsUser.clone()
	c.StackUser.Data = slices.Clone(s.StackUser.Data)
	c.RegsIntr = s.RegsIntr.clone()
	c.Aux = slices.Clone(s.Aux)
	c.Extra = slices.Clone(s.Extra)
	return &c
}

// A Weight is the cost of a sample. With [header.SampleWeightStruct] it has three parts.
type Weight uint64

// Parts splits a weight struct into the weight, the instruction latency and a
// third value: retire latency on x86, pipeline cycles on powerpc.
func (w Weight) Parts() (var1 uint32, var2, var3 uint16) {
	return uint32(w), uint16(w >> 32), uint16(w >> 48)
}

// PointerAuth is the field that was proposed for arm64 as PERF_SAMPLE_ARCH_1.
// It is read and written only for an event with [header.Event.PointerAuth].
type PointerAuth struct {
	EnabledKeys        uint64 // bits 0 to 4: IA, IB, DA, DB, GA
	InsnMask, DataMask uint64 // the signature bits of a pointer
}

// Type returns [TypeSample].
func (*Sample) Type() Type { return TypeSample }

func (s *Sample) layout(c *codec) {
	if c.Decoding() {
		// Only the capacity of the lists is kept.
		*s = Sample{
			Read:        Counts{Values: s.Read.Values[:0]},
			Callchain:   s.Callchain[:0],
			BranchStack: s.BranchStack[:0],
			RegsUser:    s.RegsUser.emptied(),
			RegsIntr:    s.RegsIntr.emptied(),
		}
	}

	c.misc(&s.Misc)
	l := c.selectEvent(&s.Event)
	if c.Annotating() {
		c.NoteText("event_name", l.quotedName)
	}
	if c.Encoding() && l.index != 0 && !c.schema.findsSampleID(l) {
		c.Invalid("event", "several events need IDENTIFIER in each sample_type to be told apart")
	}

	s.layoutFixed(c, l)
	if l.has(header.SampleRead) {
		s.Read.layout(c, l.readFormat)
	}
	if l.has(header.SampleCallchain) {
		s.Callchain.layout(c, "callchain")
	}
	if l.has(header.SampleRaw) {
		// The padding makes the length and the data together a whole number of words.
		c.PaddedBytes("raw", &s.Raw, rawLengthSize, rawLengthSize)
	}
	if l.has(header.SampleBranchStack) {
		s.layoutBranches(c, l)
	}
	s.layoutTail(c, l)
}

// layoutFixed runs the fields before the first list.
func (s *Sample) layoutFixed(c *codec, l *eventLayout) {
	var id uint64
	if l.has(header.SampleIdentifier) {
		id = c.id(&s.ID, l, c.schema.sampleID)
	}
	if l.has(header.SampleIP) {
		c.Hex("ip", &s.IP)
	}
	c.defaultMode(&s.Misc, s.IP)
	if l.has(header.SampleTID) {
		c.task(&s.PID, &s.TID)
	}
	if l.has(header.SampleTime) {
		c.U64("time", &s.Time)
	}
	if l.has(header.SampleAddr) {
		c.Hex("addr", &s.Addr)
	}

	// Beside IDENTIFIER, ID only repeats it.
	if l.has(header.SampleID) {
		if l.has(header.SampleIdentifier) {
			c.Echo("second_id", wordSize, id)
		} else {
			c.id(&s.ID, l, c.schema.sampleID)
		}
	}

	if l.has(header.SampleStreamID) {
		c.U64("stream_id", &s.StreamID)
	}
	if l.has(header.SampleCPU) {
		c.I32("cpu", &s.CPU)
		c.Reserved("res", 4)
	}
	if l.has(header.SamplePeriod) {
		c.U64("period", &s.Period)
	}
}

// layoutTail runs the fields after the branch stack.
func (s *Sample) layoutTail(c *codec, l *eventLayout) {
	if l.has(header.SampleRegsUser) {
		s.RegsUser.layout(c, "regs_user", l.regsUser)
	}
	if l.has(header.SampleStackUser) {
		s.StackUser.layout(c)
	}

	if l.has(header.SampleWeightStruct) && !c.Binary() {
		s.Weight.layoutParts(c)
	} else if l.has(header.SampleWeight | header.SampleWeightStruct) {
		c.U64("weight", (*uint64)(&s.Weight))
	}
	if l.has(header.SampleDataSrc) {
		c.Hex("data_src", (*uint64)(&s.DataSrc))
		if c.Annotating() {
			s.DataSrc.annotate(c)
		}
	}
	if l.has(header.SampleTransaction) {
		c.Hex("transaction", (*uint64)(&s.Transaction))
		if c.Annotating() {
			c.Note("transaction_names", s.Transaction.String())
		}
	}

	if l.has(header.SampleRegsIntr) {
		s.RegsIntr.layout(c, "regs_intr", l.regsIntr)
	}
	if l.has(header.SamplePhysAddr) {
		c.Hex("phys_addr", &s.PhysAddr)
	}
	if l.has(header.SampleCgroup) {
		c.U64("cgroup", &s.Cgroup)
	}
	if l.has(header.SampleDataPageSize) {
		c.U64("data_page_size", &s.DataPageSize)
	}
	if l.has(header.SampleCodePageSize) {
		c.U64("code_page_size", &s.CodePageSize)
	}

	if l.has(header.SampleAux) {
		c.PaddedBytes("aux", &s.Aux, 8, 0)
	}
	if l.has(header.SampleArch1) {
		c.Hex("enabled_keys", &s.PointerAuth.EnabledKeys)
		c.Hex("insn_mask", &s.PointerAuth.InsnMask)
		c.Hex("data_mask", &s.PointerAuth.DataMask)
	}
	c.Rest("extra", &s.Extra)
}

// layoutParts is the text of a weight struct.
func (w *Weight) layoutParts(c *codec) {
	var1, var2, var3 := w.Parts()
	c.U32("weight", &var1)
	c.U16("var2_w", &var2)
	c.U16("var3_w", &var3)
	if c.Fills() {
		*w = Weight(var1) | Weight(var2)<<32 | Weight(var3)<<48
	}
}

// A Stack is a copy of the top of the user stack.
type Stack struct {
	// Data holds the valid bytes (dyn_size of them), from the stack pointer upwards.
	Data []byte
	// Size is the room that the record has for Data. The encoder raises it to fit.
	Size uint64
}

// layout runs a stack: its size, that many bytes, and then how many of them are valid.
// A stack of size 0 has nothing after the size.
func (s *Stack) layout(c *codec) {
	c.Object("stack_user")

	size := s.Size
	used := uint64(len(s.Data))
	if size < used {
		size = uint64(wire.AlignUp(len(s.Data), wordSize))
	}
	c.U64("size", &size)
	if c.Fills() {
		s.Size = size
		s.Data = nil
	}

	// The number of valid bytes comes after them, so the decoder looks ahead.
	if c.Decoding() && size != 0 {
		left := c.Left()
		if size > uint64(len(left)) || len(left)-int(size) < wordSize {
			c.Fail("stack_user", header.ErrTruncated)
			return
		}
		used = wire.Load(left[size:size+wordSize], c.Big())
	}

	// Text may give data without a size. Any data is let in, and the encoder makes room for it.
	if c.Parsing() && size == 0 && c.Has("data") {
		size = MaxSize
	}

	if size != 0 {
		c.Partial("data", &s.Data, used, size)
		c.Count("dyn_size", wordSize, len(s.Data))
	}
	c.EndObject()
}
