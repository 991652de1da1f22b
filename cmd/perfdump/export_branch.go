package main

import (
	"io"

	"github.com/goperfdata/go-perfdata/perfdata/export/branch"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
)

// branchFormat returns the format that write makes of a branch profile.
func branchFormat(write func(*branch.Profile, io.Writer) error) exportFormat {
	collectAndWrite := func(j *exportJob, w io.Writer) error {
		profile, err := branch.Collect(j.session, j.binary, j.opts)
		if err != nil {
			return err
		}

		for _, line := range profile.Summary() {
			j.app.say(line)
		}
		return write(profile, w)
	}
	return exportFormat{write: collectAndWrite, branches: true}
}

// openBinary returns the file of --binary, or nil for a format that takes none.
func (f *exportFlags) openBinary(formatName string) (*objfile.File, error) {
	if !exportFormats[formatName].branches {
		if f.binaryPath != "" {
			return nil, usagef("--binary is for --format bolt, llvm and autofdo; for %s, --search finds binaries", formatName)
		}
		return nil, nil
	}
	if f.binaryPath == "" {
		return nil, usagef("--format %s needs --binary FILE, the program or library to profile", formatName)
	}

	return objfile.OpenFile(f.binaryPath)
}
