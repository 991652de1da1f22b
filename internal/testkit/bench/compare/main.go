//go:build linux

// Compare times this module's commands against their peers and prints the table of docs/performance.md.
//
//	go run ./internal/testkit/bench/compare -data DIR [-floor PATH] [-rust PATH] [-perf6.1 PATH] [-perf7.3 PATH] [-large DIR]
//
// DIR holds flat.data, stacks.data, group.data, dwarf.data and zstd.data. A row
// whose peer is not given shows our side alone. The two sides of a row take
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
	"slices"
	"strings"
	"syscall"
	"time"
)

var (
	data   = flag.String("data", "", "the `folder` of recordings")
	large  = flag.String("large", "", "a `folder` with some of the recordings at ten times the size")
	floor  = flag.String("floor", "", "the scan job with fixed offsets and no checks")
	rust   = flag.String("rust", "", "the scan job on the Rust crate linux-perf-data")
	perf61 = flag.String("perf6.1", "", "perf 6.1")
	perf73 = flag.String("perf7.3", "", "perf 7.3")
	tmpfs  = flag.String("tmpfs", "/dev/shm", "a `folder` in memory for outputs")
	runs   = flag.Int("runs", 9, "runs of each command; a slow one gets fewer")
	only   = flag.String("only", "", "run only the rows that match this `regexp`")
)

// A row compares two commands, in which FILE and OUT stand for paths.
type row struct {
	ours, peer string
	files      []string
	// limits has the target for each file: a positive one is the most that our
	// time may be of the peer's, a negative one the least that we must be faster by.
	limits []float64
}

var rows = []row{
	{"scan -order file FILE", "floor FILE", []string{"flat", "stacks", "group"}, []float64{2.5, 1.8, 3.5}},
	{"scan -order file FILE", "rust FILE", []string{"flat", "stacks"}, []float64{-6, -6}},
	{"scan -order time FILE", "rust FILE", []string{"flat", "stacks", "group", "dwarf", "zstd"}, []float64{-8, -6, -5, -5, -2.5}},
	{"perfdump stats FILE", "perf7.3 report --stats -i FILE", []string{"flat", "stacks"}, []float64{-4, -4}},
	{"perfdump copy FILE -o OUT", "cp FILE OUT", []string{"stacks"}, []float64{1.5}},
	{"perfdump script FILE", "perf6.1 script -i FILE", []string{"stacks"}, []float64{-15}},
	{"perfdump export FILE --format pprof -o OUT", "perf6.1 report --stdio --no-children -g folded -i FILE", []string{"stacks"}, []float64{-15}},
	{"perfdump export FILE --format folded -o OUT", "perf6.1 report --stdio --no-children -g folded -i FILE", []string{"stacks"}, []float64{-15}},
	{"perfdump filter FILE --every 2 -o OUT", "perfdump copy FILE -o OUT", []string{"stacks"}, []float64{3}},
	{"perfdump scrub FILE -o OUT", "perfdump copy FILE -o OUT", []string{"stacks"}, []float64{3}},
}

// flat are the commands whose memory must not grow with the file. cp shows what the system makes a larger output cost.
var flat = []string{"scan -order file FILE", "scan -order time FILE", "perfdump stats FILE", "perfdump copy FILE -o OUT", "cp FILE OUT", "perfdump script FILE", "perfdump info FILE"}

type bench struct {
	programs map[string]string
	out      string
	filter   *regexp.Regexp
}

