package edit

import (
	"bytes"
	"cmp"
	"math"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/arch"
)

const (
	imageRoom  = 256 << 20
	imageAlign = 2 << 20 // kernels are loaded at a multiple of this
)

// A kernelShift moves kernel addresses to fixed places, keeping their offsets.
// The image and the modules move apart: the distance between them is as secret as either address.
type kernelShift struct {
	arch                 arch.Arch
	image, imageEnd      uint64 // as recorded
	modules              uint64 // the lowest recorded address of any other code
	newImage, newModules uint64
	top                  uint64 // the highest address to hand out
}

// newKernelShift reads the kernel's maps, which precede the first sample.
func newKernelShift(j *job) *kernelShift {
	k := &kernelShift{arch: session.Arch(j.meta), newImage: 0xffffffff80400000, newModules: 0xffffffffb0000000, top: 0xffffffffff000000}
	r := j.file.Records(perfdata.FileOrder)
	defer r.Close()
	var d records.Decoder
	var others []uint64
	for r.Next() && r.Record().Type() != records.TypeSample {
		body, _ := d.Decode(r.Record()) // damage shows when the records are read again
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
			others = append(others, m.Addr)
		}
	}
	for _, addr := range others {
		if k.modules = min(cmp.Or(k.modules, addr), addr) &^ 4095; addr > k.image {
			k.imageEnd = min(k.imageEnd, addr)
		}
	}
	if k.image != 0 { // it knows better than the ARCH feature, which may be missing or that of a 32-bit perf
		k.arch.Is32 = k.image < 1<<32
	}
	if k.arch.Is32 {
		k.newImage, k.newModules, k.top = 0xc0400000, 0xe0000000, 0xff000000
	}
	k.arch.KernelStart = min(cmp.Or(k.modules, k.image), cmp.Or(k.image, k.modules))
	return k
}

// setImage rounds down to a page only: arm64 loads its kernel at finer steps than x86 does.
func (k *kernelShift) setImage(start uint64) {
	k.image = start &^ 4095
	k.imageEnd = k.image + min(imageRoom, math.MaxUint64-k.image)
}

func (k *kernelShift) shift(addr uint64) uint64 {
	if k.image == 0 {
		// Without a map, as in a recording of user space only, start a little below the first address.
		k.setImage(addr&^(imageAlign-1) - 16*imageAlign)
	}
	if addr >= k.image && addr < k.imageEnd {
		return addr - k.image + k.newImage
	}
	k.modules = cmp.Or(k.modules, addr&^4095)
	if moved := addr - k.modules + k.newModules; moved >= k.newImage+imageRoom && moved < k.top {
		return moved
	}
	return k.top // too far from any map to keep its place
}

// mapping shifts a kernel map. An old one may start at 0, or reach to the next
// map or the end of memory, and then its length would give an address away.
func (k *kernelShift) mapping(name []byte, addr, length, pgoff *uint64) {
	if *pgoff != 0 && (isImage(name) || k.arch.IsKernel(*pgoff)) {
		*pgoff = k.shift(*pgoff)
	}
	switch {
	case isImage(name) && k.image != 0 && *length != 0:
		loose := *addr < k.image || *length >= k.imageEnd-*addr
		if *addr = k.shift(max(*addr, k.image)); loose {
			*length = k.newImage + imageRoom - *addr
		}
	case *addr != 0:
		*addr = k.shift(*addr)
		*length = min(*length, imageRoom/4, k.top-*addr)
	}
}

func isImage(name []byte) bool { return bytes.HasPrefix(name, []byte("[kernel.kallsyms")) }

// holds reports whether an address is the kernel's. The CPU mode that it came
// with decides only where the value cannot, because skid puts user addresses in kernel samples.
func (k *kernelShift) holds(addr uint64, kernelMode bool) bool {
	const surelyKernel = 0xffff_8000_ffff_0000
	return addr != 0 && (k.arch.IsKernel(addr) || kernelMode && !k.arch.IsKernel(surelyKernel))
}
