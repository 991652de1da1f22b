package main

import (
	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/cmd/perfdump/internal/inspect"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

func (a *app) recordsCommand() *cobra.Command {
	var listing inspect.Listing
	var orderName string
	var types []string
	cmd := a.command("records FILE", "List every record with its offset and fields", "perfdump records perf.data --type mmap2,comm", func(args []string) error {
		order, err := choose("order", orderName, map[string]perfdata.Order{"file": perfdata.FileOrder, "time": perfdata.TimeOrder, "stored": perfdata.Stored})
		if err != nil {
			return err
		}
		for _, name := range types {
			t, ok := records.ParseType(name)
			if !ok {
				return usagef("--type %q is no record type, such as SAMPLE, MMAP2 or a number", name)
			}
			listing.Types = append(listing.Types, t)
		}
		listing.JSON = a.json
		return a.withReader(args[0], order, func(r *perfdata.Reader) error { return listing.Print(a.stdout, r) })
	})
	f := cmd.Flags()
	f.StringVar(&orderName, "order", "file", "list in file or time `ORDER`, or as stored, with the compressed records")
	f.StringSliceVar(&types, "type", nil, "list only these record `TYPES`")
	f.BoolVar(&listing.Hex, "hex", false, "also show each record's bytes")
	return cmd
}
