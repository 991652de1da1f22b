package symbolize

import (
	"slices"
	"strconv"
	"strings"

	"github.com/goperfdata/go-perfdata/perfdata/internal/symtab"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// A perfMap has the symbols that a JIT compiler wrote to /tmp/perf-PID.map, at their run-time addresses.
type perfMap struct{ symbols *symtab.Table }

func (m perfMap) lookup(f session.Frame) []Location { return locateIn(m.symbols, f.Address) }

func (z *Symbolizer) loadPerfMap(m *session.Map) (perfMap, error) {
	file, err := z.finder.Mapped(m)
	if err != nil {
		return perfMap{}, err
	}
	return parsePerfMap(string(utf8Text(file.Bytes()))), nil
}

// parsePerfMap reads from the end, because a later line for the same address describes newer code.
func parsePerfMap(text string) perfMap {
	var t []symtab.Entry
	seen := map[uint64]bool{}
	lines := strings.Split(text, "\n")
	for _, line := range slices.Backward(lines) {
		s, ok := parsePerfMapLine(line)
		if ok && !seen[s.Start] {
			seen[s.Start] = true
			t = append(t, s)
		}
	}
	return perfMap{symtab.FromList(t)}
}

// parsePerfMapLine reads "START SIZE NAME". The name may have spaces in it.
func parsePerfMapLine(line string) (symtab.Entry, bool) {
	start, rest, ok := cutHex(line)
	if !ok {
		return symtab.Entry{}, false
	}
	size, name, ok := cutHex(rest)
	if !ok || size == 0 || name == "" {
		return symtab.Entry{}, false
	}
	return symtab.Entry{Start: start, Size: size, Name: name}, true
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
