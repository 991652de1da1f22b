package header

import (
	"fmt"
	"math/bits"

	"github.com/goperfdata/go-perfdata/internal/wire"
)

const (
	minAttrSize   = 64  // the first version
	knownAttrSize = 176 // up to the last field that Attr has
	maxAttrSize   = 1 << 16
	// attrSizeOffset is where an attr states its size, after its type.
	attrSizeOffset = 4
)

// precise_ip is the one field among the flags that has more than one bit.
const (
	preciseShift = 15
	preciseWidth = 2
	maxPreciseIP = 1<<preciseWidth - 1
)

// attrSizes are the sizes that kernels have defined.
var attrSizes = [...]uint32{64, 72, 80, 96, 104, 112, 120, 128, 136, 144, 176}

// An Attr is the configuration of one event (perf_event_attr). It is comparable. Where the kernel has
// a union, the field has the name of its first member. The zero Attr is the hardware event cycles,
// with no field in its samples.
type Attr struct {
	Type EventType
	// Size is the encoded size. Fields beyond it read as zero. When it is 0,
	// Append picks the smallest that fits, which the most versions of perf accept.
	Size             uint32
	Config           uint64
	SamplePeriod     uint64 // a rate in Hz if Flags has FlagFreq
	SampleType       SampleType
	ReadFormat       ReadFormat
	Flags            Flags
	PreciseIP        uint8  // 0 to 3
	WakeupEvents     uint32 // bytes if Flags has FlagWatermark
	BPType           uint32
	Config1          uint64
	Config2          uint64
	BranchSampleType BranchSampleType
	SampleRegsUser   uint64
	SampleStackUser  uint32
	ClockID          int32
	SampleRegsIntr   uint64
	AuxWatermark     uint32
	SampleMaxStack   uint16
	Reserved2        uint16
	AuxSampleSize    uint32
	AuxAction        uint32 // bit 0 aux_start_paused, 1 aux_pause, 2 aux_resume
	SigData          uint64
	Config3          uint64
	Config4          uint64

	SampleSIMDRegsEnabled   uint16
	SampleSIMDPredRegQwords uint16
	SampleSIMDVecRegQwords  uint16
	Reserved4               uint16
	SampleSIMDPredRegIntr   uint32
	SampleSIMDPredRegUser   uint32
	SampleSIMDVecRegIntr    uint64
	SampleSIMDVecRegUser    uint64

	// Tail holds the bytes from offset 176 on, without trailing zeros.
	Tail string
}

// layout runs all known fields. The callers cut or extend the bytes to Size.
func (a *Attr) layout(c *wire.Codec) {
	if c.Parsing() {
		a.Type = EventType(c.ParseEnum("type", 32, eventTypeNames))
	} else {
		c.U32("type", (*uint32)(&a.Type))
	}
	c.U32("size", &a.Size)

	// Text always has the type and the size, and other fields only if they are set.
	c.OmitZeros()
	c.Hex("config", &a.Config)
	c.U64("sample_period", &a.SamplePeriod)
	wire.Flags(c, "sample_type", &a.SampleType, 8, sampleTypeNames)
	wire.Flags(c, "read_format", &a.ReadFormat, 8, readFormatNames)
	a.layoutFlags(c)
	c.U32("wakeup_events", &a.WakeupEvents)
	c.U32("bp_type", &a.BPType)
	c.Hex("config1", &a.Config1)

	// Kernels have added the fields from here on one after another.
	c.Hex("config2", &a.Config2)
	wire.Flags(c, "branch_sample_type", &a.BranchSampleType, 8, branchSampleNames)
	c.Hex("sample_regs_user", &a.SampleRegsUser)
	c.U32("sample_stack_user", &a.SampleStackUser)
	c.I32("clockid", &a.ClockID)
	c.Hex("sample_regs_intr", &a.SampleRegsIntr)
	c.U32("aux_watermark", &a.AuxWatermark)
	c.U16("sample_max_stack", &a.SampleMaxStack)
	c.U16("reserved_2", &a.Reserved2)
	c.U32("aux_sample_size", &a.AuxSampleSize)
	a.layoutAuxAction(c)
	c.Hex("sig_data", &a.SigData)
	c.Hex("config3", &a.Config3)
	c.Hex("config4", &a.Config4)

	c.U16("sample_simd_regs_enabled", &a.SampleSIMDRegsEnabled)
	c.U16("sample_simd_pred_reg_qwords", &a.SampleSIMDPredRegQwords)
	c.U16("sample_simd_vec_reg_qwords", &a.SampleSIMDVecRegQwords)
	c.U16("reserved_4", &a.Reserved4)
	c.U32("sample_simd_pred_reg_intr", &a.SampleSIMDPredRegIntr)
	c.U32("sample_simd_pred_reg_user", &a.SampleSIMDPredRegUser)
	c.Hex("sample_simd_vec_reg_intr", &a.SampleSIMDVecRegIntr)
	c.Hex("sample_simd_vec_reg_user", &a.SampleSIMDVecRegUser)

	tail := []byte(a.Tail)
	c.Rest("tail", &tail)
	a.Tail = string(trimZeros(tail))
}

