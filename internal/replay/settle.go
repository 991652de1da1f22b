package replay

import "github.com/goperfdata/go-perfdata/records"

// Other goroutines may name the frames of earlier samples while a replay goes on. They read Objects, the events,
// the kernel's image and the owners of generated code. Before any of that changes, they must settle, which is to
// finish their work. Most changes show in the type of their record; for the rest, the replay calls a function.

// A settler waits for the goroutines that name frames.
type settler struct{ wait func() }

func (s *settler) settle() {
	if s.wait != nil {
		s.wait()
	}
}

// SettleWith has wait called before the changes that [Replayer.Unsettles] does not foresee. It may be nil.
func (r *Replayer) SettleWith(wait func()) { r.settler.wait = wait }

// Unsettles reports whether pushing a record may change what the naming of earlier samples reads.
// It knows the frequent records that do not, so that it is safe for any other.
func (r *Replayer) Unsettles(rec *records.Record) bool {
	if rec.Schema != r.schema {
		return true
	}

	switch rec.Type() {
	case records.TypeSample, records.TypeFinishedRound, records.TypeCallchainDeferred,
		records.TypeSwitch, records.TypeSwitchCPUWide, records.TypeThrottle, records.TypeUnthrottle,
		records.TypeLost, records.TypeLostSamples, records.TypeRead, records.TypeNamespaces,
		records.TypeAux, records.TypeAuxtrace, records.TypeExit:
		return false
	case records.TypeComm, records.TypeFork:
		return r.jit.owners != nil
	case records.TypeMmap, records.TypeMmap2:
		return r.jit.owners != nil || rec.Misc().Mode() != records.ModeUser
	}
	return true
}
