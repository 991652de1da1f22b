//go:build linux

package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// patience is the time after which a command is not run again.
const patience = 8 * time.Second

// A job is a command on one recording, with what its runs have cost so far.
type job struct {
	program   string // empty for a peer that was not given
	args      []string
	file, out string

	wall    []time.Duration // of each run
	cpu     []time.Duration // of each run, in user and kernel mode
	spent   time.Duration   // the sum of wall
	peakMiB int64           // the highest peak of resident memory
}

// job fills in the program and the paths of a command.
func (b *bench) job(from programs, command, file string) *job {
	words := strings.Fields(command)
	j := &job{program: from[words[0]], file: file, out: b.out}
	for _, word := range words[1:] {
		switch word {
		case "FILE":
			word = j.file
		case "OUT":
			word = j.out
		}
		j.args = append(j.args, word)
	}
	return j
}

func (j *job) available() bool { return j.program != "" }

// seconds returns the median wall time.
func (j *job) seconds() float64 { return median(j.wall).Seconds() }

// cpuSeconds returns the median CPU time.
func (j *job) cpuSeconds() float64 { return median(j.cpu).Seconds() }

func median(times []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(times))
	return sorted[len(sorted)/2]
}

// measure runs the jobs in turns, with their recordings in the page cache.
func measure(jobs ...*job) error {
	for _, j := range jobs {
		if err := readIntoCache(j.file); err != nil {
			return err
		}
	}

	for range *runs {
		for _, j := range jobs {
			if !j.available() || j.spent > patience {
				continue
			}
			if err := j.run(); err != nil {
				return err
			}
		}
	}
	return nil
}

func readIntoCache(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()

	_, err = io.Copy(io.Discard, f)
	return err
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

	j.wall = append(j.wall, took)
	j.spent += took
	j.cpu = append(j.cpu, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())

	usage := cmd.ProcessState.SysUsage().(*syscall.Rusage)
	peakKiB := int64(usage.Maxrss) //nolint:unconvert // it has 32 bits on some systems
	j.peakMiB = max(j.peakMiB, peakKiB/1024)
	return os.RemoveAll(j.out)
}
