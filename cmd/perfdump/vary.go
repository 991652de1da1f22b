package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/writer/vary"
)

func (a *app) varyCommand() *cobra.Command {
	var dir string
	cmd := a.command(
		"vary FILE -o DIR",
		"Write the same samples in every container and layout, to test a parser with",
		"perfdump vary perf.data -o shapes",
		func(args []string) error { return a.vary(args[0], dir) },
	)
	cmd.Flags().StringVarP(&dir, "output", "o", "", "write the files and manifest.tsv into `DIR`")
	return cmd
}

// A varyReport is what vary prints as JSON.
type varyReport struct {
	Samples  uint64            `json:"samples"`
	Checksum string            `json:"checksum"`
	Files    []string          `json:"files"`
	Skipped  map[string]string `json:"skipped"` // the reason, by the name of the file
}

func (a *app) vary(path, dir string) error {
	if dir == "" || dir == "-" {
		return usageError{errors.New("needs -o DIR, a folder for the files")}
	}

	// The manifest stands for all the files, which get the same group.
	manifest := filepath.Join(dir, "manifest.tsv")
	return a.withFile(path, func(f *perfdata.File) error {
		result, err := vary.Write(f, dir, &vary.Options{Perm: a.outputPerm(manifest)})
		if err != nil {
			return withRepairHint(err)
		}

		if a.json {
			return printJSON(a.stdout, newVaryReport(result))
		}
		for _, skipped := range result.Skipped {
			a.say(fmt.Sprintf("no %s: %s", skipped.Name, skipped.Reason))
		}
		a.say(fmt.Sprintf("wrote %d shapes of %d samples; see %s", len(result.Files), result.Samples, manifest))
		return nil
	})
}

func newVaryReport(result *vary.Result) varyReport {
	report := varyReport{
		Samples:  result.Samples,
		Checksum: fmt.Sprintf("%016x", result.Checksum),
		Skipped:  map[string]string{},
	}
	for _, file := range result.Files {
		report.Files = append(report.Files, file.Name)
	}
	for _, skipped := range result.Skipped {
		report.Skipped[skipped.Name] = skipped.Reason
	}
	return report
}
