package records

import (
	"math"
	"math/bits"
	"slices"
)

// An ABI is a bit set that says what kind of task the registers are of (PERF_SAMPLE_REGS_ABI_*).
// It is 0 if there are no registers, as for a kernel thread.
type ABI uint64

// The bits of an [ABI].
const (
	ABI32 ABI = 1 << iota
	ABI64
	ABISIMD // a SIMD block follows
)

// Regs are sampled registers. Package records/arch has their names.
type Regs struct {
	ABI ABI
	// Values has one entry for each set bit of the attr's register mask, lowest first.
	Values []uint64
	// SIMD counts only if ABI has [ABISIMD].
	SIMD SIMD
}

// SIMD holds vector and predicate registers, each a run of 64-bit words.
type SIMD struct {
	NumVectors, VectorQwords       uint64
	NumPredicates, PredicateQwords uint64
	Vectors, Predicates            []uint64
}

// Get returns register number reg, given the mask from the event's attr.
func (r *Regs) Get(mask uint64, reg int) (value uint64, ok bool) {
	if reg < 0 || mask&(1<<reg) == 0 {
		return 0, false
	}

	// The value comes after those of the lower registers in the mask.
	index := bits.OnesCount64(mask & (1<<reg - 1))
	if index >= len(r.Values) {
		return 0, false
	}
	return r.Values[index], true
}

// emptied returns empty registers with the capacity of r.
func (r *Regs) emptied() Regs {
	return Regs{
		Values: r.Values[:0],
		SIMD:   SIMD{Vectors: r.SIMD.Vectors[:0], Predicates: r.SIMD.Predicates[:0]},
	}
}

// clone returns a copy that shares no memory with r.
func (r *Regs) clone() Regs {
	c := *r
	c.Values = slices.Clone(r.Values)
	c.SIMD.Vectors = slices.Clone(r.SIMD.Vectors)
	c.SIMD.Predicates = slices.Clone(r.SIMD.Predicates)
	return c
}

// layout runs the registers of an event whose mask selects n of them.
func (r *Regs) layout(c *codec, name string, n int) {
	c.Object(name)
	c.U64("abi", (*uint64)(&r.ABI))
	if r.ABI != 0 {
		c.Hexes("regs", &r.Values, uint64(n))
	}
	if r.ABI&ABISIMD != 0 {
		r.SIMD.layout(c)
	}
	c.EndObject()
}

func (s *SIMD) layout(c *codec) {
	c.U64("nr_vectors", &s.NumVectors)
	c.U64("vector_qwords", &s.VectorQwords)
	c.U64("nr_pred", &s.NumPredicates)
	c.U64("pred_qwords", &s.PredicateQwords)
	c.Hexes("vectors", &s.Vectors, saturatingProduct(s.NumVectors, s.VectorQwords))
	c.Hexes("predicates", &s.Predicates, saturatingProduct(s.NumPredicates, s.PredicateQwords))
}

// saturatingProduct multiplies so that an overflow cannot pass for a small count.
func saturatingProduct(a, b uint64) uint64 {
	overflow, product := bits.Mul64(a, b)
	if overflow != 0 {
		return math.MaxUint64
	}
	return product
}
