package records

import "github.com/goperfdata/go-perfdata/internal/wire"

// An Aux announces new data in an AUX buffer (PERF_RECORD_AUX). The bytes are in an [Auxtrace].
type Aux struct {
	Misc               Misc
	AuxOffset, AuxSize uint64
	Flags              uint64 // 1 truncated, 2 overwrite, 4 partial, 8 collision, 0xff00 PMU format
	Extra              []byte
	SampleID           SampleID
}

// Type returns [TypeAux].
func (*Aux) Type() Type { return TypeAux }

// Decode implements [Body].
func (m *Aux) Decode(r *Record) error {
	c := r.decoder(TypeAux, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *Aux) layout(c *codec) {
	c.misc(&m.Misc)
	c.U64("aux_offset", &m.AuxOffset)
	c.U64("aux_size", &m.AuxSize)
	c.Hex("flags", &m.Flags)
	c.extra(&m.Extra)
	c.trailer(&m.SampleID)
}

// An ItraceStart names the thread that an instruction trace starts in (PERF_RECORD_ITRACE_START).
type ItraceStart struct {
	Misc     Misc
	PID, TID int32
	Extra    []byte
	SampleID SampleID
}

// Type returns [TypeItraceStart].
func (*ItraceStart) Type() Type { return TypeItraceStart }

// Decode implements [Body].
func (m *ItraceStart) Decode(r *Record) error {
	c := r.decoder(TypeItraceStart, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *ItraceStart) layout(c *codec) {
	c.misc(&m.Misc)
	c.task(&m.PID, &m.TID)
	c.extra(&m.Extra)
	c.trailer(&m.SampleID)
}

// An AuxOutputHWID gives the hardware's id of the trailer's event in AUX data (PERF_RECORD_AUX_OUTPUT_HW_ID).
type AuxOutputHWID struct {
	Misc     Misc
	HWID     uint64
	Extra    []byte
	SampleID SampleID
}

// Type returns [TypeAuxOutputHWID].
func (*AuxOutputHWID) Type() Type { return TypeAuxOutputHWID }

// Decode implements [Body].
func (m *AuxOutputHWID) Decode(r *Record) error {
	c := r.decoder(TypeAuxOutputHWID, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *AuxOutputHWID) layout(c *codec) {
	c.misc(&m.Misc)
	c.U64("hw_id", &m.HWID)
	c.extra(&m.Extra)
	c.trailer(&m.SampleID)
}

// An AuxtraceType is a kind of hardware trace (PERF_AUXTRACE_*).
type AuxtraceType uint32

// The kinds of hardware trace.
const (
	AuxtraceIntelPT AuxtraceType = iota + 1
	AuxtraceIntelBTS
	AuxtraceCoreSight
	AuxtraceArmSPE
	AuxtraceS390CPUMSF
	AuxtraceHisiPTT
	AuxtraceVPADTL
)

// An AuxtraceInfo says what the [Auxtrace] records hold (PERF_RECORD_AUXTRACE_INFO).
type AuxtraceInfo struct {
	AuxtraceType AuxtraceType
	Priv         []uint64 // defined by the type
	Extra        []byte
}

// Type returns [TypeAuxtraceInfo].
func (*AuxtraceInfo) Type() Type { return TypeAuxtraceInfo }

// Decode implements [Body].
func (m *AuxtraceInfo) Decode(r *Record) error {
	c := r.decoder(TypeAuxtraceInfo, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *AuxtraceInfo) layout(c *codec) {
	c.U32("auxtrace_type", (*uint32)(&m.AuxtraceType))
	c.Reserved("reserved", 4)
	c.Hexes("priv", &m.Priv, c.Fit(8, len(m.Priv)))
	c.extra(&m.Extra)
}

// An Auxtrace is a piece of hardware trace (PERF_RECORD_AUXTRACE). The pieces with the same Idx form one stream.
type Auxtrace struct {
	AuxOffset uint64 // of Data in the stream
	Reference uint64
	Idx       uint32
	TID, CPU  int32 // -1 for a trace of a whole CPU, or of a thread on any CPU
	Extra     []byte
	Data      []byte // may be larger than a record; the encoder pads it to 8 bytes
}

// Type returns [TypeAuxtrace].
func (*Auxtrace) Type() Type { return TypeAuxtrace }

// Decode implements [Body].
func (m *Auxtrace) Decode(r *Record) error {
	c := r.decoder(TypeAuxtrace, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *Auxtrace) layout(c *codec) {
	size, pad := c.payloadSize(8, len(m.Data))
	c.U64("aux_offset", &m.AuxOffset)
	c.U64("reference", &m.Reference)
	c.U32("idx", &m.Idx)
	c.I32("tid", &m.TID)
	c.I32("cpu", &m.CPU)
	c.Reserved("reserved", 4)
	c.extra(&m.Extra)

	c.payload(&m.Data, size)
	c.Zeros(pad)
}

// payloadSize runs the size field of a payload of n bytes. It returns the
// size of the payload itself, and the padding that the encoder adds to it.
func (c *codec) payloadSize(width, n int) (size uint64, pad int) {
	if c.Decoding() {
		size = c.Count("size", width, 0)
		return size, c.Padding(int(size), 0)
	}

	pad = c.Padding(n, 0)
	c.Count("size", width, n+pad)
	return uint64(n), pad
}

// An AuxtraceError reports trace data that perf could not decode (PERF_RECORD_AUXTRACE_ERROR).
type AuxtraceError struct {
	ErrorType, Code  uint32
	CPU, PID, TID    int32
	Fmt              uint32 // 1 adds Time; 2 adds MachinePID and VCPU
	IP, Time         uint64
	Msg              []byte
	MachinePID, VCPU int32
	Extra            []byte
}

// The versions in [AuxtraceError.Fmt].
const (
	auxtraceErrorWithTime  = 1
	auxtraceErrorWithGuest = 2
)

const auxtraceErrorMsgSize = 64

// Type returns [TypeAuxtraceError].
func (*AuxtraceError) Type() Type { return TypeAuxtraceError }

// Decode implements [Body].
func (m *AuxtraceError) Decode(r *Record) error {
	c := r.decoder(TypeAuxtraceError, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *AuxtraceError) layout(c *codec) {
	if c.Decoding() {
		*m = AuxtraceError{}
	}
	c.U32("error_type", &m.ErrorType)
	c.U32("code", &m.Code)
	c.I32("cpu", &m.CPU)
	c.task(&m.PID, &m.TID)
	c.U32("fmt", &m.Fmt)
	c.Hex("ip", &m.IP)

	if m.Fmt >= auxtraceErrorWithTime {
		c.U64("time", &m.Time)
	}
	if m.Fmt < auxtraceErrorWithGuest {
		c.name("msg", &m.Msg)
		return
	}

	// With fields after it, the message takes all of its array.
	wire.Chars(&c.Codec, "msg", &m.Msg, auxtraceErrorMsgSize)
	c.I32("machine_pid", &m.MachinePID)
	c.I32("vcpu", &m.VCPU)
	c.extra(&m.Extra)
}

// A TimeConv converts a hardware counter to perf time (PERF_RECORD_TIME_CONV).
type TimeConv struct {
	TimeShift, TimeMult, TimeZero uint64
	// Short selects the older form, which ends here.
	Short                             bool
	TimeCycles, TimeMask              uint64
	CapUserTimeZero, CapUserTimeShort uint8
	Extra                             []byte
}

// Type returns [TypeTimeConv].
func (*TimeConv) Type() Type { return TypeTimeConv }

// Decode implements [Body].
func (m *TimeConv) Decode(r *Record) error {
	c := r.decoder(TypeTimeConv, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *TimeConv) layout(c *codec) {
	if c.Decoding() {
		*m = TimeConv{}
	}
	c.U64("time_shift", &m.TimeShift)
	c.U64("time_mult", &m.TimeMult)
	c.U64("time_zero", &m.TimeZero)

	const newerFieldsSize = 24
	if !c.Variant("short", &m.Short, len(c.Left()) < newerFieldsSize) {
		c.U64("time_cycles", &m.TimeCycles)
		c.Hex("time_mask", &m.TimeMask)
		c.U8("cap_user_time_zero", &m.CapUserTimeZero)
		c.U8("cap_user_time_short", &m.CapUserTimeShort)
		c.Reserved("reserved", 6)
	}
	c.extra(&m.Extra)
}

// Nanoseconds converts a counter value to the time that samples have.
func (m *TimeConv) Nanoseconds(cycles uint64) uint64 {
	// A counter of fewer than 64 bits wraps, so only its distance from TimeCycles counts.
	if m.CapUserTimeShort != 0 {
		elapsed := (cycles - m.TimeCycles) & m.TimeMask
		cycles = m.TimeCycles + elapsed
	}

	// This is (cycles * TimeMult) >> TimeShift, in two parts so that the product does not overflow.
	quotient := cycles >> m.TimeShift
	remainder := cycles & (1<<m.TimeShift - 1)
	return m.TimeZero + quotient*m.TimeMult + (remainder*m.TimeMult)>>m.TimeShift
}
