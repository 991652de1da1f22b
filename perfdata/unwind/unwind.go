package unwind

import (
	"math/bits"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/prefetch"
	"github.com/goperfdata/go-perfdata/perfdata/internal/locate"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/unwind/internal/cfi"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/arch"
)

// maxFrames is more than fit into the largest copy of a stack, of 64 KiB. It ends a loop of signal frames.
const maxFrames = 1 << 14

// An Unwinder finds the user frames of the samples of one session. It is not safe for concurrent use.
//
// It finds one caller after another. The address of a frame leads to a mapped file, which has a rule
// for it. Applying the rule to the frame's registers gives those of the caller. Rules are cached, so
// a file is read only for an address that has not been met recently.
type Unwinder struct {
	session    *session.Session
	finder     *locate.Finder
	layouts    map[layoutKey]*layout
	lastLayout *layout // one of layouts, which is usually that of the next sample too
	modules    map[moduleKey]*module
	regions    regionCache
	rules      ruleCache
	counts     counts

	frame frame   // the one that is being unwound
	row   cfi.Row // scratch space
	draft rule    // scratch space
}

// New returns an Unwinder for the samples of s. It gets the recorded binaries from files.
// Pass it to [session.Session.UnwindWith], and close it when the session has been read.
//
// Code from a JIT compiler is unwound by the records in its jitdump only if the session
// reads jitdumps, as it does once it has a Symbolizer.
func New(s *session.Session, files *objfile.Cache) *Unwinder {
	return &Unwinder{
		session: s,
		finder:  locate.New(s, files),
		layouts: map[layoutKey]*layout{},
		modules: map[moduleKey]*module{},
	}
}

// Close gives back the files that the Unwinder has opened, but does not close their cache.
// Afterwards it finds no files.
func (u *Unwinder) Close() error {
	clear(u.modules)
	u.regions = regionCache{}
	u.rules = ruleCache{}
	return u.finder.Close()
}

// Unwind implements [session.Unwinder], and is called by the session. It appends the
// user frames of a sample to dst, innermost first, and says why they stop early if they do.
//
// It allocates only to grow dst, and for an address whose rule is not cached.
func (u *Unwinder) Unwind(dst records.Callchain, s *session.Sample) (records.Callchain, session.StackCut) {
	stored := s.Record
	events := u.session.Events()
	if stored.RegsUser.ABI == 0 || stored.Event >= len(events) {
		return dst, 0 // a kernel thread has no user frames
	}

	attr := &events[stored.Event].Attr
	l := u.layoutOf(attr.SampleRegsUser, stored.RegsUser.ABI)
	if l.machine == nil {
		return dst, u.counts.add(stop{cause: unknownMachine}, stored)
	}

	u.regions.use(s.Maps, l.machine)
	u.frame.start(l, stored)
	if attr.SampleType&header.SampleStackUser == 0 {
		return u.addLeafCaller(dst, s.Callchain), 0
	}

	pc, hasPC := stored.RegsUser.Get(attr.SampleRegsUser, l.pcBit)
	if !hasPC || u.frame.states[l.machine.sp] != known {
		return dst, u.counts.add(stop{cause: noRegister}, stored)
	}
	if pc == 0 && u.frame.stackStart == 0 {
		return dst, 0 // a worker that the kernel runs for a process, as for io_uring
	}

	dst, end := u.walk(dst, pc&l.machine.addressMask)
	u.prefetchNextStack(&stored.StackUser)
	return dst, u.counts.add(end, stored)
}

// prefetchNextStack asks for the memory that the next walk is likely to read, which would otherwise wait for a
// cache miss at each frame. As a rule the next sample follows this one's copy, and its stack is about as deep.
func (u *Unwinder) prefetchNextStack(copied *records.Stack) {
	const otherFields = 512 // between two copies: mostly the registers and the kernel's frames

	if len(copied.Data) > 0 {
		depth := min(u.frame.sp-u.frame.stackStart, uint64(len(copied.Data)))
		prefetch.Span(&copied.Data[0], int(copied.Size), otherFields+int(depth))
	}
}

