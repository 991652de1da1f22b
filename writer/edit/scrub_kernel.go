package edit

import (
	"fmt"
	"math"
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/arch"
)

const (
	kernelPageMask = 4096 - 1
	imageAlign     = 2 << 20   // kernels are loaded at a multiple of this
	imageRoom      = 256 << 20 // the most that an image is taken to span
	maxModuleSize  = 64 << 20
)

// A kernelTarget says where a scrubbed recording has the kernel.
type kernelTarget struct {
	image   uint64
	modules uint64
	top     uint64 // the highest address to hand out
}

var (
	kernelTarget64 = kernelTarget{image: 0xffffffff80400000, modules: 0xffffffffb0000000, top: 0xffffffffff000000}
	kernelTarget32 = kernelTarget{image: 0xc0400000, modules: 0xe0000000, top: 0xff000000}
)

// A kernelShift moves kernel addresses to fixed places, keeping their offsets.
//
// There are two regions: the image, and all other code, which is called the modules here. They
// move by different amounts, because the distance between them is as secret as either address.
type kernelShift struct {
	arch arch.Arch
	to   kernelTarget

	// As recorded, or 0 while unknown:
	image, imageEnd uint64
	modules         uint64 // the lowest address of any other code
}

// newKernelShift returns the shift for a kernel with the given maps.
func newKernelShift(machine arch.Arch, recorded *replay.KernelLayout) *kernelShift {
	k := &kernelShift{arch: machine, to: kernelTarget64}
	k.arch.KernelStart = recorded.Start()

	if recorded.Image != 0 {
		k.setImage(recorded.Image)
		// The image knows better than the ARCH feature, which may be missing or that of a 32-bit perf.
		k.arch.Is32 = k.image <= math.MaxUint32
	}
	k.setModules(recorded.Others)

	if k.arch.Is32 {
		k.to = kernelTarget32
	}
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
	// In the image's map, pgoff is the address of a symbol, which may lie just before the map.
	switch {
	case r.pgoff == 0:
	case isImage && r.pgoff < k.image && k.image-r.pgoff < imageAlign:
		r.pgoff = k.to.image - (k.image - r.pgoff)
	case isImage || k.arch.IsKernel(r.pgoff):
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

// kernelShifts has a shift for the host and for each guest, as each kernel lies at an address of its own.
type kernelShifts struct {
	// machine tells which system a record belongs to. It gets only the records that it needs for that.
	machine  *replay.Machine
	recorded map[replay.SystemID]*replay.KernelLayout // from the survey

	guestsHaveIDs bool // an ID_INDEX ties sample ids to guests

	host   *kernelShift
	guests map[replay.SystemID]*kernelShift
}

func newKernelShifts(set features.Set) *kernelShifts {
	return &kernelShifts{
		machine:  replay.NewMachine(set),
		recorded: map[replay.SystemID]*replay.KernelLayout{},
		guests:   map[replay.SystemID]*kernelShift{},
	}
}

// surveyMap takes note of a map of any kernel.
func (ks *kernelShifts) surveyMap(m records.Mmap2) {
	system := ks.machine.Apply(&m).System
	if ks.recorded[system] == nil {
		ks.recorded[system] = new(replay.KernelLayout)
	}
	m.Misc = records.ModeKernel // a layout takes the maps of its own system as the host's
	ks.recorded[system].Add(&m)
}

// surveyIndex takes note of the sample ids of guests.
func (ks *kernelShifts) surveyIndex(index *records.IDIndex) {
	ks.machine.Apply(index)
	if len(index.Guests) > 0 {
		ks.guestsHaveIDs = true
	}
}

// endSurvey fixes the shift of the host. Those of guests are made when they are needed.
func (ks *kernelShifts) endSurvey(set features.Set) {
	ks.host = ks.newShift(replay.Host, replay.Arch(set))
}

func (ks *kernelShifts) newShift(system replay.SystemID, machine arch.Arch) *kernelShift {
	recorded := ks.recorded[system]
	if recorded == nil {
		recorded = new(replay.KernelLayout)
	}
	return newKernelShift(machine, recorded)
}

func (ks *kernelShifts) ofSystem(system replay.SystemID) *kernelShift {
	if system == replay.Host {
		return ks.host
	}
	if ks.guests[system] == nil {
		ks.guests[system] = ks.newShift(system, ks.host.arch)
	}
	return ks.guests[system]
}

// ofMap returns the shift for a map of a kernel.
func (ks *kernelShifts) ofMap(m records.Mmap2) *kernelShift {
	return ks.ofSystem(ks.machine.Apply(&m).System)
}

// ofRecord returns the shift for the addresses in a record with the given CPU mode, sample id and pid.
func (ks *kernelShifts) ofRecord(misc records.Misc, id uint64, pid int32) *kernelShift {
	system := ks.machine.SystemOf(misc, id)

	// A sample that the host took of a guest has the pid of the hypervisor, by which that guest goes.
	if guest := replay.GuestOfPID(pid); system == replay.DefaultGuest && ks.recorded[guest] != nil {
		system = guest
	}
	return ks.ofSystem(system)
}

// codeAddress shifts the address of an instruction if it is in the kernel k.
func (s *scrubber) codeAddress(k *kernelShift, addr uint64, inKernelMode bool) uint64 {
	if !s.removes[ClassKernelAddress] || !k.holds(addr, inKernelMode) {
		return addr
	}
	moved := k.shift(addr)
	if moved != addr {
		s.take(ClassKernelAddress)
	}
	return moved
}

// shiftedRange returns the range of a map, which moves if it is a kernel's.
func (s *scrubber) shiftedRange(m *records.Mmap2) mapRange {
	recorded := mapRange{addr: m.Addr, length: m.Len, pgoff: m.Pgoff}
	if !s.removes[ClassKernelAddress] || !replay.IsKernelMode(m.Misc) {
		return recorded
	}

	moved := s.kernels.ofMap(*m).shiftMap(recorded, replay.KindOf(m) == replay.MapImage)
	start := max(recorded.addr, recorded.pgoff)
	if start != max(moved.addr, moved.pgoff) {
		s.takeText(ClassKernelAddress, fmt.Sprintf("%s at %#x", m.Filename, start))
	}
	return moved
}
