package symbolize

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// A perfMap has the symbols that a JIT compiler wrote to /tmp/perf-PID.map.
type perfMap table

func (m perfMap) lookup(f session.Frame) []Location { return table(m).locate(f.Address) }

func (z *Symbolizer) loadPerfMap(name string) (perfMap, error) {
	text, err := readRegular(z.rooted(name))
	if err != nil && z.opts.Symfs != "" {
		text, err = readRegular(z.rooted(path.Base(name)))
	}
	var t table
	seen := map[uint64]bool{}
	// A later line for the same address describes newer code.
	for _, line := range slices.Backward(strings.Split(plainText(text), "\n")) {
		start, rest, ok1 := cutHex(line)
		size, name, ok2 := cutHex(rest)
		if ok1 && ok2 && size > 0 && name != "" && !seen[start] {
			t, seen[start] = append(t, symbol{start, start + size, name, global}), true
		}
	}
	return perfMap(t.finish()), err
}

func cutHex(s string) (n uint64, rest string, ok bool) {
	s = strings.TrimSpace(s)
	end := max(strings.IndexAny(s, " \t"), 0)
	n, err := strconv.ParseUint(strings.TrimPrefix(s[:end], "0x"), 16, 64)
	return n, strings.TrimSpace(s[end:]), err == nil
}
