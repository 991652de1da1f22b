package symbolize

import (
	"cmp"
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/internal/fault"
	"github.com/goperfdata/go-perfdata/perfdata/internal/demangle"
	"github.com/goperfdata/go-perfdata/perfdata/internal/symtab"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// resolve is Lookup without the cache.
func (z *Symbolizer) resolve(f session.Frame) []Location {
	var locations []Location
	err := fault.Guard(func() error {
		locations = z.locateFrame(f)
		return nil
	})
	if err != nil {
		z.sources[f.Map.Object] = nil
		z.report(f.Map.Object, err)
		return nil
	}

	for i := range locations {
		l := &locations[i]
		l.Function = cmp.Or(z.demangled(l.Linkage), l.Function, l.Linkage)
	}
	return locations
}

// locateFrame names a return address by the call before it, but keeps the frame's own offset.
func (z *Symbolizer) locateFrame(f session.Frame) []Location {
	exact := session.Frame{Address: f.Address, Map: f.Map, Mode: f.Mode}
	call := session.Frame{Address: f.Instruction(), Map: f.Map, Mode: f.Mode}
	if z.stored.exactFrames {
		call = exact
	}
	found := z.locateWithStored(call, z.locateInFiles)
	if call == exact {
		return found
	}

	if mayStartFunction(found) && f.Address < f.Map.End {
		// Where the recording names the call, no file is needed.
		next := z.stored.lookup(exact)
		if next == nil && z.stored.lookup(call) == nil {
			next = z.locateWithStored(exact, z.locateInFiles)
		}
		if isEnteredWithoutCall(found, next) {
			return next
		}
	}
	if len(found) > 0 {
		found[len(found)-1].Offset++
	}
	return found
}

// locateInFiles returns the locations of a frame without regard to stored symbols.
func (z *Symbolizer) locateInFiles(f session.Frame) []Location {
	source := z.sourceOf(f.Map)
	if source == nil {
		return nil
	}
	return source.lookup(f)
}

// mayStartFunction reports whether another function may start at the byte after the given locations.
func mayStartFunction(locations []Location) bool {
	if len(locations) == 0 {
		return true
	}
	function := locations[len(locations)-1]
	return function.Offset+1 >= function.Size
}

// trampolines are the functions whose first byte is put on a stack as a return address.
var trampolines = []string{
	// A signal handler returns to these.
	"__restore_rt", "__restore", "__default_sa_restorer", "__default_rt_sa_restorer",
	"__kernel_rt_sigreturn", "__kernel_sigreturn", "__vdso_rt_sigreturn",
	"__kernel_sigtramp_rt64", "__kernel_sigtramp_rt32", "__kernel_sigtramp32",
	"runtime.sigreturn__sigaction", "runtime.sigreturn__sigaction.abi0", "runtime.sigreturn", "runtime.sigreturn.abi0",

	// A new context or thread returns to these, and so does a function that the kernel traces.
	"__start_context", "__startcontext", "ret_from_fork", "ret_from_fork_asm",
	"return_to_handler", "arch_rethook_trampoline", "kretprobe_trampoline", "__kretprobe_trampoline",
}

// isEnteredWithoutCall reports whether what passes for a return address is the start of a function that no call
// precedes. As a rule, such an address belongs to the function before it, which ends in a call that does not return.
func isEnteredWithoutCall(before, at []Location) bool {
	if len(at) == 0 || at[len(at)-1].Offset != 0 {
		return false
	}
	if slices.Contains(trampolines, at[len(at)-1].Linkage) {
		return true
	}

	// The kernel names the padding before a function. An interrupt came at that function's first instruction.
	if len(before) == 0 {
		return false
	}
	previous := before[len(before)-1].Linkage
	return strings.HasPrefix(previous, "__pfx_") || strings.HasPrefix(previous, "__cfi_")
}

// demangled returns the readable form of a name, or "" if it has no other or the options ask for none.
// A function has many frames, and demangling costs far more than finding one.
func (z *Symbolizer) demangled(linkage string) string {
	if z.opts.Mangled {
		return ""
	}
	if name, ok := z.names[linkage]; ok {
		return name
	}

	style := demangle.Full
	if z.opts.Short {
		style = demangle.Short
	}
	var name string
	z.unlocked(func() { name = demangle.Name(linkage, style) })
	if name == linkage {
		return ""
	}

	if len(z.names) == maxCachedFrames {
		clear(z.names)
	}
	z.names[linkage] = name
	return name
}

// locationOf returns the one location of an address in a symbol.
func locationOf(symbol symtab.Symbol, addr uint64) []Location {
	found := make([]Location, 1)
	found[0].setSymbol(symbol, addr)
	return found
}

func (l *Location) setSymbol(symbol symtab.Symbol, addr uint64) {
	l.Linkage = symbol.Name
	l.Offset = addr - symbol.Start
	l.Start = symbol.Start
	l.Size = symbol.End - symbol.Start
}
