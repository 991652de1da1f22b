//go:build linux

package main

import "strings"

// Commands that appear more than once. The first word is one of the [programs],
// OUT is a path in memory, and the other words in capitals are filled in by an [input].
const (
	scanFileOrder = "scan -order file FILE"
	scanTimeOrder = "scan -order time FILE"
	stats         = "perfdump stats FILE"
	listRecords   = "perfdump records FILE"
	copyFile      = "perfdump copy FILE -o OUT"
	compress      = "perfdump copy FILE --zstd 3 -o OUT"
	merge         = "perfdump merge FILE -o OUT"
	script        = "perfdump script FILE"
	top           = "perfdump top FILE"
	perfetto      = "perfdump export FILE --format perfetto -o OUT"
	parquet       = "perfdump export FILE --format parquet -o OUT"

	scriptLines = "perfdump script FILE --lines" + onlyVmlinux
	exportLines = "perfdump export FILE --format pprof --lines -o OUT" + onlyVmlinux
	topLines    = "perfdump top FILE --by line" + onlyVmlinux
	onlyVmlinux = " --hermetic --search VMLINUX_FOLDER"

	floorScan    = "floor FILE"
	rustScan     = "rust FILE"
	cp           = "cp FILE OUT"
	perfStats    = "perf7.3 report --stats -i FILE"
	perfScript   = "perf7.3 script -i FILE"
	perfFolded   = "perf6.1 report --stdio --no-children -g folded -i FILE"
	perf61Report = "perf6.1 report --stdio -i FILE"
	perf73Report = "perf7.3 report --stdio -i FILE"
	samplyImport = "samply import -s FILE -o OUT"
	llvmLines    = "llvm-symbolizer --obj VMLINUX ADDRESSES"
)

// A row is one of our commands on one input, and the commands that it is compared with.
type row struct {
	ours  string
	input string
	peers []string

	notInRelease1 bool // release 1 lacks the command, or does less in it
}

var rows = []row{
	// Reading.
	{ours: scanFileOrder, input: "flat", peers: []string{floorScan, rustScan}},
	{ours: scanFileOrder, input: "stacks", peers: []string{floorScan, rustScan}},
	{ours: scanFileOrder, input: "group", peers: []string{floorScan}},
	{ours: scanTimeOrder, input: "flat", peers: []string{rustScan}},
	{ours: scanTimeOrder, input: "stacks", peers: []string{rustScan}},
	{ours: scanTimeOrder, input: "group", peers: []string{rustScan}},
	{ours: scanTimeOrder, input: "dwarf", peers: []string{rustScan}},
	{ours: scanTimeOrder, input: "zstd", peers: []string{rustScan}},
	{ours: stats, input: "flat", peers: []string{perfStats}},
	{ours: stats, input: "stacks", peers: []string{perfStats}},

	// Printing.
	{ours: listRecords, input: "flat"},
	{ours: script, input: "stacks", peers: []string{perfScript}},
	{ours: "perfdump script FILE --json", input: "stacks"},
	{ours: "perfdump perf script -i FILE", input: "stacks", peers: []string{perfScript}, notInRelease1: true},

	// Exporting.
	{ours: "perfdump export FILE --format pprof -o OUT", input: "stacks", peers: []string{perfFolded}},
	{ours: "perfdump export FILE --format folded -o OUT", input: "stacks", peers: []string{perfFolded}},
	{ours: parquet, input: "stacks"},
	{ours: perfetto, input: "stacks", peers: []string{samplyImport}, notInRelease1: true},
	{ours: "perfdump export FILE --format firefox -o OUT", input: "stacks", peers: []string{samplyImport}, notInRelease1: true},

	// Writing.
	{ours: copyFile, input: "stacks", peers: []string{cp}},
	{ours: compress, input: "stacks"},
	{ours: "perfdump filter FILE --every 2 -o OUT", input: "stacks", peers: []string{copyFile}},
	{ours: "perfdump scrub FILE -o OUT", input: "stacks", peers: []string{copyFile}},
	{ours: merge, input: fewParts},
	{ours: "perfdump asm FILE -o OUT", input: flatText},

	// Unwinding and names.
	{ours: top, input: "paths", peers: []string{samplyImport}, notInRelease1: true},
	{ours: top, input: "compiler", peers: []string{samplyImport}, notInRelease1: true},
	{ours: top, input: "golist", peers: []string{perf61Report, perf73Report}},
	{ours: top, input: "golist-g", peers: []string{perf61Report, perf73Report}},
	{ours: scriptLines, input: fewAddresses, peers: []string{llvmLines}, notInRelease1: true},
	{ours: exportLines, input: fewAddresses, peers: []string{llvmLines}, notInRelease1: true},
	{ours: topLines, input: fewAddresses, peers: []string{llvmLines}, notInRelease1: true},
	{ours: scriptLines, input: manyAddresses, peers: []string{llvmLines}, notInRelease1: true},
	{ours: exportLines, input: manyAddresses, peers: []string{llvmLines}, notInRelease1: true},
	{ours: topLines, input: manyAddresses, peers: []string{llvmLines}, notInRelease1: true},
}

// growthRows are run on their input, and on one of ten times its size.
var growthRows = []row{
	{ours: "perfdump info FILE", input: "stacks"},
	{ours: scanFileOrder, input: "flat"},
	{ours: scanTimeOrder, input: "stacks"},
	{ours: scanTimeOrder, input: "zstd"},
	{ours: stats, input: "stacks"},
	{ours: listRecords, input: "flat"},
	{ours: script, input: "stacks"},
	{ours: top, input: "compiler"},
	{ours: parquet, input: "stacks"},
	{ours: perfetto, input: "stacks"},
	{ours: compress, input: "stacks"},
	{ours: copyFile, input: "stacks"},
	{ours: cp, input: "stacks"}, // shows what the system makes a larger output cost
	{ours: merge, input: fewParts},
}

// short returns a command as the tables show it.
func short(command string) string {
	noise := []string{
		onlyVmlinux, " --obj VMLINUX ADDRESSES", " -i FILE", " FILE", " -o OUT", " OUT",
		"perfdump ", " --stdio", " --no-children",
	}
	for _, words := range noise {
		command = strings.ReplaceAll(command, words, "")
	}
	return command
}