// walk appends pc and its callers, and says why it stopped.
//
// Each turn applies the rule r of the current frame, which gives the caller's address. That
// is appended only once it has a rule of its own, which shows that it is code.
func (u *Unwinder) walk(dst records.Callchain, pc uint64) (records.Callchain, stop) {
	f := &u.frame
	dst = append(dst, pc)
	r, mod := u.ruleAt(pc, false)
	if r == nil {
		return dst, stop{cause: noMap}
	}
	if mod.vdso != nil {
		r = mod.vdso.ruleFor(f, r)
	}

	for range maxFrames - 1 {
		if r.method == guessFramePointer {
			if why := u.checkFramePointer(r); why != none {
				return dst, stop{cause: why, module: mod}
			}
		}

		f.pc = pc
		caller, done := f.stepPlainly(r)
		if !done {
			var why cause
			caller, why = f.step(r)
			if why != none {
				return dst, stop{cause: why, module: mod}
			}
		}
		if r.signed {
			caller = u.stripSignature(caller)
		}
		if caller == 0 && r.method == byTable && !r.interruptsCaller {
			return dst, stop{cause: outermost}
		}

		next, nextModule := u.ruleAt(caller, !r.interruptsCaller)
		if why := checkCaller(r, next); why != none {
			return dst, stop{cause: why, module: mod}
		}
		if nextModule.vdso != nil {
			next = nextModule.vdso.ruleFor(f, next)
		}

		// The marker says that the address after it is exact, and no return address.
		if r.interruptsCaller || next.trampoline {
			dst = append(dst, uint64(records.ContextUser))
		}
		dst = append(dst, caller)
		pc = caller
		r = next
		mod = nextModule
	}
	return dst, stop{cause: tooDeep}
}

// checkCaller refuses a caller that is not in mapped code. One that no table vouches for must follow a call.
func checkCaller(callee, caller *rule) cause {
	inCode := caller != nil && caller.end != notCode
	switch {
	case callee.method == byTable && !inCode:
		return badFrame
	case callee.method != byTable && (!inCode || caller.followsNoCall):
		return noRule
	}
	return none
}

// addressWidths are the widths of a user address that an arm64 kernel can be built with, widest first.
var addressWidths = [...]int{52, 48, 47, 42, 39, 36}

// stripSignature removes the pointer authentication code from a return address.
// No recording says which bits that has, so it clears as few as lead into a map.
func (u *Unwinder) stripSignature(signed uint64) uint64 {
	var addr uint64
	for _, width := range addressWidths {
		addr = signed & (1<<width - 1)
		if u.regionAt(addr) != nil {
			break
		}
	}
	return addr
}

// addLeafCaller completes a callchain that the kernel made from arm64's frame pointers. While the
// innermost function keeps its return address in the link register, its caller is not among those.
// It appends nothing if no frame is missing.
func (u *Unwinder) addLeafCaller(dst, chain records.Callchain) records.Callchain {
	user := userFrames(chain)
	f := &u.frame
	if len(user) == 0 || f.machine != &arm64 || f.states[arm64.link] != known {
		return dst
	}

	r, _ := u.ruleAt(user[0], false)
	if r == nil || r.end != none || !r.returnAddress.isRegister(arm64.link) {
		return dst
	}

	caller := u.stripSignature(f.values[arm64.link])
	isListed := len(user) > 1 && u.stripSignature(user[1]) == caller
	next, _ := u.ruleAt(caller, true)
	if isListed || checkCaller(r, next) != none {
		return dst
	}

	dst = append(dst, user[0], caller)
	return append(dst, user[1:]...)
}

// userFrames returns what follows the first user marker.
func userFrames(chain records.Callchain) records.Callchain {
	for i, entry := range chain {
		if records.Context(entry) == records.ContextUser {
			return chain[i+1:]
		}
	}
	return nil
}

type layoutKey struct {
	mask uint64
	abi  records.ABI
}

// A layout says what the user registers of a sample are.
type layout struct {
	key       layoutKey
	machine   *machine // nil if it is not known
	bigEndian bool
	pcBit     int
	columns   []column // for each of the sample's values
}

func (u *Unwinder) layoutOf(mask uint64, abi records.ABI) *layout {
	key := layoutKey{mask: mask, abi: abi & (records.ABI32 | records.ABI64 | records.ABISIMD)}
	if u.lastLayout != nil && u.lastLayout.key == key {
		return u.lastLayout
	}
	if l := u.layouts[key]; l != nil {
		u.lastLayout = l
		return l
	}

	a := u.session.Arch()
	l := &layout{
		key:       key,
		machine:   machineOf(a, abi),
		bigEndian: u.session.Meta().ByteOrder == header.BigEndian,
	}
	if l.machine != nil {
		l.pcBit = l.machine.pcBit
		l.columns = columnsOf(a, key)
	}

	// A stream may state its architecture later.
	if a.Family != arch.Unknown {
		u.layouts[key] = l
	}
	return l
}

func columnsOf(a arch.Arch, key layoutKey) []column {
	var columns []column
	for mask := key.mask; mask != 0; mask &= mask - 1 {
		number, ok := a.DWARFRegister(bits.TrailingZeros64(mask), key.abi)
		if !ok || number >= cfi.Columns {
			number = int(spareColumn)
		}
		columns = append(columns, column(number))
	}
	return columns
}
