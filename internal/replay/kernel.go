package replay

import "github.com/goperfdata/go-perfdata/records"

// maxModules is far more than a kernel loads, and bounds what repeated records can cost.
const maxModules = 1 << 14

// A KernelLayout is where the map records so far put the host's kernel. An address of 0
// is not known: there was no record, or kptr_restrict hid it. The zero value is ready to use.
type KernelLayout struct {
	// Image is the run-time address of the kernel image's text.
	Image uint64
	// Others has the start of each other piece of kernel code, such as a module, up to 16,384 of them.
	Others []uint64

	lowest uint64
}

// Add takes note of a map record, if it is one of the host's kernel.
func (k *KernelLayout) Add(m *records.Mmap2) {
	if m.Misc.Mode() != records.ModeKernel {
		return
	}

	kind := KindOf(m)
	start := m.Addr
	if kind == MapImage {
		// An old perf starts the image's map at 0. Pgoff always has the address of its text.
		start = max(m.Addr, m.Pgoff)
	}
	if start == 0 {
		return
	}

	if kind == MapImage {
		k.Image = start
	} else if len(k.Others) < maxModules {
		k.Others = append(k.Others, start)
	}
	if kind != MapIgnored && (k.lowest == 0 || start < k.lowest) {
		k.lowest = start
	}
}

// Start returns the lowest address of the kernel's code. On a 32-bit machine,
// nothing else tells kernel addresses from the user's.
func (k *KernelLayout) Start() uint64 { return k.lowest }
