package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/perfdata/objfile"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
)

// namingFlags are the flags of every command that names frames. They say where the files are.
type namingFlags struct {
	symbols    symbolize.Options
	search     []string
	debuginfod bool

	// noSymbols says that no name will be looked up, so that the flags only need checking.
	noSymbols bool
}

// add gives a command the flags that say where to find files.
func (n *namingFlags) add(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&n.symbols.Symfs, "symfs", "", "look for binaries under `DIR`, the root of the recorded machine or container")
	f.StringArrayVar(&n.search, "search", nil, "also look in `DIR`, by build id or else by name; repeatable")
	f.StringVar(&n.symbols.Kallsyms, "kallsyms", "", "take kernel symbols from `FILE`")
	f.StringVar(&n.symbols.BuildIDCache, "buildid-dir", "",
		"find files by build id in `DIR`, or in a tarball of perf archive (default ~/.debug)")
	f.BoolVar(&n.debuginfod, "debuginfod", false, "download missing files from the servers in $DEBUGINFOD_URLS")
	f.BoolVar(&n.symbols.Hermetic, "hermetic", false, "read nothing on this machine but the recording and what the flags name")
}

// withNaming checks the flags, and runs a job with the options that they stand for.
// recording is the FILE argument. The options must not be used after the job.
func (a *app) withNaming(recording string, flags *namingFlags, job func(*symbolize.Options) error) error {
	if err := flags.checkPaths(); err != nil {
		return err
	}

	// Scripts switch the cache off by naming one that is not there.
	opts := flags.symbols
	if _, err := os.Stat(opts.BuildIDCache); err != nil && opts.BuildIDCache != "" {
		a.say("--buildid-dir is not used: " + err.Error())
	}
	if opts.Kallsyms == "" {
		opts.Kallsyms = storedKallsyms(recording, opts.Hermetic)
	}

	var servers objfile.Source
	if flags.debuginfod {
		var err error
		servers, err = debuginfodFromEnvironment()
		if err != nil {
			return usageError{error: err}
		}
	}
	if flags.noSymbols {
		return job(&opts)
	}

	var builds objfile.Source
	if isTarball(opts.BuildIDCache) {
		archive, err := objfile.OpenArchive(context.Background(), opts.BuildIDCache, a.archiveOptions())
		if errors.Is(err, objfile.ErrTooLarge) && !a.options.Trusted {
			return fmt.Errorf("%w\nunpack it with tar, and give --buildid-dir the folder", err)
		}
		if err != nil {
			return err
		}
		defer archive.Close()
		builds = archive
		opts.BuildIDCache = ""
	}

	// The symbolizer makes its own sources if its options can say all.
	if builds != nil || servers != nil || len(flags.search) > 0 {
		opts.Files = objfile.NewCache(objfile.Chain(builds, opts.Source(), flags.searchSource(), servers), nil)
		defer opts.Files.Close()
	}
	return job(&opts)
}

// checkPaths refuses a mistyped path, which would otherwise only show as missing names.
func (n *namingFlags) checkPaths() error {
	for _, given := range []string{n.symbols.Symfs, n.symbols.Kallsyms} {
		if given == "" {
			continue
		}
		if _, err := os.Stat(given); err != nil {
			return err
		}
	}

	for _, dir := range n.search {
		info, err := os.Stat(dir)
		if err != nil {
			return err
		}
		if !info.IsDir() {
			return usagef("--search takes a folder, and %s is none", dir)
		}
	}
	return nil
}

// isTarball reports whether the value of --buildid-dir is a file or a pipe, rather than a folder or /dev/null.
func isTarball(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && info.Mode()&os.ModeDevice == 0
}

// archiveOptions hold a tarball to the flags that limit a packed recording.
func (a *app) archiveOptions() *objfile.ArchiveOptions {
	opts := &objfile.ArchiveOptions{MaxBytes: a.options.MaxUnpacked, TempDir: a.options.TempDir}
	if opts.MaxBytes == 0 && a.options.Trusted {
		opts.MaxBytes = math.MaxInt64
	}
	return opts
}

// searchSource returns the folders of --search.
func (n *namingFlags) searchSource() objfile.Source {
	var dirs []objfile.Source
	for _, dir := range n.search {
		dirs = append(dirs, objfile.Dir(dir))
	}
	return objfile.Chain(dirs...)
}

// storedKallsyms returns the copy of kallsyms that perf record --kcore keeps in its directory, or "".
// If hermetic, it takes no link, which could lead out of the recording.
func storedKallsyms(recording string, hermetic bool) string {
	stat := os.Stat
	if hermetic {
		stat = os.Lstat
	}

	dir := filepath.Join(recording, "kcore_dir")
	if info, err := stat(dir); err != nil || !info.IsDir() {
		return ""
	}
	path := filepath.Join(dir, "kallsyms")
	if info, err := stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	return path
}
