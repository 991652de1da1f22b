package replay

import "github.com/goperfdata/go-perfdata/header"

// GetsSorted reports whether perf sorts a pipe or a single file by time. Without sample_id_all only samples
// have a time. perf then leaves a file unsorted, as sorting would move every map and name ahead of the samples.
func GetsSorted(pipe bool, events []header.Event) bool {
	if pipe {
		return true
	}
	return len(events) > 0 && events[0].Attr.Flags&header.FlagSampleIDAll != 0
}
