//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// release1 is the start of the hash of that release's commit.
const release1 = "adcad53"

// A baseline is another commit, whose commands run beside ours.
type baseline struct {
	programs   programs // nil without -against
	isRelease1 bool
}

// has reports whether the commit does the same work in a row as the working tree.
func (c baseline) has(r row) bool {
	lacksCommand := c.isRelease1 && r.notInRelease1
	return c.programs != nil && !lacksCommand
}

func (b *bench) loadBaseline(commit string) (baseline, error) {
	hash, err := output(".", "git", "rev-parse", "--verify", commit+"^{commit}")
	if err != nil {
		return baseline{}, err
	}
	built, err := b.buildCommit(commit)
	return baseline{programs: built, isRelease1: strings.HasPrefix(hash, release1)}, err
}

// buildCommit builds the programs of a commit from a copy of its files, and leaves the repository as it is.
func (b *bench) buildCommit(commit string) (programs, error) {
	// git archive takes only what is below the folder that it runs in.
	root, err := output(".", "git", "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, err
	}
	archive := filepath.Join(b.work, "baseline.tar")
	if _, err := output(strings.TrimSpace(root), "git", "archive", "-o", archive, commit); err != nil {
		return nil, err
	}

	source := filepath.Join(b.work, "baseline-source")
	if err := os.Mkdir(source, 0o700); err != nil {
		return nil, err
	}
	if _, err := output(source, "tar", "-xf", archive); err != nil {
		return nil, err
	}

	// Release 1 has scan in the second of these places.
	for _, scan := range []string{"./internal/testkit/bench/scan", "./internal/bench/scan"} {
		if exists(filepath.Join(source, scan)) {
			return build(source, scan, filepath.Join(b.work, "baseline"))
		}
	}
	return nil, fmt.Errorf("%s does not have the program scan", commit)
}
