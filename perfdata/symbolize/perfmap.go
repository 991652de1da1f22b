package symbolize

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// A perfMap has the symbols that a JIT compiler wrote to /tmp/perf-PID.map, at their run-time addresses.
type perfMap table

func (m perfMap) lookup(f session.Frame) []Location { return table(m).locate(f.Address) }

func (z *Symbolizer) loadPerfMap(name string) (perfMap, error) {
	text, err := readRegular(z.rooted(name))
	if err != nil && z.opts.Symfs != "" {
		text, err = readRegular(z.rooted(path.Base(name)))
	}
	if err != nil {
		return nil, err
	}
	return parsePerfMap(text), nil
}

// parsePerfMap reads from the end, because a later line for the same address describes newer code.
func parsePerfMap(text string) perfMap {
	var t table
	seen := map[uint64]bool{}
	lines := strings.Split(plainText(text), "\n")
	for _, line := range slices.Backward(lines) {
		s, ok := parsePerfMapLine(line)
		if ok && !seen[s.start] {
			seen[s.start] = true
			t = append(t, s)
		}
	}
	return perfMap(t.finish())
}

// parsePerfMapLine reads "START SIZE NAME". The name may have spaces in it.
func parsePerfMapLine(line string) (symbol, bool) {
	start, rest, ok := cutHex(line)
	if !ok {
		return symbol{}, false
	}
	size, name, ok := cutHex(rest)
	if !ok || size == 0 || name == "" {
		return symbol{}, false
	}
	return symbol{start: start, end: start + size, name: name, binding: global}, true
}

// cutHex reads a hex number, with or without 0x, that a space or a tab follows.
func cutHex(s string) (n uint64, rest string, ok bool) {
	s = strings.TrimSpace(s)
	end := strings.IndexAny(s, " \t")
	if end < 0 {
		return 0, "", false
	}
	n, err := strconv.ParseUint(strings.TrimPrefix(s[:end], "0x"), 16, 64)
	return n, strings.TrimSpace(s[end:]), err == nil
}
