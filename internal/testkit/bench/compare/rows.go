//go:build linux

package main

import "strings"

// Commands that appear more than once. FILE and OUT stand for paths.
const (
	scanFileOrder = "scan -order file FILE"
	scanTimeOrder = "scan -order time FILE"
	stats         = "perfdump stats FILE"
	copyFile      = "perfdump copy FILE -o OUT"
	script        = "perfdump script FILE"
	perfetto      = "perfdump export FILE --format perfetto -o OUT"
	top           = "perfdump top FILE"

	floorScan    = "floor FILE"
	rustScan     = "rust FILE"
	cp           = "cp FILE OUT"
	perfStats    = "perf7.3 report --stats -i FILE"
	perfFolded   = "perf6.1 report --stdio --no-children -g folded -i FILE"
	samplyImport = "samply import -s FILE -o OUT"
)

// A row compares one of our commands with a peer's, on one recording. It has one of the two targets.
type row struct {
	ours, file, peer string

	maxTime  float64 // the most that our time may be, as a multiple of the peer's
	minSpeed float64 // the least that our speed must be, as a multiple of the peer's

	notInRelease1 bool // release 1 lacks the command, or does less in it
}

var rows = []row{
	{ours: scanFileOrder, file: "flat", peer: floorScan, maxTime: 2.5},
	{ours: scanFileOrder, file: "stacks", peer: floorScan, maxTime: 1.8},
	{ours: scanFileOrder, file: "group", peer: floorScan, maxTime: 3.5},
	{ours: scanFileOrder, file: "flat", peer: rustScan, minSpeed: 6},
	{ours: scanFileOrder, file: "stacks", peer: rustScan, minSpeed: 6},
	{ours: scanTimeOrder, file: "flat", peer: rustScan, minSpeed: 8},
	{ours: scanTimeOrder, file: "stacks", peer: rustScan, minSpeed: 6},
	{ours: scanTimeOrder, file: "group", peer: rustScan, minSpeed: 5},
	{ours: scanTimeOrder, file: "dwarf", peer: rustScan, minSpeed: 5},
	{ours: scanTimeOrder, file: "zstd", peer: rustScan, minSpeed: 2.5},
	{ours: stats, file: "flat", peer: perfStats, minSpeed: 4},
	{ours: stats, file: "stacks", peer: perfStats, minSpeed: 4},
	{ours: copyFile, file: "stacks", peer: cp, maxTime: 1.5},
	{ours: script, file: "stacks", peer: "perf6.1 script -i FILE", minSpeed: 15},
	{ours: "perfdump perf script -i FILE", file: "stacks", peer: "perf7.3 script -i FILE", minSpeed: 20, notInRelease1: true},
	{ours: "perfdump export FILE --format pprof -o OUT", file: "stacks", peer: perfFolded, minSpeed: 15},
	{ours: "perfdump export FILE --format folded -o OUT", file: "stacks", peer: perfFolded, minSpeed: 15},
	{ours: perfetto, file: "stacks", peer: samplyImport, minSpeed: 5, notInRelease1: true},
	{ours: "perfdump export FILE --format firefox -o OUT", file: "stacks", peer: samplyImport, minSpeed: 5, notInRelease1: true},
	{ours: "perfdump filter FILE --every 2 -o OUT", file: "stacks", peer: copyFile, maxTime: 3},
	{ours: "perfdump scrub FILE -o OUT", file: "stacks", peer: copyFile, maxTime: 3},
	{ours: top, file: "paths", peer: samplyImport, minSpeed: 6, notInRelease1: true},
	{ours: top, file: "compiler", peer: samplyImport, minSpeed: 3, notInRelease1: true},
}

// The recordings of the two tables of memory.
var (
	plainFiles     = []string{"flat", "stacks", "group", "zstd"}
	stackCopyFiles = []string{"paths", "compiler"}
)

// flatMemory lists the commands whose memory must not grow with the file.
// cp shows what the system makes a larger output cost.
var flatMemory = []string{scanFileOrder, scanTimeOrder, stats, copyFile, cp, script, perfetto, "perfdump info FILE"}

// chosen reports whether -only selects the row.
func (b *bench) chosen(r row) bool {
	return b.only.MatchString(r.ours + " " + r.file)
}

// short returns a command as the tables show it.
func short(command string) string {
	for _, noise := range []string{" -i FILE", " FILE", " -o OUT", " OUT", "perfdump ", " --stdio --no-children"} {
		command = strings.ReplaceAll(command, noise, "")
	}
	return command
}
