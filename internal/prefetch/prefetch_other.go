//go:build !amd64 || purego

package prefetch

// Lines does nothing here.
func Lines(*byte) {}
