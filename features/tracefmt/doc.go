// Package tracefmt decodes the fields of tracepoint samples.
//
// A sample of a tracepoint, such as sched:sched_switch, has its fields as raw bytes. The kernel
// describes their layout in a format file, and perf record stores a copy of it in the recording.
//
// Get the formats of a recording with [FromFeatures], find that of an event
// with [Data.Format] and the attr's Config, and read each of its Fields from a
// sample's Raw bytes with [Field.Value]. [Format.AppendPrinted] gives the text that
// the kernel would print for the sample.
package tracefmt
