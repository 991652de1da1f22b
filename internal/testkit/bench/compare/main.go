//go:build linux

// Compare times this module's commands, and prints tables as in docs/performance.md.
//
// Against their peers, where a row whose peer is not given shows our side alone:
//
//	go run ./internal/testkit/bench/compare -data DIR [-large DIR] [-floor PATH] [-rust PATH] [-perf6.1 PATH] [-perf7.3 PATH] [-samply PATH]
//
// Against the same commands of another commit:
//
//	go run ./internal/testkit/bench/compare -data DIR -against COMMIT
//
// DIR holds the recordings that ../record makes. The two sides of a row take
// turns, so that both meet the same noise.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
)

var (
	data    = flag.String("data", "", "the `folder` of recordings")
	against = flag.String("against", "", "compare with this `commit`, and not with the peers")
	large   = flag.String("large", "", "a `folder` with some of the recordings at ten times the size")
	floor   = flag.String("floor", "", "the scan job with fixed offsets and no checks")
	rust    = flag.String("rust", "", "the scan job on the Rust crate linux-perf-data")
	perf61  = flag.String("perf6.1", "", "perf 6.1")
	perf73  = flag.String("perf7.3", "", "perf 7.3")
	samply  = flag.String("samply", "", "samply, the peer for unwinding")
	tmpfs   = flag.String("tmpfs", "/dev/shm", "a `folder` in memory for outputs")
	runs    = flag.Int("runs", 9, "runs of each command; a slow one gets fewer")
	only    = flag.String("only", "", "run only the rows whose command, a space and file name match this `regexp`")
)

const module = "github.com/goperfdata/go-perfdata"

// A bench is what all rows of one run share.
type bench struct {
	work     string         // a temporary folder for the programs that are built
	out      string         // the path that OUT stands for
	programs programs       // those of the working tree, and the peers
	only     *regexp.Regexp // chooses the rows
}

// programs maps the first word of a command to a path. That of a peer that was not given is empty.
type programs map[string]string

func main() {
	log.SetFlags(0)
	flag.Parse()
	if *data == "" {
		log.Fatal("-data is required")
	}
	if *runs < 1 {
		log.Fatal("-runs must be at least 1")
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

	b := bench{work: work, out: filepath.Join(outputs, "out"), only: chosen}
	b.programs, err = build(".", module+"/internal/testkit/bench/scan", filepath.Join(work, "ours"))
	if err != nil {
		return err
	}
	if *against != "" {
		return b.againstCommit(*against)
	}

	b.programs["cp"] = "cp"
	b.programs["floor"] = *floor
	b.programs["rust"] = *rust
	b.programs["perf6.1"] = *perf61
	b.programs["perf7.3"] = *perf73
	b.programs["samply"] = *samply
	return errors.Join(b.againstPeers(), b.memory(flatMemory, plainFiles), b.memory([]string{top}, stackCopyFiles))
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

// recording returns the path of a recording, such as "flat", in a folder.
func recording(dir, name string) string {
	return filepath.Join(dir, name+".data")
}
