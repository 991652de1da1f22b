//go:build !amd64 || purego

package prefetch

// Lines does nothing here.
func Lines(*byte) {}

// Span does nothing here.
func Span(*byte, int, int) {}
