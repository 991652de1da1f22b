package symbolize

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/goperfdata/go-perfdata/perfdata/internal/symtab"
)

// A kallsyms is an index of the text of /proc/kallsyms. That has over 100,000 lines, of which a profile
// needs few, so a name stays in the text until an address hits it. It is safe for concurrent use.
type kallsyms struct {
	text    []byte
	entries []kallsymsEntry // by address; aliases are in the order of their lines

	tags      []string          // such as "[ext4]" and "[bpf]"; the first is "", for the kernel image
	codeStart map[string]uint64 // by tag, the lowest address of code
}

// A kallsymsEntry is a symbol of code or data. It has no size, and reaches to the next.
type kallsymsEntry struct {
	address uint64
	name    uint32 // the offset in text
	tag     uint32 // the index in tags
}

// parseKallsyms indexes lines such as "ffffffffc0000000 t ext4_read\t[ext4]".
// It skips those that are malformed, or whose address kptr_restrict hides.
func parseKallsyms(text []byte) *kallsyms {
	text = utf8Text(text)
	text = text[:min(len(text), math.MaxInt32)]

	const typicalLine = 36 // bytes; a little less, so that the slice need not grow
	k := &kallsyms{
		text:      text,
		entries:   make([]kallsymsEntry, 0, len(text)/typicalLine),
		tags:      []string{""},
		codeStart: map[string]uint64{},
	}

	next := 0
	var previous uint64
	isSorted := true
	for line := range bytes.Lines(text) {
		lineStart := next
		next += len(line)

		address, kind, nameStart := cutKallsymsLine(line)
		if address == 0 || !isCodeOrData(kind) {
			continue
		}
		name := line[nameStart:]
		mayBeMarker := name[0] == '.' || name[0] == '$' || name[0] == 'L'
		if mayBeMarker && symtab.IsMarker(string(firstWord(name))) {
			continue
		}

		entry := kallsymsEntry{address: address, name: uint32(lineStart + nameStart)}
		if tag := tagOf(name); tag != nil {
			entry.tag = k.addTag(tag, address, kind)
		}
		k.entries = append(k.entries, entry)
		isSorted = isSorted && previous <= address
		previous = address
	}

	// The kernel's own symbols come sorted, but not those of modules.
	if !isSorted {
		slices.SortFunc(k.entries, byAddressThenLine)
	}
	return k
}

func byAddressThenLine(a, b kallsymsEntry) int {
	if a.address != b.address {
		return cmp.Compare(a.address, b.address)
	}
	return cmp.Compare(a.name, b.name)
}

// cutKallsymsLine reads the start of a line. A malformed one has address 0.
// It is the inner loop of naming kernel frames, which is why it does without strconv.
func cutKallsymsLine(line []byte) (address uint64, kind byte, nameStart int) {
	const (
		maxDigits   = 16
		usualDigits = "ffffffff" // on x86-64 and RISC-V, nearly every address starts with them
	)

	start := 0
	for start < len(line) && isBlank(line[start]) {
		start++
	}
	end := start
	if bytes.HasPrefix(line[start:], []byte(usualDigits)) {
		address = math.MaxUint32
		end += len(usualDigits)
	}
	for end < len(line) && hexValues[line[end]] != notHex {
		address = address<<4 | uint64(hexValues[line[end]])
		end++
	}

	nameStart = end + len(" t ")
	if end-start > maxDigits || nameStart >= len(line) {
		return 0, 0, 0
	}
	if !isBlank(line[end]) || !isBlank(line[nameStart-1]) || isBlank(line[nameStart]) {
		return 0, 0, 0
	}
	return address, line[end+1], nameStart
}

const notHex = 0xff

var hexValues = func() (values [256]byte) {
	for c := range values {
		values[c] = notHex
	}
	for value := range byte(16) {
		values["0123456789abcdef"[value]] = value
		values["0123456789ABCDEF"[value]] = value
	}
	return values
}()

// isBlank is true of spaces, tabs and line ends.
func isBlank(c byte) bool { return c <= ' ' }

func firstWord(text []byte) []byte {
	if end := slices.IndexFunc(text, isBlank); end >= 0 {
		return text[:end]
	}
	return text
}

// tagOf returns the "[module]" that ends a line, or nil.
func tagOf(line []byte) []byte {
	end := len(line)
	for end > 0 && isBlank(line[end-1]) {
		end--
	}
	if end == 0 || line[end-1] != ']' {
		return nil
	}

	start := bytes.LastIndexByte(line, '[')
	if start < 1 || !isBlank(line[start-1]) {
		return nil
	}
	return line[start:end]
}

// The letter of a symbol is as in nm.
func isCode(kind byte) bool { return kind == 't' || kind == 'T' || kind == 'w' || kind == 'W' }

func isCodeOrData(kind byte) bool {
	return isCode(kind) || kind == 'd' || kind == 'D' || kind == 'b' || kind == 'B'
}

// addTag notes a symbol with a tag, and returns an index for the tag. The lines of a module are adjacent.
func (k *kallsyms) addTag(tag []byte, address uint64, kind byte) uint32 {
	if k.tags[len(k.tags)-1] != string(tag) {
		k.tags = append(k.tags, string(tag))
	}
	index := len(k.tags) - 1

	first, known := k.codeStart[k.tags[index]]
	if isCode(kind) && (!known || address < first) {
		k.codeStart[k.tags[index]] = address
	}
	return uint32(index)
}

// addressOf returns the address of a symbol of the kernel image, or 0.
func (k *kallsyms) addressOf(name string) uint64 {
	for _, e := range k.entries {
		if e.tag == 0 && string(firstWord(k.text[e.name:])) == name {
			return e.address
		}
	}
	return 0
}

// find returns the symbol that holds an address, and its tag. As in perf, the last of several aliases
// wins, and the last symbol of the image or of a module ends one to two pages after its start.
func (k *kallsyms) find(address uint64) (symbol symtab.Symbol, tag string, ok bool) {
	above := sort.Search(len(k.entries), func(i int) bool { return k.entries[i].address > address })
	if above == 0 {
		return symtab.Symbol{}, "", false
	}
	e := k.entries[above-1]
	tag = k.tags[e.tag]

	end := (e.address+minPageSize-1)/minPageSize*minPageSize + minPageSize
	if above < len(k.entries) {
		next := k.entries[above]
		if k.tags[next.tag] == tag || next.address < end {
			end = next.address
		}
	}

	symbol = symtab.Symbol{Start: e.address, End: end, Name: string(firstWord(k.text[e.name:]))}
	return symbol, tag, address < end
}
