//go:build linux

// Compare times this module's commands, and prints the tables of docs/performance.md.
//
//	go run ./internal/testkit/bench/compare -data DIR [flags]
//
// DIR holds the recordings that ../record makes. The other flags name peers, another commit
// and further inputs, and a row that lacks what it needs is left out. The commands that are
// compared take turns, so that all meet the same noise.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"
)

var (
	data    = flag.String("data", "", "the `folder` of recordings")
	large   = flag.String("large", "", "a `folder` with some of the recordings at ten times the size")
	vmlinux = flag.String("vmlinux", "", "the `path` of a kernel with debug information")
	tmpfs   = flag.String("tmpfs", "/dev/shm", "a `folder` in memory for outputs")

	against = flag.String("against", "", "also compare with this `commit`")
	floor   = flag.String("floor", "", "the scan job with fixed offsets and no checks")
	rust    = flag.String("rust", "", "the scan job on the Rust crate linux-perf-data")
	perf61  = flag.String("perf6.1", "", "perf 6.1")
	perf73  = flag.String("perf7.3", "", "perf 7.3")
	samply  = flag.String("samply", "", "samply, the peer for unwinding and timelines")
	llvm    = flag.String("llvm-symbolizer", "", "llvm-symbolizer, the peer for source lines")

	runs     = flag.Int("runs", 9, "runs of each command")
	patience = flag.Duration("patience", 3*time.Second, "do not run a command again once it has used this much `time`")
	only     = flag.String("only", "", "run only the rows whose command, a space and input match this `regexp`")
)

const (
	module       = "github.com/goperfdata/go-perfdata"
	benchPackage = module + "/internal/testkit/bench"
)

// A bench is what all rows of one run share.
type bench struct {
	work     string   // a temporary folder for the programs and inputs that are built
	out      string   // the path that OUT stands for
	programs programs // those of the working tree, and the peers
	baseline baseline
	only     *regexp.Regexp  // chooses the rows
	jobs     map[string]*job // the latest of each command line
}

// programs maps the first word of a command to a path. That of a peer that was not given is empty.
type programs map[string]string

func main() {
	log.SetFlags(0)
	flag.Parse()
	if *data == "" {
		log.Fatal("-data is required")
	}
	if *runs < 1 || *patience < 0 {
		log.Fatal("-runs must be at least 1, and -patience at least 0")
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	chosen, err := regexp.Compile(*only)
	if err != nil {
		return err
	}

	work, err := os.MkdirTemp("", "perfdata-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)

	outputs, err := os.MkdirTemp(*tmpfs, "perfdata-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(outputs)

	b := bench{work: work, out: filepath.Join(outputs, "out"), only: chosen, jobs: map[string]*job{}}
	b.programs, err = build(".", benchPackage+"/scan", filepath.Join(work, "ours"))
	if err != nil {
		return err
	}
	if *against != "" {
		b.baseline, err = b.loadBaseline(*against)
		if err != nil {
			return err
		}
	}

	b.programs["cp"] = "cp"
	b.programs["floor"] = *floor
	b.programs["rust"] = *rust
	b.programs["perf6.1"] = *perf61
	b.programs["perf7.3"] = *perf73
	b.programs["samply"] = *samply
	b.programs["llvm-symbolizer"] = *llvm
	return b.printTables()
}

// build compiles perfdump and scan, from the source tree that dir is in, into the folder bin.
func build(dir, scanPackage, bin string) (programs, error) {
	if _, err := output(dir, "go", "build", "-o", bin+"/", module+"/cmd/perfdump", scanPackage); err != nil {
		return nil, err
	}
	return programs{"perfdump": filepath.Join(bin, "perfdump"), "scan": filepath.Join(bin, "scan")}, nil
}

// output runs a program in dir and returns its standard output.
func output(dir, program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%v: %w", cmd, err)
	}
	return string(out), nil
}
