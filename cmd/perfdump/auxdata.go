package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// An auxResult is what aux prints.
type auxResult struct {
	Streams []session.AuxStream `json:"streams"`
}

func (a *app) auxCommand() *cobra.Command {
	var outPath string
	var idx uint32
	cmd := a.command("aux FILE", "List the hardware trace streams, or write the bytes of one",
		"perfdump aux perf.data\nperfdump aux perf.data --idx 0 -o cpu0.trace", func(args []string) error {
			return a.withFile(args[0], func(f *perfdata.File) error {
				if outPath != "" {
					return a.writeAux(f, idx, outPath)
				}
				streams, err := session.AuxStreams(f, nil)
				result := auxResult{append([]session.AuxStream{}, streams...)}
				return cmp.Or(show(a, result, result.text), err)
			})
		})
	outputFlag(cmd, &outPath)
	cmd.Flags().Uint32Var(&idx, "idx", 0, "write the stream with the index `N`")
	return cmd
}

func (a *app) writeAux(f *perfdata.File, idx uint32, path string) error {
	out, err := a.output(path, true)
	if err != nil {
		return err
	}
	return writeWhole(out, func(w io.Writer) error {
		streams, err := session.AuxStreams(f, func(s session.AuxStream) io.Writer { return map[uint32]io.Writer{idx: w}[s.Idx] })
		if err == nil && !slices.ContainsFunc(streams, func(s session.AuxStream) bool { return s.Idx == idx }) {
			return usagef("no stream has the index %s", fmt.Sprint(idx))
		}
		return err
	})
}

func (r auxResult) text() string {
	text := fmt.Sprintf("%5s %5s %8s %12s\n", "idx", "cpu", "tid", "bytes")
	for _, s := range r.Streams {
		text += fmt.Sprintf("%5d %5d %8d %12d\n", s.Idx, s.CPU, s.TID, s.Bytes)
	}
	return text
}
