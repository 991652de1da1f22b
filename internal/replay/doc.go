// Package replay states, once, what the records of a recording mean.
//
// A [Replayer] takes records in time order and gives samples as a profiler means
// them. Sessions, edits and perfdump stats all build on it, so they cannot disagree.
// Under it, a [Machine] follows the threads and maps of the host and its guests.
//
// The rules that need no history are plain functions: [IsMetadata], [Arch], [Time],
// [Period], [AsMap], [KindOf], [ModuleName] and [IsOffCPU]. [NeedsHistory] says when
// those are enough to count a recording's samples.
//
// The package does no I/O: its caller reads the records and pushes them in.
package replay
