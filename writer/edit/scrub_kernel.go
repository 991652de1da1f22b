package edit

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/arch"
)

const (
	kernelPageMask = 4096 - 1
	imageAlign     = 2 << 20   // kernels are loaded at a multiple of this
	imageRoom      = 256 << 20 // the most that an image is taken to span
	maxModuleSize  = 64 << 20
)

// A kernelLayout says where a scrubbed recording has the kernel.
type kernelLayout struct {
	image   uint64
	modules uint64
	top     uint64 // the highest address to hand out
}

var (
	kernelLayout64 = kernelLayout{image: 0xffffffff80400000, modules: 0xffffffffb0000000, top: 0xffffffffff000000}
	kernelLayout32 = kernelLayout{image: 0xc0400000, modules: 0xe0000000, top: 0xff000000}
)

// A kernelShift moves kernel addresses to fixed places, keeping their offsets.
//
// There are two regions: the image, and all other code, which is called the modules here. They
// move by different amounts, because the distance between them is as secret as either address.
type kernelShift struct {
	arch arch.Arch
	to   kernelLayout

	// As recorded, or 0 while unknown:
	image, imageEnd uint64
	modules         uint64 // the lowest address of any other code
}

// newKernelShift reads the kernel's maps, which precede the first sample.
func newKernelShift(j *job) *kernelShift {
	k := &kernelShift{arch: session.Arch(j.meta), to: kernelLayout64}

	reader := j.file.Records(perfdata.FileOrder)
	defer reader.Close()
	var decoder records.Decoder
	var moduleStarts []uint64
	for reader.Next() && reader.Record().Type() != records.TypeSample {
		body, _ := decoder.Decode(reader.Record()) // damage shows when the records are read again
		var m records.Mmap
		switch b := body.(type) {
		case *records.Mmap:
			m = *b
		case *records.Mmap2:
			m = records.Mmap{Misc: b.Misc, Addr: b.Addr, Pgoff: b.Pgoff, Filename: b.Filename}
		}
		switch {
		case m.Misc.Mode() != records.ModeKernel:
		case isImage(m.Filename):
			k.setImage(cmp.Or(m.Pgoff, m.Addr))
		case m.Addr != 0:
			moduleStarts = append(moduleStarts, m.Addr)
		}
	}

	k.setModules(moduleStarts)
	k.completeArch()
	return k
}

// setImage rounds down to a page only: arm64 loads its kernel at finer steps than x86 does.
func (k *kernelShift) setImage(start uint64) {
	k.image = start &^ kernelPageMask
	k.imageEnd = k.image + min(imageRoom, math.MaxUint64-k.image)
}

// setModules starts the modules' region at the lowest of them, and ends the image at the first above it.
func (k *kernelShift) setModules(starts []uint64) {
	if len(starts) > 0 {
		k.modules = slices.Min(starts) &^ kernelPageMask
	}
	for _, start := range starts {
		if start > k.image {
			k.imageEnd = min(k.imageEnd, start)
		}
	}
}

// completeArch adds what the maps say about the architecture, and picks the layout for it.
func (k *kernelShift) completeArch() {
	// The image knows better than the ARCH feature, which may be missing or that of a 32-bit perf.
	if k.image != 0 {
		k.arch.Is32 = k.image <= math.MaxUint32
	}
	if k.arch.Is32 {
		k.to = kernelLayout32
	}

	k.arch.KernelStart = k.image
	if k.image == 0 || (k.modules != 0 && k.modules < k.image) {
		k.arch.KernelStart = k.modules
	}
}

// shift returns the new place of a kernel address.
func (k *kernelShift) shift(addr uint64) uint64 {
	if k.image == 0 {
		// Without a map, as in a recording of user space only, start a little below the first address.
		const margin = 16 * imageAlign
		k.setImage(addr&^(imageAlign-1) - margin)
	}
	if addr >= k.image && addr < k.imageEnd {
		return addr - k.image + k.to.image
	}

	if k.modules == 0 {
		k.modules = addr &^ kernelPageMask
	}
	moved := addr - k.modules + k.to.modules
	if moved < k.to.image+imageRoom || moved >= k.to.top {
		return k.to.top // too far from any map to keep its place
	}
	return moved
}

// A mapRange holds the addresses of an MMAP or MMAP2 record.
type mapRange struct{ addr, length, pgoff uint64 }

// shiftMap returns the new range of a kernel map. An old one may start at 0, or reach to
// the next map or the end of memory, and then its length would give an address away.
func (k *kernelShift) shiftMap(r mapRange, isImage bool) mapRange {
	pgoffIsAddress := r.pgoff != 0 && (isImage || k.arch.IsKernel(r.pgoff))
	if pgoffIsAddress {
		r.pgoff = k.shift(r.pgoff)
	}

	switch {
	case isImage && k.image != 0 && r.length != 0:
		exceedsImage := r.addr < k.image || r.length >= k.imageEnd-r.addr
		r.addr = k.shift(max(r.addr, k.image))
		if exceedsImage {
			r.length = k.to.image + imageRoom - r.addr
		}
	case r.addr != 0:
		r.addr = k.shift(r.addr)
		r.length = min(r.length, maxModuleSize, k.to.top-r.addr)
	}
	return r
}

func isImage(name []byte) bool { return bytes.HasPrefix(name, []byte("[kernel.kallsyms")) }

// holds reports whether an address is the kernel's. The CPU mode that it came
// with decides only where the value cannot, because skid puts user addresses in kernel samples.
func (k *kernelShift) holds(addr uint64, inKernelMode bool) bool {
	if addr == 0 {
		return false
	}
	if k.arch.IsKernel(addr) {
		return true
	}
	// Where even this address does not count as the kernel's, the kernel has an address space of its own.
	const surelyKernel = 0xffff_8000_ffff_0000
	return inKernelMode && !k.arch.IsKernel(surelyKernel)
}

// codeAddress shifts the address of an instruction if it is the kernel's.
func (s *scrubber) codeAddress(addr uint64, inKernelMode bool) uint64 {
	if !s.removes[ClassKernelAddress] || !s.kernel.holds(addr, inKernelMode) {
		return addr
	}
	moved := s.kernel.shift(addr)
	if moved != addr {
		s.take(ClassKernelAddress)
	}
	return moved
}

// mapRange shifts the range of a map if it is the kernel's.
func (s *scrubber) mapRange(misc records.Misc, name []byte, r mapRange) mapRange {
	if !s.removes[ClassKernelAddress] || !kernelMode(misc) {
		return r
	}
	moved := s.kernel.shiftMap(r, isImage(name))
	start := max(r.addr, r.pgoff)
	if start != max(moved.addr, moved.pgoff) {
		s.takeText(ClassKernelAddress, fmt.Sprintf("%s at %#x", name, start))
	}
	return moved
}
