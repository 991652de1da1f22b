//go:build linux

package main

import (
	"errors"
	"fmt"
	"strings"
)

// A table prints Markdown line by line, so that a long run shows its progress.
type table struct {
	heading string
	started bool
}

func (t *table) print(line string) {
	if !t.started {
		fmt.Printf("\n%s\n%s\n", t.heading, t.alignment())
		t.started = true
	}
	fmt.Println(line)
}

// alignment returns the line below the heading, which sets text to the left and numbers to the right.
func (t *table) alignment() string {
	line := "|"
	for title := range strings.SplitSeq(strings.Trim(t.heading, "| "), " | ") {
		switch title {
		case "Command", "Input", "Peer", "Result":
			line += "---|"
		default:
			line += "--:|"
		}
	}
	return line
}

// printTables measures the chosen rows. Each runs once, for the table of peers and for that of the other commit.
func (b *bench) printTables() error {
	peers := &table{heading: "| Command | Input | Seconds | MiB | Peer | Its seconds | Its MiB | Result |"}
	var commitLines []string
	for _, r := range b.chosen(rows) {
		result, err := b.measureRow(r)
		if err != nil {
			return err
		}
		for _, peer := range result.peers {
			peers.print(peerLine(r, result.ours, peer))
		}
		if result.baseline != nil {
			commitLines = append(commitLines, commitLine(r, result.ours, result.baseline))
		}
	}

	commit := &table{heading: fmt.Sprintf(
		"| Command | Input | Seconds | At %[1]s | Result | CPU time | MiB | At %[1]s | Output MB | At %[1]s |", *against)}
	for _, line := range commitLines {
		commit.print(line)
	}

	growth := &table{heading: "| Command | Input | Seconds | MiB | Seconds at ten times the size | MiB | Time |"}
	for _, r := range b.chosen(growthRows) {
		if err := b.printGrowth(growth, r); err != nil {
			return err
		}
	}

	if !peers.started && !commit.started && !growth.started {
		return errors.New("nothing to compare: give a peer, -against or -large, or a wider -only")
	}
	return nil
}

// chosen returns the rows that -only selects.
func (b *bench) chosen(all []row) []row {
	var chosen []row
	for _, r := range all {
		if b.only.MatchString(short(r.ours) + " " + r.input) {
			chosen = append(chosen, r)
		}
	}
	return chosen
}

// A rowResult has the jobs that ran for a row.
type rowResult struct {
	ours     *job
	peers    []*job
	baseline *job // or nil
}

// measureRow runs our command in turns with all that it can be compared with. If there is nothing, nothing runs.
func (b *bench) measureRow(r row) (rowResult, error) {
	in, err := b.input(r.input)
	if in == nil {
		return rowResult{}, err
	}

	var result rowResult
	var others []*job
	for _, command := range r.peers {
		if peer := b.job(b.programs, command, in); peer != nil {
			result.peers = append(result.peers, peer)
			others = append(others, peer)
		}
	}
	if b.baseline.has(r) {
		result.baseline = b.job(b.baseline.programs, r.ours, in)
		others = append(others, result.baseline)
	}
	if len(others) == 0 {
		return rowResult{}, nil
	}

	result.ours = b.job(b.programs, r.ours, in)
	return result, measure(append(others, result.ours)...)
}

func peerLine(r row, ours, peer *job) string {
	return fmt.Sprintf("| `%s` | %s | %.3f | %d | `%s` | %.3f | %d | %s |",
		short(r.ours), r.input, ours.seconds(), ours.peakMiB,
		short(peer.command), peer.seconds(), peer.peakMiB, relativeSpeed(ours, peer))
}

func commitLine(r row, ours, base *job) string {
	return fmt.Sprintf("| `%s` | %s | %.3f | %.3f | %s | %.2f× | %d | %d | %s | %s |",
		short(r.ours), r.input, ours.seconds(), base.seconds(), relativeSpeed(ours, base),
		ours.cpuSeconds()/base.cpuSeconds(), ours.peakMiB, base.peakMiB, outputSize(ours), outputSize(base))
}

// printGrowth prints how the time and the memory of a command grow with its input.
func (b *bench) printGrowth(to *table, r row) error {
	largeIn := largeInput(r.input)
	if largeIn == nil {
		return nil
	}
	in, err := b.input(r.input)
	if err != nil {
		return err
	}

	small := b.job(b.programs, r.ours, in)
	big := b.job(b.programs, r.ours, largeIn)
	if err := measure(small, big); err != nil {
		return err
	}
	to.print(fmt.Sprintf("| `%s` | %s | %.3f | %d | %.3f | %d | %.1f× |",
		short(r.ours), r.input, small.seconds(), small.peakMiB, big.seconds(), big.peakMiB, big.seconds()/small.seconds()))
	return nil
}

// relativeSpeed compares wall times, in words that keep the number above 1.
func relativeSpeed(ours, other *job) string {
	speed := other.seconds() / ours.seconds()
	if speed < 1 {
		return fmt.Sprintf("%.2f× its time", 1/speed)
	}
	if speed < 10 {
		return fmt.Sprintf("%.2f× as fast", speed)
	}
	return fmt.Sprintf("%.0f× as fast", speed)
}

// outputSize is empty for a command that writes no file.
func outputSize(j *job) string {
	const megabyte = 1e6

	if j.outBytes == 0 {
		return ""
	}
	return fmt.Sprintf("%.1f", float64(j.outBytes)/megabyte)
}
