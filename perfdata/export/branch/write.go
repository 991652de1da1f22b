package branch

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
)

// A row is a branch or a range, with its count.
type row struct {
	from, to uint64
	count
}

// sum adds up the traces by the two addresses that pick returns, and sorts the result.
// A trace for which it returns false is skipped.
func (p *Profile) sum(pick func(trace) (from, to uint64, ok bool)) []row {
	rows := map[[2]uint64]row{}
	for key, c := range p.tally.traces {
		from, to, ok := pick(key)
		if !ok {
			continue
		}

		addresses := [2]uint64{from, to}
		r := rows[addresses]
		r.from = from
		r.to = to
		r.taken += c.taken
		r.mispredicted += c.mispredicted
		rows[addresses] = r
	}

	return slices.SortedFunc(maps.Values(rows), func(a, b row) int {
		return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to))
	})
}

// WriteBOLT writes BOLT's pre-aggregated format, for perf2bolt --pa.
//
// A branch and the range after it are one T line. From separate B and F lines BOLT cannot tell
// that a range follows a return, and loses the edge from the call to the block after it.
// A T line has no mispredictions, so a B line has those, and the branches that no range follows.
func (p *Profile) WriteBOLT(w io.Writer) error {
	traces := slices.SortedFunc(maps.Keys(p.tally.traces), func(a, b trace) int {
		return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to), cmp.Compare(a.end, b.end))
	})

	out := bufio.NewWriter(w)
	for _, t := range traces {
		if t.end != outside {
			fmt.Fprintf(out, "T %s %x %x %d\n", boltAddress(t.from), t.to, t.end, p.tally.traces[t].taken)
		}
	}

	branches := p.sum(func(t trace) (uint64, uint64, bool) { return t.from, t.to, true })
	for _, r := range branches {
		var withoutRange uint64
		if c := p.tally.traces[trace{from: r.from, to: r.to, end: outside}]; c != nil {
			withoutRange = c.taken
		}
		if withoutRange > 0 || r.mispredicted > 0 {
			fmt.Fprintf(out, "B %s %s %d %d\n", boltAddress(r.from), boltAddress(r.to), withoutRange, r.mispredicted)
		}
	}
	return out.Flush()
}

func boltAddress(address uint64) string {
	if address == outside {
		return "X:0"
	}
	return fmt.Sprintf("%x", address)
}

// WriteLLVM writes LLVM's unsymbolized profile, for llvm-profgen --unsymbolized-profile.
// The format has no branches that leave the binary, and takes the PLT to be outside it.
func (p *Profile) WriteLLVM(w io.Writer) error {
	const (
		pageSize = 4096 // llvm-profgen takes this on every architecture
		external = 1    // its address for a source outside the binary; less the base, it wraps around
	)
	base := p.codeStart &^ (pageSize - 1)

	inside := func(address uint64) bool { return address != outside && !p.plt.contains(address) }
	ranges := p.sum(func(t trace) (uint64, uint64, bool) { return t.to, t.end, inside(t.to) && inside(t.end) })
	branches := p.sum(func(t trace) (uint64, uint64, bool) {
		if !inside(t.from) {
			return external, t.to, inside(t.to)
		}
		return t.from, t.to, inside(t.to)
	})

	out := bufio.NewWriter(w)
	writeList(out, ranges, "-", base)
	writeList(out, branches, "->", base)
	return out.Flush()
}

// WriteAutoFDO writes AutoFDO's text format, for create_gcov --profiler=text.
// The format has no branches that enter or leave the binary.
func (p *Profile) WriteAutoFDO(w io.Writer) error {
	ranges := p.sum(func(t trace) (uint64, uint64, bool) { return t.to, t.end, t.end != outside })
	branches := p.sum(func(t trace) (uint64, uint64, bool) {
		return t.from, t.to, t.from != outside && t.to != outside
	})

	out := bufio.NewWriter(w)
	writeList(out, ranges, "-", p.fileStart)
	fmt.Fprintln(out, 0) // no single addresses
	writeList(out, branches, "->", p.fileStart)
	return out.Flush()
}

// writeList writes the number of rows, and then each with its addresses relative to base.
func writeList(out *bufio.Writer, rows []row, separator string, base uint64) {
	fmt.Fprintln(out, len(rows))
	for _, r := range rows {
		fmt.Fprintf(out, "%x%s%x:%d\n", r.from-base, separator, r.to-base, r.taken)
	}
}
