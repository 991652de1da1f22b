package symbolize

import (
	"strconv"
	"strings"
)

// parseKallsyms returns the symbols of code and data, and the address of refSymbol or 0.
func parseKallsyms(text, refSymbol string) (t table, refAddress uint64) {
	t = make(table, 0, strings.Count(text, "\n")+1)
	for line := range strings.Lines(plainText(text)) {
		addr, kind, name := parseKallsymsLine(line)
		if addr == 0 {
			continue // a malformed line, or kptr_restrict hides the address
		}
		if name == refSymbol && refAddress == 0 {
			refAddress = addr
		}

		bind, ok := kallsymsBinding(kind)
		if ok && !isMappingSymbol(name) {
			t = append(t, symbol{start: addr, end: addr, name: name, binding: bind})
		}
	}
	return t.finish(), refAddress
}

// parseKallsymsLine reads a line such as "ffffffffc0000000 t ext4_read [ext4]". A malformed one has address 0.
func parseKallsymsLine(line string) (addr uint64, kind byte, name string) {
	const nameStart = len("t ")
	digits, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
	addr, err := strconv.ParseUint(digits, 16, 64)
	if err != nil || len(rest) <= nameStart {
		return 0, 0, ""
	}

	name = rest[nameStart:]
	if end := strings.IndexAny(name, "\t "); end >= 0 {
		name = name[:end] // the module follows
	}
	return addr, rest[0], name
}

// kallsymsBinding interprets a symbol's letter, which is as in nm. It accepts text, data, bss and weak symbols.
func kallsymsBinding(kind byte) (binding, bool) {
	switch kind {
	case 'T', 'D', 'B':
		return global, true
	case 't', 'd', 'b':
		return local, true
	case 'W', 'w':
		return weak, true
	default:
		return 0, false
	}
}