// layoutFlags runs the C bit field that holds the flags and precise_ip. A big-endian compiler allocates
// its fields from the top, so the word is mirrored, except that precise_ip keeps the order of its two bits.
func (a *Attr) layoutFlags(c *wire.Codec) {
	if !c.Binary() {
		wire.Flags(c, "flags", &a.Flags, 8, flagNames)
		c.U8("precise_ip", &a.PreciseIP)
		return
	}
	if a.PreciseIP > maxPreciseIP {
		c.Invalid("precise_ip", "is above 3")
	}

	// Pack the word, for the encoder.
	word := uint64(a.Flags)
	shift := preciseShift
	if c.Big() {
		word = bits.Reverse64(word)
		shift = 64 - preciseShift - preciseWidth
	}
	word |= uint64(a.PreciseIP) << shift

	c.U64("flags", &word)

	// Unpack it, for the decoder.
	a.PreciseIP = uint8((word >> shift) & maxPreciseIP)
	word &^= maxPreciseIP << shift
	if c.Big() {
		word = bits.Reverse64(word)
	}
	a.Flags = Flags(word)
}

// layoutAuxAction runs a C bit field of single bits, which is mirrored in big-endian.
func (a *Attr) layoutAuxAction(c *wire.Codec) {
	if !c.Big() {
		c.U32("aux_action", &a.AuxAction)
		return
	}

	mirrored := bits.Reverse32(a.AuxAction)
	c.U32("aux_action", &mirrored)
	a.AuxAction = bits.Reverse32(mirrored)
}

func trimZeros(b []byte) []byte {
	for len(b) > 0 && b[len(b)-1] == 0 {
		b = b[:len(b)-1]
	}
	return b
}

// Decode reads an attr from b. It uses as much of b as the attr's own size
// field says, and Size is the number of bytes used.
func (a *Attr) Decode(b []byte, order ByteOrder) error {
	*a = Attr{}
	if len(b) < minAttrSize {
		return fmt.Errorf("%w: an attr of %d bytes", ErrTruncated, len(b))
	}

	size := order.Uint32(b[attrSizeOffset:])
	if size == 0 {
		size = minAttrSize
	}
	if uint64(size) > uint64(len(b)) {
		size = uint32(len(b))
	}
	if size < minAttrSize || size > maxAttrSize {
		return fmt.Errorf("%w: attr.size is %d", ErrCorrupt, size)
	}

	// The fields that an older attr lacks read as zero.
	extended := make([]byte, max(size, knownAttrSize))
	copy(extended, b[:size])

	c := wire.Decoder(extended, 0, order == BigEndian, nil)
	a.layout(&c)
	a.Size = size
	return c.Err()
}

// MinSize returns the smallest size that holds every non-zero field and that a kernel has defined.
func (a Attr) MinSize() uint32 {
	c := wire.Encoder(nil, false, nil)
	a.layout(&c)
	used := len(trimZeros(c.Output()))

	for _, size := range attrSizes {
		if int(size) >= used {
			return size
		}
	}
	return uint32(wire.AlignUp(used, 8))
}

// Append appends the encoded attr to dst. It fails if a non-zero field lies beyond Size.
func (a Attr) Append(dst []byte, order ByteOrder) ([]byte, error) {
	if a.Size == 0 {
		a.Size = a.MinSize()
	}

	c := wire.Encoder(nil, order == BigEndian, nil)
	a.layout(&c)
	if err := c.Err(); err != nil {
		return dst, err
	}

	used := trimZeros(c.Output())
	if a.Size < minAttrSize || a.Size > maxAttrSize || len(used) > int(a.Size) {
		return dst, fmt.Errorf("attr.size is %d, but the fields in use need %d", a.Size, a.MinSize())
	}

	zeros := make([]byte, int(a.Size)-len(used))
	dst = append(dst, used...)
	return append(dst, zeros...), nil
}

// String returns the non-zero fields as key=value text.
func (a Attr) String() string {
	c := wire.Printer(nil, wire.Plain, nil)
	a.layout(&c)
	return string(c.Output())
}

// MarshalJSON returns the non-zero fields under the kernel's names.
func (a Attr) MarshalJSON() ([]byte, error) {
	c := wire.Printer([]byte{'{'}, wire.Lossless, nil)
	a.layout(&c)
	return append(c.Output(), '}'), c.Err()
}

// UnmarshalJSON is the inverse of MarshalJSON. The type may also be a name, such as "software".
// An unknown key is an error.
func (a *Attr) UnmarshalJSON(b []byte) error {
	c := wire.Parser(b, nil)
	*a = Attr{}
	a.layout(&c)
	c.EndObject()
	return c.Err()
}