func main() {
	log.SetFlags(0)
	if flag.Parse(); *data == "" {
		log.Fatal("-data is required")
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	work, err := os.MkdirTemp(*tmpfs, "perfdata-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	const module = "github.com/goperfdata/go-perfdata"
	if out, err := exec.Command("go", "build", "-o", work, module+"/cmd/perfdump", module+"/internal/testkit/bench/scan").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	b := bench{out: filepath.Join(work, "out"), programs: map[string]string{
		"scan": work + "/scan", "perfdump": work + "/perfdump", "cp": "cp", "floor": *floor, "rust": *rust, "perf6.1": *perf61, "perf7.3": *perf73,
	}}
	if b.filter, err = regexp.Compile(*only); err != nil {
		return err
	}
	return errors.Join(b.speed(), b.memory())
}

func (b *bench) speed() error {
	fmt.Println("| Command | File | Seconds | MiB | Peer | Seconds | Result | Target |\n|---|---|--:|--:|---|--:|---|---|")
	for _, r := range rows {
		for i, name := range r.files {
			if !b.filter.MatchString(r.ours + " " + name) {
				continue
			}
			file := filepath.Join(*data, name+".data")
			results, err := b.measure([2]string{r.ours, file}, [2]string{r.peer, file})
			if err != nil {
				return err
			}
			ours, peer := results[0], results[1]
			fmt.Printf("| `%s` | %s | %.3f | %d | `%s` | %s |\n", short(r.ours), name, ours.seconds, ours.mib, short(r.peer), verdict(ours, peer, r.limits[i]))
		}
	}
	return nil
}

func short(command string) string {
	return strings.NewReplacer(" -i FILE", "", " FILE", "", " -o OUT", "", " OUT", "", "perfdump ", "", " --stdio --no-children", "").Replace(command)
}

func verdict(ours, peer result, limit float64) string {
	if peer.seconds == 0 {
		return "| not given |"
	}
	ratio := ours.seconds / peer.seconds
	text, missed := fmt.Sprintf("%.3f | %.2f× its time | at most %g×", peer.seconds, ratio, limit), ratio > limit
	if limit < 0 {
		text, missed = fmt.Sprintf("%.3f | %.1f× as fast | at least %g×", peer.seconds, 1/ratio, -limit), 1/ratio < -limit
	}
	if missed {
		text += ", **missed**"
	}
	return text
}

// memory prints the peak of each command on each file, and how it and the time grow with the file.
func (b *bench) memory() error {
	files := []string{"flat", "stacks", "group", "zstd"}
	fmt.Printf("\n| Peak MiB → at ten times the size, and its time | %s |\n|---|---|---|---|---|\n", strings.Join(files, " | "))
	for _, command := range flat {
		if !b.filter.MatchString(command + " memory") {
			continue
		}
		line := fmt.Sprintf("| `%s` |", short(command))
		for _, name := range files {
			jobs := [][2]string{{command, filepath.Join(*data, name+".data")}}
			if _, err := os.Stat(filepath.Join(*large, name+".data")); *large != "" && err == nil {
				jobs = append(jobs, [2]string{command, filepath.Join(*large, name+".data")})
			}
			results, err := b.measure(jobs...)
			if err != nil {
				return err
			}
			if line += fmt.Sprintf(" %d", results[0].mib); len(results) > 1 {
				line += fmt.Sprintf(" → %d, %.1f×", results[1].mib, results[1].seconds/results[0].seconds)
			}
			line += " |"
		}
		fmt.Println(line)
	}
	return nil
}

// A result is the median wall time and the highest peak of resident memory.
type result struct {
	seconds float64
	mib     int64
}

// measure runs commands, each with its file, in turns.
func (b *bench) measure(jobs ...[2]string) ([]result, error) {
	const patience = 8 * time.Second
	results, times, spent := make([]result, len(jobs)), make([][]float64, len(jobs)), make([]time.Duration, len(jobs))
	for _, job := range jobs { // into the page cache
		if err := exec.Command("cat", job[1]).Run(); err != nil {
			return nil, err
		}
	}
	for range *runs {
		for i, job := range jobs {
			args := strings.Fields(job[0])
			if args[0] = b.programs[args[0]]; args[0] == "" || spent[i] > patience {
				continue
			}
			for j, arg := range args {
				if path, ok := map[string]string{"FILE": job[1], "OUT": b.out}[arg]; ok {
					args[j] = path
				}
			}
			cmd := exec.Command(args[0], args[1:]...)
			cmd.Env = append(os.Environ(), "DEBUGINFOD_URLS=")
			start := time.Now()
			err := cmd.Run()
			took := time.Since(start)
			if err = errors.Join(err, os.RemoveAll(b.out)); err != nil {
				return nil, fmt.Errorf("%v: %w", cmd, err)
			}
			spent[i], times[i] = spent[i]+took, append(times[i], took.Seconds())
			slices.Sort(times[i])
			results[i] = result{times[i][len(times[i])/2], max(results[i].mib, int64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)>>10)} //nolint:unconvert // it has 32 bits on some systems
		}
	}
	return results, nil
}
