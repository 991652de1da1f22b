//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// slowdownLimit is the most that a row's time may be, as a multiple of the other commit's.
const slowdownLimit = 1.10

// againstCommit prints each of our commands beside the same command of another commit.
// It fails if any is over slowdownLimit.
func (b *bench) againstCommit(commit string) error {
	chosen := b.distinctRows()
	if len(chosen) == 0 {
		return fmt.Errorf("no row matches -only %q", b.only)
	}
	baseline, err := b.buildCommit(commit)
	if err != nil {
		return err
	}

	fmt.Printf("| Command | File | Seconds | At %s | Ratio | Ratio of CPU time | MiB | At %[1]s |\n", commit)
	fmt.Println("|---|---|--:|--:|--:|--:|--:|--:|")
	slower := 0
	for _, r := range chosen {
		file := recording(*data, r.file)
		ours := b.job(b.programs, r.ours, file)
		base := b.job(baseline, r.ours, file)
		if err := measure(ours, base); err != nil {
			return err
		}

		ratio := ours.seconds() / base.seconds()
		mark := ""
		if ratio > slowdownLimit {
			mark = ", **slower**"
			slower++
		}
		fmt.Printf("| `%s` | %s | %.3f | %.3f | %.2f%s | %.2f | %d | %d |\n",
			short(r.ours), r.file, ours.seconds(), base.seconds(), ratio, mark,
			ours.cpuSeconds()/base.cpuSeconds(), ours.peakMiB, base.peakMiB)
	}

	if slower > 0 {
		return fmt.Errorf("%d of %d rows take more than %.2f times as long as at %s", slower, len(chosen), slowdownLimit, commit)
	}
	return nil
}

// distinctRows returns the chosen rows without their peers. A command with two peers appears once.
func (b *bench) distinctRows() []row {
	var distinct []row
	seen := map[row]bool{}
	for _, r := range rows {
		// Some rows cannot be compared with every commit, so they run only on request.
		if r.notInRelease1 && *only == "" {
			continue
		}

		ourSide := row{ours: r.ours, file: r.file}
		if b.chosen(ourSide) && !seen[ourSide] {
			seen[ourSide] = true
			distinct = append(distinct, ourSide)
		}
	}
	return distinct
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
