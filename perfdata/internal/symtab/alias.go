package symtab

import (
	"strings"

	"github.com/goperfdata/go-perfdata/perfdata/internal/demangle"
)

// A binding is that of an ELF symbol. It ranks the aliases of one address, and the highest wins.
type binding uint8

const (
	weak binding = iota
	local
	global
)

// An alias is one of the entries that start at one address.
type alias struct {
	*entry
	index *index
}

func (a alias) symbol() Symbol {
	return Symbol{Start: a.start, End: a.end(), Name: a.index.name(a.entry)}
}

// outranks compares what needs no name: a typed symbol beats an untyped one, and then the binding decides.
func (a alias) outranks(b alias) bool {
	if a.untyped != b.untyped {
		return b.untyped
	}
	return a.binding > b.binding
}

// An aliasGroup identifies the aliases that compete for an address. Sized ones
// drop out one by one as the address grows, so their number says which remain.
type aliasGroup struct {
	start uint64
	count int
	label bool
}

// usualAliases is room for the aliases of most addresses, which so stay on the stack.
const usualAliases = 8

// bestSized chooses among the sized symbols that begin at start and hold addr.
// As in perf, a function without a size competes too if its table lists it after them all.
func (t *Table) bestSized(start, addr uint64) (Symbol, bool) {
	aliases := make([]alias, 0, usualAliases)
	for _, x := range t.indexes {
		entries := x.startingAt(start)
		var holder *entry
		for i := range entries {
			if entries[i].holds(addr) {
				holder = &entries[i]
				aliases = append(aliases, alias{entry: holder, index: x})
			}
		}
		if holder == nil {
			continue
		}

		if last := &entries[len(entries)-1]; last.label && !last.untyped {
			sized := *last
			sized.size = holder.size
			aliases = append(aliases, alias{entry: &sized, index: x})
		}
	}
	return t.choose(aliases)
}

// bestLabel chooses among the labels at an address. As in perf, each
// symbol table puts forward its last, but a function goes before a bare label.
func (t *Table) bestLabel(start uint64) (Symbol, bool) {
	aliases := make([]alias, 0, usualAliases)
	for _, x := range t.indexes {
		var last *entry
		entries := x.startingAt(start)
		for i := range entries {
			e := &entries[i]
			yields := e.untyped && last != nil && !last.untyped
			if e.label && e.size > 0 && !yields {
				last = e
			}
		}
		if last != nil {
			aliases = append(aliases, alias{entry: last, index: x})
		}
	}
	return t.choose(aliases)
}

// choose returns the alias that perf prefers. It reports false if there is none with a name.
func (t *Table) choose(aliases []alias) (Symbol, bool) {
	if len(aliases) == 0 {
		return Symbol{}, false
	}
	if len(aliases) == 1 {
		only := aliases[0].symbol()
		return only, only.Name != ""
	}

	group := aliasGroup{start: aliases[0].start, count: len(aliases), label: aliases[0].label}
	known, _ := t.chosen.Load(group)
	best, ok := known.(Symbol)
	if !ok {
		best = bestOf(aliases)
		t.chosen.Store(group, best)
	}
	return best, best.Name != ""
}

func bestOf(aliases []alias) Symbol {
	leader := aliases[0]
	best := leader.symbol()
	for _, a := range aliases[1:] {
		if leader.outranks(a) {
			continue
		}
		s := a.symbol()
		if a.outranks(leader) || isBetterName(s.Name, best.Name) {
			leader = a
			best = s
		}
	}
	return best
}

// isBetterName compares two names as they are printed: fewer leading underscores win, and then the longer.
func isBetterName(a, b string) bool {
	if a == b {
		return false // common, since both tables of a file list it, and demangling is slow
	}

	a = demangle.Name(a, demangle.Full)
	b = demangle.Name(b, demangle.Full)
	if leadingUnderscores(a) != leadingUnderscores(b) {
		return leadingUnderscores(a) < leadingUnderscores(b)
	}
	return len(a) > len(b)
}

func leadingUnderscores(name string) int {
	return len(name) - len(strings.TrimLeft(name, "_"))
}
