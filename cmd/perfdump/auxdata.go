package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/cmd/perfdump/internal/packets"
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
	var asPackets bool
	var cmd *cobra.Command
	run := func(f *perfdata.File) error {
		switch {
		case asPackets && outPath != "":
			return usageError{errors.New("--packets prints to standard output, and takes no -o")}
		case asPackets && cmd.Flags().Changed("idx"):
			return a.listPackets(f, &idx)
		case asPackets:
			return a.listPackets(f, nil)
		case outPath == "":
			return a.listAux(f)
		}
		return a.writeAux(f, idx, outPath)
	}
	cmd = a.command(
		"aux FILE",
		"List the hardware trace streams or their packets, or write the bytes of one",
		"perfdump aux perf.data\n"+
			"perfdump aux perf.data --packets\n"+
			"perfdump aux perf.data --idx 0 -o cpu0.trace",
		func(args []string) error { return a.withFile(args[0], run) },
	)

	outputFlag(cmd, &outPath)
	cmd.Flags().Uint32Var(&idx, "idx", 0, "write or decode the stream with the index `N`")
	cmd.Flags().BoolVar(&asPackets, "packets", false, "print the packets of Intel PT or Arm SPE, a line each")
	return cmd
}

// listAux prints the streams, also those that were found before any damage.
func (a *app) listAux(f *perfdata.File) error {
	streams, damage := session.AuxStreams(f, nil)
	if streams == nil {
		streams = []session.AuxStream{} // JSON shows [], not null
	}

	result := auxResult{Streams: streams}
	if err := show(a, result, result.text); err != nil {
		return err
	}
	return damage
}

// listPackets prints the packets of the stream with the index idx, or of all if that is nil.
func (a *app) listPackets(f *perfdata.File, idx *uint32) error {
	err := packets.List(f, idx, func(p packets.Packet) error {
		return show(a, p, func() string { return p.String() + "\n" })
	})
	if idx != nil && errors.Is(err, packets.ErrNoStream) {
		return usagef("no stream has the index %s", fmt.Sprint(*idx))
	}
	return err
}

// writeAux writes the bytes of the stream with the index idx.
func (a *app) writeAux(f *perfdata.File, idx uint32, path string) error {
	out, err := a.output(path, true)
	if err != nil {
		return err
	}
	wanted := func(s session.AuxStream) bool { return s.Idx == idx }

	return writeWhole(out, func(w io.Writer) error {
		streams, err := session.AuxStreams(f, func(s session.AuxStream) io.Writer {
			if wanted(s) {
				return w
			}
			return nil
		})
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(streams, wanted) {
			return usagef("no stream has the index %s", fmt.Sprint(idx))
		}
		return nil
	})
}

func (r auxResult) text() string {
	var table strings.Builder
	fmt.Fprintf(&table, "%5s %5s %8s %12s\n", "idx", "cpu", "tid", "bytes")
	for _, s := range r.Streams {
		fmt.Fprintf(&table, "%5d %5d %8d %12d\n", s.Idx, s.CPU, s.TID, s.Bytes)
	}
	return table.String()
}
