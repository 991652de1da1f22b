package debuginfo

import (
	"debug/elf"
	"sync"
	"sync/atomic"

	"github.com/goperfdata/go-perfdata/perfdata/objfile"
)

// sections are those that are read of a file. One that is absent is empty.
type sections struct {
	info, abbrev, line, aranges section
	str, lineStr, strOffsets    section
	addr, ranges, rnglists      section
}

func (s *sections) byName() []namedSection {
	return []namedSection{
		{name: ".debug_info", section: &s.info},
		{name: ".debug_abbrev", section: &s.abbrev},
		{name: ".debug_line", section: &s.line},
		{name: ".debug_aranges", section: &s.aranges},
		{name: ".debug_str", section: &s.str},
		{name: ".debug_line_str", section: &s.lineStr},
		{name: ".debug_str_offsets", section: &s.strOffsets},
		{name: ".debug_addr", section: &s.addr},
		{name: ".debug_ranges", section: &s.ranges},
		{name: ".debug_rnglists", section: &s.rnglists},
	}
}

type namedSection struct {
	name    string
	section *section
}

// A file is the DWARF of a binary, of a dwz file, or of one split unit, and what has been read of it.
type file struct {
	sections
	object   *objfile.File
	related  *relatedFiles
	skeleton *unit // for a split unit
	code     codeSections
	budget   *budget

	abbrevTables memo[abbrevKey, *abbrevTable]
	units        memo[uint64, *unit]

	// Each of these does its work once.
	listed      func() *unitIndex // from .debug_aranges
	scanned     func() *unitIndex // from the units that it does not cover
	unitOffsets func() []uint64
	supplement  func() (*file, error)
	dwp         func() (*dwp, error)
}

func newFile(object *objfile.File, related *relatedFiles) *file {
	f := &file{object: object, related: related}
	f.listed = sync.OnceValue(f.readAranges)
	f.scanned = sync.OnceValue(f.readUnitRanges)
	f.unitOffsets = sync.OnceValue(f.readUnitOffsets)
	f.supplement = sync.OnceValues(f.openSupplement)
	f.dwp = sync.OnceValues(f.openDWP)
	return f
}

// readFile finds the sections of an ELF file whose names end in suffix.
func readFile(object *objfile.File, suffix string, related *relatedFiles) (*file, error) {
	f := newFile(object, related)
	f.code = findCode(object.ELF())
	f.budget = &budget{}
	f.budget.left.Store(baseBudget)

	for _, s := range f.byName() {
		var err error
		*s.section, err = readSection(object, s.name+suffix)
		if err != nil {
			return nil, err
		}
		f.budget.left.Add(int64(len(s.section.data)))
	}
	return f, nil
}

func readSection(object *objfile.File, name string) (section, error) {
	data, err := object.Section(name)
	return section{
		file:      object.Name(),
		name:      name,
		data:      data,
		bigEndian: object.ELF().Data == elf.ELFDATA2MSB,
	}, err
}

// codeSections are the addresses at which a binary has instructions.
type codeSections struct{ spans[struct{}] }

func findCode(f *elf.File) codeSections {
	var code codeSections
	for _, s := range f.Sections {
		if s.Flags&elf.SHF_EXECINSTR != 0 {
			code.add(extent{start: s.Addr, end: s.Addr + s.Size}, struct{}{})
		}
	}
	code.sort()
	return code
}

// kept reports whether code that starts at an address is in the binary. The DWARF of a function
// that the linker dropped stays, with the address 0, 1, -1 or -2, and may be long enough to cover others.
func (c *codeSections) kept(start uint64) bool {
	_, inCode := c.last(start)
	return inCode && start > 1
}

// A budget bounds the items that are read into the tables of a file: one for each byte
// of its DWARF, and baseBudget more. Real files need a few percent of that. Without it,
// entries that all point to one long list could take memory and time by the square of the size.
type budget struct{ left atomic.Int64 }

const baseBudget = 1 << 16

func (b *budget) spend(c *cursor, items int) {
	if b.left.Add(-int64(items)) < 0 {
		c.fail("tables larger than the file")
	}
}

// A memo makes the value for a key once. Values for different keys are made in parallel.
type memo[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]func() (V, error)
}

func (m *memo[K, V]) get(key K, build func(K) (V, error)) (V, error) {
	m.mu.Lock()
	get, ok := m.values[key]
	if !ok {
		if m.values == nil {
			m.values = map[K]func() (V, error){}
		}
		get = sync.OnceValues(func() (V, error) { return build(key) })
		m.values[key] = get
	}
	m.mu.Unlock()

	return get()
}
