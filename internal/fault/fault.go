// Package fault turns the SIGBUS from a mapped file that shrank into an error.
package fault

import (
	"errors"
	"runtime/debug"
)

// ErrShrank is the cause of a fault in a mapped file.
var ErrShrank = errors.New("the file shrank or became unreadable while it was open")

// Guard calls f, and returns ErrShrank if f faults. It covers the calling goroutine only.
func Guard(f func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch p := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = ErrShrank
		default:
			panic(p)
		}
	}()
	return f()
}
