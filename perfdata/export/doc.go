// Package export converts the samples of a session to other formats.
//
// [Collect] adds them up into a [Profile], which can be written as pprof, as
// folded stacks or as a flame graph, and which lists its hottest entries.
// A [Builder] makes one of samples that the caller edits and labels, [Merge] adds
// up several, and [Compare] tells what has changed between two.
// [Text], [JSON] and [Parquet] stream a line or row for each sample.
//
// Every function reads its session to the end. If the recording is damaged,
// the output has all that was readable and is complete in form; the session's
// Err then tells. The functions' own errors are from writing and from a bad event name.
package export
