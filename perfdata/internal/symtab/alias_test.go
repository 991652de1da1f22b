package symtab

import "testing"

// The vdso of ppc64 has these two at one address, and perf 7.3 prints the second.
func TestFunctionWithoutASizeCompetesIfItIsListedLast(t *testing.T) {
	names := []string{"__kernel_start_sigtramp_rt64", "VDSO_sigtramp_rt64"}
	sized := entry{start: 0x450, size: 4, name: 0}
	sizeless := entry{start: 0x450, size: 0x100, name: uint32(len(names[0]) + 1), label: true}

	for want, entries := range map[string][]entry{
		names[0]: {sizeless, sized},
		names[1]: {sized, sizeless},
	} {
		x := &index{entries: entries, strings: []byte(names[0] + "\x00" + names[1] + "\x00")}
		table := &Table{indexes: []*index{x.finish()}}
		if got, _ := table.Find(0x450); got != (Symbol{Start: 0x450, End: 0x454, Name: want}) {
			t.Errorf("got %+v, want %s with 4 bytes", got, want)
		}
	}
}
