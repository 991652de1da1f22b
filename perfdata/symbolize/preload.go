package symbolize

import (
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// A kallsymsLoad reads the symbols of the host's kernel on a goroutine of its own.
type kallsymsLoad struct {
	ref  objfile.Ref
	done chan struct{} // closed once symbols and err are set

	symbols *kallsyms
	err     error
}

// preloadKernel starts a kallsymsLoad, unless the symbols are at hand or will come from elsewhere.
func (z *Symbolizer) preloadKernel() {
	z.mu.Lock()
	defer z.mu.Unlock()

	if z.closed || z.kernel != nil || z.preload != nil {
		return
	}
	hasCopy := z.opts.Kallsyms != "" || z.session.Kallsyms() != ""
	if hasCopy || len(z.stored.byPath[replay.KernelName]) > 0 {
		return
	}
	image := z.session.Kernel()
	if !isPlacedHostKernel(image) {
		return
	}

	load := &kallsymsLoad{ref: z.kallsymsRef(image), done: make(chan struct{})}
	z.preload = load
	go func() {
		defer close(load.done)
		load.symbols, load.err = readKallsyms(z.finder, load.ref)
	}()
}

func isPlacedHostKernel(image *session.Object) bool {
	return image != nil && image.Name == replay.KernelName && image.RefAddress != 0
}

// kallsymsOf returns the symbols of a kernel. Those that were preloaded
// count only if the recording has said nothing else about it since.
func (z *Symbolizer) kallsymsOf(image *session.Object) (*kallsyms, error) {
	ref := z.kallsymsRef(image)
	if z.preload == nil || z.preload.ref != ref {
		return readKallsyms(z.finder, ref)
	}
	<-z.preload.done
	return z.preload.symbols, z.preload.err
}
