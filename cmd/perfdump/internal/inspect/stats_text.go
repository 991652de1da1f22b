package inspect

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/goperfdata/go-perfdata/internal/text"
)

// Text returns the counts for a terminal.
func (st *Stats) Text() string {
	var p text.Page

	p.Linef("%12d  records", st.Records)
	for _, t := range slices.Sorted(maps.Keys(st.byType)) {
		p.Linef("%12d  %v", st.byType[t], t)
	}
	p.Line("")

	p.Linef("%12s  %20s  %s", "samples", "period", "event")
	for _, e := range st.Events {
		label := e.Name
		if e.ReadTotal != 0 {
			label += fmt.Sprintf(" (READ records total %d)", e.ReadTotal)
		}
		p.Linef("%12d  %20d  %s", e.Samples, e.Period, label)
	}
	p.Line("")

	if st.LastTime != 0 {
		p.Row("duration", time.Duration(st.LastTime-st.FirstTime).String())
	}
	p.Row("stacks", st.stacksText())
	p.Row("lost", st.Lost.String())
	if st.Lost.Filtered > 0 {
		p.Row("filtered", fmt.Sprintf("a BPF filter dropped %d samples", st.Lost.Filtered))
	}
	p.Row("kernel leaks", leakText(st.KernelLeaks))
	return p.String()
}

func (st *Stats) stacksText() string {
	if st.DeepestStack == 0 {
		return ""
	}

	sentence := fmt.Sprintf("the deepest has %d frames; %d reached the limit", st.DeepestStack, st.StacksAtLimit)
	if st.StacksAtLimit > 0 {
		sentence += " and were probably cut"
	}
	return sentence + " (kernel.perf_event_max_stack, or the event's max-stack)"
}

func leakText(samples uint64) string {
	if samples == 0 {
		return ""
	}
	return fmt.Sprintf("%d samples hold kernel state although their event excludes the kernel", samples)
}
