package symbolize

import (
	"cmp"
	byteorder "encoding/binary"
	"os"
	"strconv"
	"strings"

	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// A kernel has the symbols of the recorded kernel, from kallsyms or from vmlinux.
type kernel struct {
	symbols table
	image   *binary
	slide   uint64 // the recorded address of a symbol minus its address here
	modules bool   // symbols has those of modules, at their recorded addresses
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

// parseKallsyms reads lines of "address type name [module]". It returns the address of ref too.
func parseKallsyms(text, ref string) (t table, refAddress uint64) {
	t = make(table, 0, strings.Count(text, "\n")+1)
	for line := range strings.Lines(plainText(text)) {
		hex, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		addr, err := strconv.ParseUint(hex, 16, 64)
		if err != nil || addr == 0 || len(rest) < 3 {
			continue
		}
		s := symbol{start: addr, end: addr, name: rest[2:], binding: local}
		if end := strings.IndexAny(s.name, "\t "); end >= 0 {
			s.name = s.name[:end]
		}
		if s.name == ref && refAddress == 0 {
			refAddress = addr
		}
		switch rest[0] {
		case 'W', 'w':
			s.binding = weak
		case 'T', 'D', 'B':
			s.binding = global
		case 't', 'd', 'b':
		default:
			continue
		}
		if !strings.HasPrefix(s.name, "$") {
			t = append(t, s)
		}
	}
	return t.finish(), refAddress
}

// useKallsyms shifts the symbols to the recorded boot. That holds for the kernel
// image alone, since modules are placed anew each time.
func useKallsyms(text string, obj *session.Object) (*kernel, error) {
	t, ref := parseKallsyms(text, obj.RefSymbol)
	if len(t) == 0 {
		return nil, errHidden
	}
	k := &kernel{symbols: t}
	if ref != 0 && obj.RefAddress != 0 {
		k.slide = obj.RefAddress - ref
	}
	k.modules = k.slide == 0
	return k, nil
}

// loadKernel finds the symbols of the host's kernel once, for all its maps and modules.
func (z *Symbolizer) loadKernel() (*kernel, error) {
	if image := z.session.Kernel(); z.kernel == nil && z.kernelErr == nil {
		z.kernel, z.kernelErr = z.findKernel(cmp.Or(image, &session.Object{}))
	}
	return z.kernel, z.kernelErr
}

func (z *Symbolizer) findKernel(obj *session.Object) (*kernel, error) {
	if z.opts.Kallsyms != "" {
		text, err := os.ReadFile(z.opts.Kallsyms) // the user's own choice, which may well be in /proc
		if err != nil {
			return nil, err
		}
		return useKallsyms(string(text), obj)
	}
	if text := z.session.Kallsyms(); text != "" {
		return useKallsyms(text, obj)
	}
	k, reason := z.runningKernel(obj)
	if reason == nil {
		return k, nil
	}
	for _, path := range byBuildID(z.opts.BuildIDCache, obj.BuildID, "/kallsyms") {
		if text, err := readRegular(path); err == nil {
			return useKallsyms(text, obj)
		}
	}
	if k := z.vmlinux(obj); k != nil {
		return k, nil
	}
	return nil, reason
}

// runningKernel uses /proc/kallsyms if it is of the recorded build and has the recorded load address.
func (z *Symbolizer) runningKernel(obj *session.Object) (*kernel, error) {
	notes, _ := os.ReadFile("/sys/kernel/notes") // without it the release has to do
	id := noteBuildID(notes, byteorder.NativeEndian.Uint32)
	if known := obj.BuildID != "" && id != ""; known && !sameBuildID(obj.BuildID, id) || !known && !z.sameKernel() {
		return nil, errOtherBoot
	}
	text, err := os.ReadFile("/proc/kallsyms")
	if err != nil {
		return nil, errNotFound
	}
	k, err := useKallsyms(string(text), obj)
	if err == nil && (k.slide != 0 || obj.RefAddress == 0) {
		return nil, errOtherBoot
	}
	return k, err
}

func (z *Symbolizer) vmlinux(obj *session.Object) *kernel {
	if obj.BuildID == "" || obj.RefAddress == 0 {
		return nil
	}
	release := z.features.OSRelease()
	paths := byBuildID(z.opts.BuildIDCache, obj.BuildID, "/elf")
	for _, path := range []string{
		"/vmlinux", "/boot/vmlinux-" + release, "/usr/lib/debug/boot/vmlinux-" + release,
		"/lib/modules/" + release + "/build/vmlinux", "/usr/lib/debug/lib/modules/" + release + "/vmlinux",
	} {
		paths = append(paths, z.rooted(path))
	}
	image, err := z.loadBinary(obj, paths)
	if err != nil {
		return nil
	}
	ref, ok := image.kernelMarks[obj.RefSymbol]
	if !ok {
		return nil
	}
	return &kernel{image: image, slide: obj.RefAddress - ref}
}

func (z *Symbolizer) loadModule(obj *session.Object) (module, error) {
	if k, err := z.loadKernel(); err == nil && k.modules {
		return k, nil
	}
	return z.loadBinary(obj, z.binaryPaths(obj))
}
