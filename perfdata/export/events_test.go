package export_test

import (
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata/export"
)

func TestSelect(t *testing.T) {
	const hybrid = "cpu_atom/cycles/P cpu_core/cycles/P cpu_atom/instructions/ cpu_core/instructions/ dummy:HG"
	for _, c := range []struct {
		events, name string
		want         []int
		err          string
	}{
		{"cycles:ppp instructions", "cycles", []int{0}, ""},
		{"cycles:u cycles", "cycles", []int{1}, ""},
		{"cycles:u cycles:k", "cycles:k", []int{1}, ""},
		{"cycles:u cycles:k", "cycles", nil, "any of cycles:u, cycles:k"},
		{"cycles instructions", "cyc", nil, "has cycles, instructions"},
		{"cycles cycles", "cycles", []int{0}, ""},
		{"cycles cycles", "cycles#2", []int{1}, ""},
		{"cycles cycles cycles#2", "cycles#3", []int{1}, ""},
		{hybrid + " " + hybrid, "cycles:P#2", []int{5, 6}, ""},
		{hybrid + " " + hybrid, "cpu_core/cycles/P#2", []int{6}, ""},
		{"cycles page-faults/period=4/", "page-faults", []int{1}, ""},
		{"cpu/mem-loads,ldlat=30/P cpu/mem-stores/P", "mem-loads", []int{0}, ""},
		{"sched:sched_switch sched:sched_wakeup/period=2/", "sched:sched_wakeup", []int{1}, ""},
		{"sched:sched_switch", "sched", nil, "no event"},
		{hybrid, "cycles", []int{0, 1}, ""},
		{hybrid, "cycles:P", []int{0, 1}, ""},
		{hybrid, "instructions", []int{2, 3}, ""},
		{hybrid, "cpu_core/cycles/P", []int{1}, ""},
		{hybrid, "cpu_atom/cycles/", []int{0}, ""},
		{hybrid, "cpu_lowpower/cycles/", nil, "no event"},
		{"cpu_core/cycles:ppp/ cpu_atom/cycles:ppp/", "cycles", []int{0, 1}, ""},
		{"cpu_core/cycles,period=9/ cpu_atom/cycles,period=9/", "cycles", []int{0, 1}, ""},
		{"cpu_core/cycles/u cpu_atom/cycles/k", "cycles", nil, "any of"},
		{"armv8_cortex_a53/cycles/ armv8_cortex_a72/cycles/", "cycles", []int{0, 1}, ""},
		{"", "cycles", nil, "no event"},
	} {
		var events []header.Event
		for name := range strings.FieldsSeq(c.events) {
			e := header.Event{Name: name}
			if strings.HasPrefix(name, "sched:") {
				e.Attr.Type = header.TypeTracepoint
			}
			events = append(events, e)
		}
		got, err := export.Select(events, c.name)
		equal(t, c.name+" in "+c.events, got, c.want)
		if (err != nil) != (c.err != "") || err != nil && !strings.Contains(err.Error(), c.err) {
			t.Errorf("%s in %s: error %v, want %q", c.name, c.events, err, c.err)
		}
	}
}
