//go:build !purego

package prefetch

// Lines asks for the few cache lines that lie 4 KiB past p. It reads nothing
// and cannot fault, so they need not exist.
//
//go:noescape
func Lines(p *byte)

// Span asks for the size bytes that start at an offset from p. They need not exist either.
//
//go:noescape
func Span(p *byte, offset, size int)
