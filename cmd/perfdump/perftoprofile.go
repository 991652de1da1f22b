package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

// perfToProfileFlags are the flags that pprof passes to its converter.
type perfToProfileFlags struct {
	in    string
	out   string
	force bool
}

// perfToProfileCommand stands in for the converter that pprof runs when it is given a perf.data file.
func (a *app) perfToProfileCommand() *cobra.Command {
	var flags perfToProfileFlags
	cmd := a.command(
		"perf_to_profile -i IN -o OUT [-f]",
		"Convert a recording for pprof",
		"perf_to_profile -i perf.data -o cpu.pprof -f",
		func([]string) error { return a.perfToProfile(&flags) },
	)
	cmd.Args = cobra.NoArgs

	outputFlag(cmd, &flags.out)
	f := cmd.Flags()
	f.StringVarP(&flags.in, "input", "i", defaultFile, "read the recording `IN`")
	f.BoolVarP(&flags.force, "force", "f", false, "replace OUT if it exists")
	return cmd
}

func (a *app) perfToProfile(flags *perfToProfileFlags) error {
	a.inputs = []string{flags.in}
	out, err := a.output(flags.out, true)
	if err != nil {
		return err
	}
	if _, err := os.Stat(out.Path); err == nil && !flags.force {
		return fmt.Errorf("%s exists; -f replaces it", out.Path)
	}

	sampling := sampleFlags{progress: true}
	sampling.export.Threads = true
	sampling.symbols.Lines = true

	// The profile is made in memory, so that a failure leaves OUT alone.
	var encoded bytes.Buffer
	readErr := a.withSession(flags.in, &sampling, func(s *session.Session, opts *export.Options) error {
		profile, err := a.collect(s, opts)
		if err != nil {
			return err
		}
		return profile.WritePprof(&encoded)
	})
	if encoded.Len() == 0 {
		return readErr
	}

	// A damaged recording gives both an error and a profile of what was readable.
	writeErr := overwrite(out, encoded.Bytes())
	return errors.Join(readErr, writeErr)
}

// overwrite is writeWhole, except that it fills an empty file in place. pprof creates OUT,
// keeps it open and reads the result through that descriptor, so it would not see a rename.
func overwrite(out edit.Output, data []byte) error {
	if isEmptyFile(out.Path) {
		if err := os.Chmod(out.Path, out.Perm); err != nil {
			return err
		}
		return os.WriteFile(out.Path, data, out.Perm)
	}

	return writeWhole(out, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

func isEmptyFile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() == 0
}
