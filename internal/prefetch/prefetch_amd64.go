//go:build !purego

package prefetch

// Lines asks for the few cache lines that lie 4 KiB past p. It reads nothing
// and cannot fault, so they need not exist.
//
//go:noescape
func Lines(p *byte)
