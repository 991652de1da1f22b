package branch_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/perfdata/export/branch"
)

// testdata has a PIE that lld linked, a recording of two runs of it, and what the
// tools make of those with perf. "go test -run Committed -update" writes them anew.

func committedProfile(t *testing.T) *branch.Profile {
	profile, err := collect(t, read(t, "testdata/perf.data"), openBinary(t, "testdata/app"), nil)
	check(t, err)
	return profile
}

func number(t *testing.T, digits string, base int) uint64 {
	t.Helper()
	n, err := strconv.ParseUint(digits, base, 64)
	check(t, err)
	return n
}

func TestLLVMEqualsTheUnsymbolizedProfileOfLLVMProfgen(t *testing.T) {
	want := strings.Fields(string(read(t, "testdata/llvm-profgen.txt")))
	equal(t, "lines", strings.Fields(written(t, committedProfile(t).WriteLLVM)), want)
}

func TestAutoFDOCountsFromTheFirstSegmentAndHasNoOutsideSources(t *testing.T) {
	const llvmBase = 0x1000 // the page of the code; the first segment is at 0

	var ranges, branches []string
	for _, line := range strings.Fields(string(read(t, "testdata/llvm-profgen.txt"))) {
		var from, to, count uint64
		if _, err := fmt.Sscanf(line, "%x-%x:%d", &from, &to, &count); err == nil {
			ranges = append(ranges, fmt.Sprintf("%x-%x:%d", from+llvmBase, to+llvmBase, count))
		}
		if _, err := fmt.Sscanf(line, "%x->%x:%d", &from, &to, &count); err == nil && from+llvmBase != 1 {
			branches = append(branches, fmt.Sprintf("%x->%x:%d", from+llvmBase, to+llvmBase, count))
		}
	}

	// llvm-profgen leaves out the call of the PLT stub, and the stub's one instruction. perf2bolt counts the calls.
	contains(t, string(read(t, "testdata/perf2bolt.fdata")), " each@PLT 0 0 10\n")
	ranges = append(ranges, "1880-1880:10")
	branches = append(branches, "180d->1880:10")
	slices.Sort(branches)

	want := slices.Concat([]string{strconv.Itoa(len(ranges))}, ranges, []string{"0", strconv.Itoa(len(branches))}, branches)
	equal(t, "lines", strings.Fields(written(t, committedProfile(t).WriteAutoFDO)), want)
}

func TestBOLTHasTheCallsAndMispredictionsThatPerf2boltFinds(t *testing.T) {
	type counts struct{ Taken, Mispredicted uint64 }

	got := map[string]counts{}
	for line := range strings.Lines(written(t, committedProfile(t).WriteBOLT)) {
		fields := strings.Fields(line)
		key := fields[1] + " " + fields[2]
		c := got[key]
		if fields[0] == "T" {
			c.Taken += number(t, fields[4], 10)
		} else {
			c.Taken += number(t, fields[3], 10)
			c.Mispredicted += number(t, fields[4], 10)
		}
		got[key] = c
	}

	symbols, err := openBinary(t, "testdata/app").ELF().Symbols()
	check(t, err)
	starts := map[string]uint64{}
	for _, symbol := range symbols {
		starts[symbol.Name] = symbol.Value
	}
	address := func(function, offset string) string {
		if function == "[unknown]" {
			return "X:0"
		}
		return fmt.Sprintf("%x", starts[strings.TrimSuffix(function, "/1")]+number(t, offset, 16))
	}

	// A line is "1 FUNCTION OFFSET 1 FUNCTION OFFSET MISPREDICTED TAKEN". Within a function BOLT adds
	// edges of its own, and a PLT stub has no symbol.
	compared := 0
	for line := range strings.Lines(string(read(t, "testdata/perf2bolt.fdata"))) {
		f := strings.Fields(line)
		if f[1] == f[4] || strings.Contains(line, "@PLT") {
			continue
		}
		want := counts{Taken: number(t, f[7], 10), Mispredicted: number(t, f[6], 10)}
		equal(t, line, got[address(f[1], f[2])+" "+address(f[4], f[5])], want)
		compared++
	}
	if compared < 4 {
		t.Errorf("only %d branches were compared", compared)
	}
}

func TestAFailedWriteIsReported(t *testing.T) {
	r, w := io.Pipe()
	check(t, r.Close())

	p := committedProfile(t)
	for _, write := range []func(io.Writer) error{p.WriteBOLT, p.WriteLLVM, p.WriteAutoFDO} {
		if err := write(w); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("got %v", err)
		}
	}
}
