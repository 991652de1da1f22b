package symbolize

import (
	"os"

	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// A kernel has the symbols of the recorded kernel, from kallsyms or from vmlinux.
//
// Each boot loads the kernel at another address, so the symbols may all be off
// by one amount. The recording states where one symbol was, and the amount is
// the distance from there to the same symbol here.
type kernel struct {
	symbols table   // from kallsyms
	image   *binary // or else vmlinux

	slide      uint64 // the recorded address of a symbol minus its address here
	hasModules bool   // symbols has those of modules, at their recorded addresses
}

func (k *kernel) lookup(f session.Frame) []Location {
	addr := f.Address
	if f.Map.Object.Kind == session.ObjectKernel {
		addr = f.Map.FileOffset(addr) - k.slide
	}

	if k.image != nil {
		return k.image.locate(addr, f.Return)
	}
	return k.symbols.locate(addr)
}

// loadModule takes a module's symbols from kallsyms if that has them, and else from the module's file.
func (z *Symbolizer) loadModule(obj *session.Object) (symbolSource, error) {
	k, err := z.loadKernel()
	if err == nil && k.hasModules {
		return k, nil
	}
	return z.loadBinary(obj, z.binaryPaths(obj))
}

// loadKernel finds the symbols of the host's kernel once, for all its maps and modules.
func (z *Symbolizer) loadKernel() (*kernel, error) {
	searched := z.kernel != nil || z.kernelErr != nil
	if !searched {
		obj := z.session.Kernel()
		if obj == nil {
			obj = &session.Object{} // the recording maps only modules
		}
		z.kernel, z.kernelErr = z.findKernel(obj)
	}
	return z.kernel, z.kernelErr
}

// findKernel tries the user's kallsyms, the recording's own, the running kernel's, the one in
// perf's cache, and last vmlinux. If none will do, the error says why the running kernel's does not.
func (z *Symbolizer) findKernel(obj *session.Object) (*kernel, error) {
	if z.opts.Kallsyms != "" {
		text, err := os.ReadFile(z.opts.Kallsyms) // the user's own choice, which may well be in /proc
		if err != nil {
			return nil, err
		}
		return kernelFromKallsyms(string(text), obj)
	}
	if text := z.session.Kallsyms(); text != "" {
		return kernelFromKallsyms(text, obj)
	}

	running, reason := z.runningKernel(obj)
	if reason == nil {
		return running, nil
	}

	for _, path := range byBuildID(z.opts.BuildIDCache, obj.BuildID, "/kallsyms") {
		if text, err := readRegular(path); err == nil {
			return kernelFromKallsyms(text, obj)
		}
	}
	if k := z.vmlinux(obj); k != nil {
		return k, nil
	}
	return nil, reason
}

// kernelFromKallsyms shifts the symbols to the recorded boot. That holds for the kernel
// image alone, since modules are placed anew each time.
func kernelFromKallsyms(text string, obj *session.Object) (*kernel, error) {
	symbols, refAddress := parseKallsyms(text, obj.RefSymbol)
	if len(symbols) == 0 {
		return nil, errHidden
	}

	k := &kernel{symbols: symbols}
	if refAddress != 0 && obj.RefAddress != 0 {
		k.slide = obj.RefAddress - refAddress
	}
	k.hasModules = k.slide == 0
	return k, nil
}

// runningKernel uses /proc/kallsyms if it is of the recorded build and has the recorded load address.
func (z *Symbolizer) runningKernel(obj *session.Object) (*kernel, error) {
	if !z.isRunningBuild(obj) {
		return nil, errOtherBoot
	}

	text, err := os.ReadFile("/proc/kallsyms")
	if err != nil {
		return nil, errNotFound
	}
	k, err := kernelFromKallsyms(string(text), obj)
	if err != nil {
		return nil, err
	}

	sameBoot := obj.RefAddress != 0 && k.slide == 0
	if !sameBoot {
		return nil, errOtherBoot
	}
	return k, nil
}

// vmlinux returns the symbols of the kernel's image, or nil.
// It needs the build id to recognize the file, and the recorded address to place it.
func (z *Symbolizer) vmlinux(obj *session.Object) *kernel {
	if obj.BuildID == "" || obj.RefAddress == 0 {
		return nil
	}

	image, err := z.loadBinary(obj, z.vmlinuxPaths(obj.BuildID))
	if err != nil {
		return nil
	}
	refAddress, ok := image.kernelMarks[obj.RefSymbol]
	if !ok {
		return nil
	}
	return &kernel{image: image, slide: obj.RefAddress - refAddress}
}
