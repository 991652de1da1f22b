package main

import (
	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/cmd/perfdump/internal/inspect"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// recordsFlags are the flags of records.
type recordsFlags struct {
	order string
	types []string
	hex   bool
}

var orderByName = map[string]perfdata.Order{
	"file":   perfdata.FileOrder,
	"time":   perfdata.TimeOrder,
	"stored": perfdata.Stored,
}

func (a *app) recordsCommand() *cobra.Command {
	var flags recordsFlags
	cmd := a.command(
		"records FILE",
		"List every record with its offset and fields",
		"perfdump records perf.data --type mmap2,comm",
		func(args []string) error { return a.listRecords(args[0], &flags) },
	)

	f := cmd.Flags()
	f.StringVar(&flags.order, "order", "file", "list in file or time `ORDER`, or as stored, with the compressed records")
	f.StringSliceVar(&flags.types, "type", nil, "list only these record `TYPES`")
	f.BoolVar(&flags.hex, "hex", false, "also show each record's bytes")
	return cmd
}

func (a *app) listRecords(path string, flags *recordsFlags) error {
	order, err := choose("order", flags.order, orderByName)
	if err != nil {
		return err
	}

	listing := inspect.Listing{JSON: a.json, Hex: flags.hex}
	for _, name := range flags.types {
		t, ok := records.ParseType(name)
		if !ok {
			return usagef("--type %q is no record type, such as SAMPLE, MMAP2 or a number", name)
		}
		listing.Types = append(listing.Types, t)
	}

	return a.withReader(path, order, func(r *perfdata.Reader) error {
		return listing.Print(a.stdout, r)
	})
}
