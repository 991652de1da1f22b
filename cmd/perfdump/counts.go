package main

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/internal/text"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/counts"
)

// seeCounts is what the other commands say about a recording of perf stat.
const seeCounts = "perf stat record only counts; perfdump counts shows what it counted"

var countSplits = map[string]counts.By{
	"cpu":      counts.ByCPU,
	"thread":   counts.ByThread,
	"interval": counts.ByInterval,
}

func (a *app) countsCommand() *cobra.Command {
	var by []string
	cmd := a.command(
		"counts FILE",
		"Show what perf stat record counted",
		"perfdump counts perf.data\nperfdump counts perf.data --by interval,cpu --json",
		func(args []string) error { return a.counts(args[0], by) },
	)
	cmd.Flags().StringSliceVar(&by, "by", nil, "split the counts by `WHAT`: cpu, thread or interval, or several with commas")
	return cmd
}

func (a *app) counts(path string, splits []string) error {
	var by counts.By
	for _, word := range splits {
		split, err := choose("by", word, countSplits)
		if err != nil {
			return err
		}
		by |= split
	}

	return a.withReader(path, perfdata.FileOrder, func(r *perfdata.Reader) error {
		for count, err := range counts.All(r, by) {
			if err != nil {
				return err
			}
			if err := show(a, newCountJSON(count, by), func() string { return countText(count, by) }); err != nil {
				return err
			}
		}
		return nil
	})
}

// A countJSON is a line of counts --json.
type countJSON struct {
	Event string   `json:"event"`
	Value *float64 `json:"value"` // null if there is a Status
	Unit  string   `json:"unit"`

	Status       string  `json:"status,omitempty"`
	RunningShare float64 `json:"running_share,omitempty"`

	Time *uint64 `json:"time,omitempty"`
	CPU  *int32  `json:"cpu,omitempty"`
	TID  *int32  `json:"tid,omitempty"`
	Comm *string `json:"comm,omitempty"`
}

func newCountJSON(count counts.Count, by counts.By) countJSON {
	line := countJSON{Event: count.Name, Unit: count.Unit}
	if count.Status == counts.Counted {
		line.Value = &count.Value
	} else {
		line.Status = count.Status.String()
	}
	if share, multiplexed := runningShare(count); multiplexed {
		line.RunningShare = share
	}

	if by&counts.ByInterval != 0 {
		line.Time = &count.Time
	}
	if by&counts.ByCPU != 0 {
		line.CPU = &count.CPU
	}
	if by&counts.ByThread != 0 {
		line.TID = &count.TID
		line.Comm = &count.Comm
	}
	return line
}

// runningShare returns the part of the time in which an event was counted, if that was not all of it.
func runningShare(count counts.Count) (share float64, multiplexed bool) {
	if count.Status != counts.Counted || count.Running >= count.Enabled {
		return 0, false
	}
	return float64(count.Running) / float64(count.Enabled), true
}

// countText returns a line in columns of fixed width, since a live stream does not tell what follows.
func countText(count counts.Count, by counts.By) string {
	const second = uint64(time.Second)

	var line strings.Builder
	if by&counts.ByInterval != 0 {
		fmt.Fprintf(&line, "%6d.%09d ", count.Time/second, count.Time%second)
	}
	if by&counts.ByCPU != 0 {
		fmt.Fprintf(&line, "CPU%-4d ", count.CPU)
	}
	if by&counts.ByThread != 0 {
		fmt.Fprintf(&line, "%15s %-7d ", count.Comm, count.TID)
	}

	fmt.Fprintf(&line, "%18s %-6s %s", countValue(count), count.Unit, count.Name)
	if share, multiplexed := runningShare(count); multiplexed {
		fmt.Fprintf(&line, "  (ran %.2f%% of the time)", 100*share)
	}
	return string(text.Escape(nil, line.String())) + "\n"
}

func countValue(count counts.Count) string {
	switch {
	case count.Status != counts.Counted:
		return "<" + count.Status.String() + ">"
	case count.Value == math.Trunc(count.Value):
		return fmt.Sprintf("%.0f", count.Value)
	}
	return fmt.Sprintf("%.2f", count.Value)
}
