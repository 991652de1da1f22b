package main

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
)

// namingFlags are the flags of every command that names frames. They say where the files are.
type namingFlags struct {
	symbols symbolize.Options
}

// add gives a command the flags that say where to find files.
func (n *namingFlags) add(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&n.symbols.Symfs, "symfs", "", "look for binaries under `DIR`")
	f.StringVar(&n.symbols.Kallsyms, "kallsyms", "", "take kernel symbols from `FILE`")
	f.StringVar(&n.symbols.BuildIDCache, "buildid-dir", "", "perf's cache of binaries is `DIR` (default ~/.debug)")
}

// withNaming checks the flags, and runs a job with the options that they stand for.
// recording is the FILE argument. The options must not be used after the job.
func (a *app) withNaming(recording string, flags *namingFlags, job func(*symbolize.Options) error) error {
	opts := flags.symbols

	// A mistyped path would otherwise only show as missing names.
	for _, given := range []string{opts.Symfs, opts.Kallsyms} {
		if given == "" {
			continue
		}
		if _, err := os.Stat(given); err != nil {
			return err
		}
	}

	if opts.Kallsyms == "" {
		opts.Kallsyms = storedKallsyms(recording)
	}
	return job(&opts)
}

// storedKallsyms returns the copy of kallsyms that perf record --kcore keeps in its directory, or "".
func storedKallsyms(recording string) string {
	path := filepath.Join(recording, "kcore_dir", "kallsyms")
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	return path
}
