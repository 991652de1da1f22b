package replay

import "github.com/goperfdata/go-perfdata/records"

// A Map is a range of addresses that holds part of an [Object]. It never changes.
// session.Map must have the same fields.
type Map struct {
	Start, End uint64 // End is not included
	Offset     uint64 // of Start in the object
	Object     *Object
}

// FileOffset returns the offset in the object of an address in the map. For the
// kernel and for generated code, which have no file, it is the address itself.
func (m *Map) FileOffset(addr uint64) uint64 { return addr - m.Start + m.Offset }

// Maps is the address space of a process at one moment, with that of the kernel.
// It never changes, and two that are == resolve every address alike.
type Maps struct {
	user, kernel           *node
	guestUser, guestKernel *node
}

// Find returns the map that an address of the given CPU mode is in, or nil.
// For the unknown mode it tries the process and then the kernel.
func (m Maps) Find(mode records.Misc, addr uint64) *Map {
	switch mode.Mode() {
	case records.ModeUser:
		return m.user.find(addr)
	case records.ModeKernel:
		return m.kernel.find(addr)
	case records.ModeGuestUser:
		return m.guestUser.find(addr)
	case records.ModeGuestKernel:
		return m.guestKernel.find(addr)
	case 0:
		if found := m.user.find(addr); found != nil {
			return found
		}
		return m.kernel.find(addr)
	}
	return nil
}
