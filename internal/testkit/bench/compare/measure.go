//go:build linux

package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A job is a command on one input, with what its runs have cost so far.
type job struct {
	command string // as a row has it
	program string
	args    []string
	input   input
	out     string

	wall     []time.Duration // of each run
	cpu      []time.Duration // of each run, in user and kernel mode
	spent    time.Duration   // the sum of wall
	peakMiB  int64           // the highest peak of resident memory
	outBytes int64           // the size of OUT
}

// job fills in the program and the paths of a command. It returns nil if the program was not given.
//
// A command that ran out of patience in a single run is not run again for a later row: that gets the same job.
func (b *bench) job(from programs, command string, in input) *job {
	words := strings.Fields(command)
	j := &job{command: command, program: from[words[0]], input: in, out: b.out}
	if j.program == "" {
		return nil
	}

	for _, word := range words[1:] {
		switch {
		case word == "OUT":
			j.args = append(j.args, j.out)
		case in[word] != nil:
			j.args = append(j.args, in[word]...)
		default:
			j.args = append(j.args, word)
		}
	}

	line := j.program + " " + strings.Join(j.args, " ")
	if earlier := b.jobs[line]; earlier != nil && len(earlier.wall) == 1 && earlier.spent > *patience {
		return earlier
	}
	b.jobs[line] = j
	return j
}

// seconds returns the median wall time.
func (j *job) seconds() float64 { return median(j.wall).Seconds() }

// cpuSeconds returns the median CPU time.
func (j *job) cpuSeconds() float64 { return median(j.cpu).Seconds() }

func median(times []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(times))
	lower := sorted[(len(sorted)-1)/2]
	upper := sorted[len(sorted)/2]
	return (lower + upper) / 2
}

// measure runs the jobs in turns, with their inputs in the page cache.
func measure(jobs ...*job) error {
	for _, j := range jobs {
		if err := j.input.readIntoCache(); err != nil {
			return err
		}
	}

	for range *runs {
		for _, j := range jobs {
			if j.spent > *patience {
				continue
			}
			if err := j.run(); err != nil {
				return err
			}
		}
	}
	return nil
}

// run runs the command once, notes its cost and removes its output.
func (j *job) run() error {
	var stderr bytes.Buffer
	cmd := exec.Command(j.program, j.args...)
	cmd.Env = append(os.Environ(), "DEBUGINFOD_URLS=")
	cmd.Stderr = &stderr

	start := time.Now()
	err := cmd.Run()
	took := time.Since(start)
	if err != nil {
		return fmt.Errorf("%v: %w\n%s", cmd, err, stderr.Bytes())
	}

	// A command that finds no names for the kernel is quick for the wrong reason. Pass its warning on.
	if len(j.wall) == 0 && bytes.Contains(stderr.Bytes(), []byte("[kernel.kallsyms]")) {
		log.Printf("%s: %s", short(j.command), stderr.Bytes())
	}

	j.wall = append(j.wall, took)
	j.spent += took
	j.cpu = append(j.cpu, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())

	usage := cmd.ProcessState.SysUsage().(*syscall.Rusage)
	peakKiB := int64(usage.Maxrss) //nolint:unconvert // it has 32 bits on some systems
	j.peakMiB = max(j.peakMiB, peakKiB/1024)

	if info, err := os.Stat(j.out); err == nil {
		j.outBytes = info.Size()
	}
	return os.RemoveAll(j.out)
}
