package records

import "iter"

// A Callchain is a stack as the kernel stores it: addresses from the innermost
// frame outwards, among markers that say whose they are. Only the size of a
// record limits its depth.
type Callchain []uint64

// A Context is a marker in a callchain (PERF_CONTEXT_*).
type Context uint64

// The markers.
const (
	ContextHypervisor   Context = 1<<64 - 32
	ContextKernel       Context = 1<<64 - 128
	ContextUser         Context = 1<<64 - 512
	ContextUserDeferred Context = 1<<64 - 640 // the next entry is a cookie, not an address
	ContextGuest        Context = 1<<64 - 2048
	ContextGuestKernel  Context = 1<<64 - 2176
	ContextGuestUser    Context = 1<<64 - 2560

	// ContextMax is the lowest value that is a marker and not an address.
	ContextMax Context = 1<<64 - 4095
)

// A deferred chain ends in two entries: [ContextUserDeferred] and the cookie.
const cookieEntries = 2

// Mode returns the CPU mode of the addresses after the marker, or 0.
func (c Context) Mode() Misc {
	switch c {
	case ContextHypervisor:
		return ModeHypervisor
	case ContextKernel:
		return ModeKernel
	case ContextUser, ContextUserDeferred:
		return ModeUser
	case ContextGuestKernel:
		return ModeGuestKernel
	case ContextGuestUser:
		return ModeGuestUser
	}
	return 0
}

// Frames yields each address with the marker before it, which is 0 if there is
// none. It leaves out the markers and the cookie of a deferred chain.
func (chain Callchain) Frames() iter.Seq2[Context, uint64] {
	return func(yield func(Context, uint64) bool) {
		end := len(chain)
		if _, ok := chain.Cookie(); ok {
			end -= cookieEntries
		}

		var context Context
		for _, pc := range chain[:end] {
			if Context(pc) >= ContextMax {
				context = Context(pc)
			} else if !yield(context, pc) {
				return
			}
		}
	}
}

// Cookie returns the cookie of the [CallchainDeferred] that has the user part of the chain.
func (chain Callchain) Cookie() (cookie uint64, ok bool) {
	marker := len(chain) - cookieEntries
	if marker >= 0 && Context(chain[marker]) == ContextUserDeferred {
		return chain[marker+1], true
	}
	return 0, false
}

func (chain *Callchain) layout(c *codec, name string) {
	c.Hexes(name, (*[]uint64)(chain), c.Count(name, 8, len(*chain)))
}

// A CallchainDeferred is the user part of the callchains that end in its
// cookie (PERF_RECORD_CALLCHAIN_DEFERRED).
type CallchainDeferred struct {
	Misc     Misc
	Cookie   uint64
	IPs      Callchain
	Extra    []byte
	SampleID SampleID
}

// Type returns [TypeCallchainDeferred].
func (*CallchainDeferred) Type() Type { return TypeCallchainDeferred }

// Decode implements [Body].
func (m *CallchainDeferred) Decode(r *Record) error {
	c := r.decoder(TypeCallchainDeferred, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *CallchainDeferred) layout(c *codec) {
	c.misc(&m.Misc)
	c.Hex("cookie", &m.Cookie)
	m.IPs.layout(c, "ips")
	c.extra(&m.Extra)
	c.trailer(&m.SampleID)
}
