package main

import (
	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

// allTimes is the default of --time.
const allTimes = ".."

// selectionFlags choose samples, for filter and for the commands that resolve samples.
type selectionFlags struct {
	pids, tids, cpus []int32
	comms            []string
	timeRange        string
}

func (f *selectionFlags) add(cmd *cobra.Command) {
	set := cmd.Flags()
	set.Int32SliceVar(&f.pids, "pid", nil, "keep the processes `PIDS`")
	set.Int32SliceVar(&f.tids, "tid", nil, "keep the threads `TIDS`")
	set.Int32SliceVar(&f.cpus, "cpu", nil, "keep the `CPUS`")
	set.StringSliceVar(&f.comms, "comm", nil, "keep the threads with these `NAMES`")
	set.StringVar(&f.timeRange, "time", allTimes,
		"keep the times `FROM..TO`: with a unit from the first sample, else as script prints them")
}

// applyTo gives a filter the conditions of the flags.
func (f *selectionFlags) applyTo(filter *edit.Filter) error {
	times, err := edit.ParseTimeRange(f.timeRange)
	if err != nil {
		return usageError{error: err}
	}

	filter.PIDs = f.pids
	filter.TIDs = f.tids
	filter.CPUs = f.cpus
	filter.Comms = f.comms
	filter.Time = times
	return nil
}

// applyToSession gives a session the conditions of the flags. Without any, it spares it the test of each sample.
func (f *selectionFlags) applyToSession(opts *session.Options) error {
	hasList := len(f.pids)+len(f.tids)+len(f.cpus)+len(f.comms) > 0
	hasTimes := f.timeRange != allTimes && f.timeRange != "" // empty in a command without the flag
	if !hasList && !hasTimes {
		return nil
	}

	var filter edit.Filter
	if err := f.applyTo(&filter); err != nil {
		return err
	}
	opts.Selection = &session.Selection{
		PIDs:  filter.PIDs,
		TIDs:  filter.TIDs,
		CPUs:  filter.CPUs,
		Comms: filter.Comms,
		From:  (*session.Instant)(filter.Time.From),
		To:    (*session.Instant)(filter.Time.To),
	}
	return nil
}
