package records

import "math/bits"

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
	if reg < 0 || mask>>reg&1 == 0 {
		return 0, false
	}
	if i := bits.OnesCount64(mask & (1<<reg - 1)); i < len(r.Values) {
		return r.Values[i], true
	}
	return 0, false
}

// emptied returns empty registers with the capacity of r.
func (r *Regs) emptied() Regs {
	return Regs{Values: r.Values[:0], SIMD: SIMD{Vectors: r.SIMD.Vectors[:0], Predicates: r.SIMD.Predicates[:0]}}
}

func (r *Regs) layout(c *codec, name string, n int) {
	c.Object(name)
	c.U64("abi", (*uint64)(&r.ABI))
	if r.ABI != 0 {
		c.Hexes("regs", &r.Values, uint64(n))
	}
	if v := &r.SIMD; r.ABI&ABISIMD != 0 {
		c.U64("nr_vectors", &v.NumVectors)
		c.U64("vector_qwords", &v.VectorQwords)
		c.U64("nr_pred", &v.NumPredicates)
		c.U64("pred_qwords", &v.PredicateQwords)
		c.Hexes("vectors", &v.Vectors, product(v.NumVectors, v.VectorQwords))
		c.Hexes("predicates", &v.Predicates, product(v.NumPredicates, v.PredicateQwords))
	}
	c.EndObject()
}

// product saturates, so that an overflow cannot pass for a small count.
func product(a, b uint64) uint64 {
	if hi, lo := bits.Mul64(a, b); hi == 0 {
		return lo
	}
	return 1<<64 - 1
}
