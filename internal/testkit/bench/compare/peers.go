//go:build linux

package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// againstPeers prints each row with its target.
func (b *bench) againstPeers() error {
	fmt.Println("| Command | File | Seconds | MiB | Peer | Seconds | Result | Target |")
	fmt.Println("|---|---|--:|--:|---|--:|---|---|")
	for _, r := range rows {
		if !b.chosen(r) {
			continue
		}

		file := recording(*data, r.file)
		ours := b.job(b.programs, r.ours, file)
		peer := b.job(b.programs, r.peer, file)
		if err := measure(ours, peer); err != nil {
			return err
		}
		fmt.Printf("| `%s` | %s | %.3f | %d | `%s` | %s |\n",
			short(r.ours), r.file, ours.seconds(), ours.peakMiB, short(r.peer), r.verdict(ours, peer))
	}
	return nil
}

// verdict returns the last three cells of a row: the peer's time, the result and the target.
func (r row) verdict(ours, peer *job) string {
	if !peer.available() {
		return "| not given |"
	}

	var text string
	var missed bool
	if r.minSpeed > 0 {
		speed := peer.seconds() / ours.seconds()
		text = fmt.Sprintf("%.3f | %.1f× as fast | at least %g×", peer.seconds(), speed, r.minSpeed)
		missed = speed < r.minSpeed
	} else {
		ratio := ours.seconds() / peer.seconds()
		text = fmt.Sprintf("%.3f | %.2f× its time | at most %g×", peer.seconds(), ratio, r.maxTime)
		missed = ratio > r.maxTime
	}

	if missed {
		text += ", **missed**"
	}
	return text
}

// memory prints the peak of each command on each file, and how it and the time grow with the file.
func (b *bench) memory(commands, files []string) error {
	commands = slices.DeleteFunc(slices.Clone(commands), func(command string) bool {
		return !b.only.MatchString(command + " memory")
	})
	if len(commands) == 0 {
		return nil
	}

	fmt.Printf("\n| Peak MiB → at ten times the size, and its time | %s |\n", strings.Join(files, " | "))
	fmt.Println("|---|" + strings.Repeat("---|", len(files)))
	for _, command := range commands {
		var cells []string
		for _, name := range files {
			cell, err := b.growth(command, name)
			if err != nil {
				return err
			}
			cells = append(cells, cell)
		}
		fmt.Printf("| `%s` | %s |\n", short(command), strings.Join(cells, " | "))
	}
	return nil
}

// growth returns a cell of the table of memory. Without a larger recording of that name, it has only the peak.
func (b *bench) growth(command, name string) (string, error) {
	small := b.job(b.programs, command, recording(*data, name))
	if *large == "" || !exists(recording(*large, name)) {
		err := measure(small)
		return fmt.Sprint(small.peakMiB), err
	}

	big := b.job(b.programs, command, recording(*large, name))
	if err := measure(small, big); err != nil {
		return "", err
	}
	return fmt.Sprintf("%d → %d, %.1f×", small.peakMiB, big.peakMiB, big.seconds()/small.seconds()), nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
