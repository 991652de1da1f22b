package symbolize

import (
	"os"

	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/perfdata/internal/locate"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// minPageSize is the smallest page of any architecture.
const minPageSize = 4096

// bpfTag marks BPF programs in kallsyms, and is the name of simpleperf's map for them.
const bpfTag = "[bpf]"

// A kernel has the symbols of a recorded kernel, from kallsyms or from vmlinux.
//
// Each boot loads the kernel at another address, so the symbols may all be off
// by one amount. The recording states where one symbol was, and the amount is
// the distance from there to the same symbol here. That holds for the image
// alone, since modules and BPF programs are placed anew each time.
type kernel struct {
	symbols *kallsyms
	image   *binary // if there is no kallsyms
	lines   *kernel // from vmlinux, if there is kallsyms and lines are wanted; or nil

	slide uint64 // the recorded address of a symbol minus its address here
	// ofRecording says that kallsyms is the user's or the recording's own, and so of its time.
	// In any other, another module or BPF program may have taken an address since.
	ofRecording bool
}

func (k *kernel) lookup(f session.Frame) []Location {
	recorded := f.Map.FileOffset(f.Address)
	addr := recorded - k.slide

	var found []Location
	if k.image != nil {
		found = k.image.locate(addr)
	} else if symbol, tag, ok := k.symbols.find(addr); ok && (tag == "" || k.knowsOtherCode()) {
		// A tag turns up where the image's map covers everything, because the addresses were hidden.
		found = k.sourceLines(recorded, tag)
		outermost := &found[len(found)-1]
		outermost.Function = ""
		outermost.setSymbol(symbol, addr)
	}

	if found != nil {
		outermost := &found[len(found)-1]
		outermost.Start = f.Address - outermost.Offset
	}
	return found
}

// sourceLines returns what vmlinux adds to a symbol of kallsyms, or else one empty location.
func (k *kernel) sourceLines(recorded uint64, tag string) []Location {
	if k.lines != nil && tag == "" {
		if calls := k.lines.image.sourceLines(recorded - k.lines.slide); len(calls) > 0 {
			return calls
		}
	}
	return []Location{{}}
}

// knowsOtherCode reports whether kallsyms has all code outside the image where it was recorded.
func (k *kernel) knowsOtherCode() bool { return k.ofRecording && k.slide == 0 }

// hasModule reports whether kallsyms has a module where a map has it.
func (k *kernel) hasModule(tag string, m *session.Map) bool {
	if k.symbols == nil || k.slide != 0 {
		return false
	}
	if tag == bpfTag {
		return k.ofRecording
	}

	// A module starts on a page, and its code comes first.
	codeStart, ok := k.symbols.codeStart[tag]
	loadAddress := m.Start - m.Offset
	return ok && codeStart-loadAddress < minPageSize
}

// A module takes its names from kallsyms while that has it at the recorded address, and else from its file.
// That is decided for each map, since a module may be loaded several times.
type module struct {
	z      *Symbolizer
	tag    string
	kernel *kernel // or nil

	file     *binary // or nil
	searched bool    // for the file
}

func (z *Symbolizer) loadModule(obj *session.Object) *module {
	m := &module{z: z, tag: replay.ModuleName(obj.Path)}
	if !obj.Guest {
		m.kernel, _ = z.hostKernel() // without it, the problem is that of the module's file
	}
	return m
}

func (m *module) lookup(f session.Frame) []Location {
	if m.kernel != nil && m.kernel.hasModule(m.tag, f.Map) {
		symbol, tag, ok := m.kernel.symbols.find(f.Address)
		if !ok || tag != m.tag {
			return nil
		}
		return locationOf(symbol, f.Address)
	}

	if !m.searched {
		m.searched = true
		var err error
		m.file, err = m.z.loadBinary(f.Map)
		if err != nil {
			m.z.report(f.Map.Object, err)
		}
	}
	if m.file == nil {
		return nil
	}
	return m.file.lookup(f)
}

// hostKernel finds the symbols of the host's kernel once, for all its maps and modules.
func (z *Symbolizer) hostKernel() (*kernel, error) {
	if z.kernel == nil {
		image := z.session.Kernel()
		if image == nil {
			image = &session.Object{Kind: session.ObjectKernel} // the recording maps only modules
		}
		k, err := z.findHostKernel(image)
		if err == nil && k.image == nil && z.opts.Lines {
			k.lines = z.searchVmlinux(image)
		}
		z.kernel = &result[*kernel]{value: k, err: err}
	}
	return z.kernel.value, z.kernel.err
}

// findHostKernel tries the user's kallsyms and the recording's own before it searches.
func (z *Symbolizer) findHostKernel(image *session.Object) (*kernel, error) {
	text := []byte(z.session.Kallsyms())
	if z.opts.Kallsyms != "" {
		var err error
		text, err = os.ReadFile(z.opts.Kallsyms) // the user's own choice, which may be a pipe or in /proc
		if err != nil {
			return nil, err
		}
	} else if len(text) == 0 {
		return z.searchKernel(image)
	}

	k := &kernel{symbols: parseKallsyms(text), ofRecording: true}
	if len(k.symbols.entries) == 0 {
		return nil, errNoAddresses
	}
	k.place(image, k.symbols.addressOf(image.RefSymbol)) // if it cannot be placed, it is taken as it is
	return k, nil
}

// place sets the slide from the address that the reference symbol has here. It fails if either address is not known.
func (k *kernel) place(image *session.Object, refAddress uint64) bool {
	if refAddress == 0 || image.RefAddress == 0 {
		return false
	}
	k.slide = image.RefAddress - refAddress
	return true
}

// searchKernel looks for the kallsyms of a kernel, and then for its vmlinux.
// If neither will do, the error is about kallsyms.
func (z *Symbolizer) searchKernel(image *session.Object) (*kernel, error) {
	if image.Guest && image.BuildID == "" {
		return nil, locate.ErrGuest
	}
	if image.RefAddress == 0 {
		return nil, errNoLoadAddress
	}

	k, err := z.searchKallsyms(image)
	if err == nil {
		return k, nil
	}
	if k := z.searchVmlinux(image); k != nil {
		return k, nil
	}
	return nil, err
}

func (z *Symbolizer) searchKallsyms(image *session.Object) (*kernel, error) {
	symbols, err := z.kallsymsOf(image)
	if err != nil {
		return nil, err
	}
	if len(symbols.entries) == 0 {
		return nil, objfile.ErrHidden
	}

	// Without a build id, only the load address shows that it is the recorded kernel.
	k := &kernel{symbols: symbols}
	placed := k.place(image, symbols.addressOf(image.RefSymbol))
	if !placed || (image.BuildID == "" && k.slide != 0) {
		return nil, objfile.ErrOtherBoot
	}
	return k, nil
}

// searchVmlinux needs the build id to recognize the file. It returns nil if there is none.
func (z *Symbolizer) searchVmlinux(image *session.Object) *kernel {
	if image.BuildID == "" {
		return nil
	}
	vmlinux, err := z.loadBinary(&session.Map{Object: image})
	if err != nil {
		return nil
	}

	k := &kernel{image: vmlinux}
	refAddress, _ := vmlinux.symbols.Address(image.RefSymbol)
	if !k.place(image, refAddress) {
		return nil
	}
	return k
}

func (z *Symbolizer) kallsymsRef(image *session.Object) objfile.Ref {
	ref := z.finder.Ref(&session.Map{Object: image})
	ref.Kind = objfile.Kallsyms
	ref.Path = ""
	ref.Symbol = image.RefSymbol
	ref.Start = image.RefAddress
	return ref
}

func readKallsyms(finder *locate.Finder, ref objfile.Ref) (*kallsyms, error) {
	file, err := finder.Open(ref)
	if err != nil {
		return nil, err
	}
	return parsed(file, func(f *objfile.File) (*kallsyms, error) { return parseKallsyms(f.Bytes()), nil })
}
