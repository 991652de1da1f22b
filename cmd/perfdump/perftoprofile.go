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

// perfToProfileCommand stands in for the converter that pprof runs when it is given a perf.data file.
func (a *app) perfToProfileCommand() *cobra.Command {
	flags := sampleFlags{progress: true}
	flags.export.Threads, flags.symbols.Lines = true, true
	var in, outPath string
	var force bool
	cmd := a.command("perf_to_profile -i IN -o OUT [-f]", "Convert a recording for pprof", "perf_to_profile -i perf.data -o cpu.pprof -f", func([]string) error {
		a.inputs = []string{in}
		out, err := a.output(outPath, true)
		if err != nil {
			return err
		}
		if _, err := os.Stat(out.Path); err == nil && !force {
			return fmt.Errorf("%s exists; -f replaces it", out.Path)
		}
		var profile bytes.Buffer
		err = a.withSession(in, &flags, func(s *session.Session, opts *export.Options) error {
			p, err := a.collect(s, opts, false)
			if err != nil {
				return err
			}
			return p.WritePprof(&profile)
		})
		if profile.Len() == 0 {
			return err
		}
		return errors.Join(err, overwrite(out, profile.Bytes()))
	})
	cmd.Args = cobra.NoArgs
	outputFlag(cmd, &outPath)
	cmd.Flags().StringVarP(&in, "input", "i", "perf.data", "read the recording `IN`")
	cmd.Flags().BoolVarP(&force, "force", "f", false, "replace OUT if it exists")
	return cmd
}

// overwrite is writeWhole, except that it fills an empty file in place. pprof creates OUT,
// keeps it open and reads the result through that descriptor, so it would not see a rename.
func overwrite(out edit.Output, data []byte) error {
	if info, err := os.Lstat(out.Path); err != nil || !info.Mode().IsRegular() || info.Size() > 0 {
		return writeWhole(out, func(w io.Writer) error {
			_, err := w.Write(data)
			return err
		})
	}
	if err := os.Chmod(out.Path, out.Perm); err != nil {
		return err
	}
	return os.WriteFile(out.Path, data, out.Perm)
}
