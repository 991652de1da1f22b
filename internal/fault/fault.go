// Package fault turns the SIGBUS from a mapped file that shrank into an error.
package fault

import (
	"errors"
	"runtime/debug"
)

// ErrShrank is the cause of a fault in a mapped file.
var ErrShrank = errors.New("the file shrank or became unreadable while it was open")

// A memoryFault is the panic for an access to an address that is not nil, under [debug.SetPanicOnFault].
type memoryFault interface{ Addr() uintptr }

// Guard calls f, and returns ErrShrank if f faults. It covers the calling goroutine only.
func Guard(f func() error) (err error) {
	before := debug.SetPanicOnFault(true)
	defer debug.SetPanicOnFault(before)

	defer func() {
		p := recover()
		if p == nil {
			return
		}
		if _, ok := p.(memoryFault); !ok {
			panic(p) // a bug, which must not pass for a damaged file
		}
		err = ErrShrank
	}()
	return f()
}
