//go:build !unix

package input

// OpenMapped is [OpenCopying] outside Unix.
func OpenMapped(path string) (*Source, error) { return OpenCopying(path) }

func (*Source) dropPages(_, _ int64) {}
