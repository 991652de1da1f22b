//go:build !unix

package perfdata

func openBorrowing(path string) (*source, error) { return openCopying(path) }

func (*source) dropPages(_, _ int64) {}
