// Package perfetto writes a recording as a trace for https://ui.perfetto.dev and trace_processor.
//
// [Write] streams Perfetto's protobuf format, with named stacks, the names of processes and threads,
// scheduling, tracepoints, the counters of groups, and losses. docs/timelines.md says where each is found.
// Memory does not grow with the number of samples.
package perfetto
