// Package export converts the samples of a recording to the formats of other tools.
// Its functions take a [session.Session], and read it to its end.
//
// Most formats are of sums. [Collect] adds up the samples that have the same stack into a [Profile],
// which can be written as pprof, as folded stacks or as a flame graph, and which lists its hottest
// functions. To choose, edit or label the samples on their way into a profile, use a [Builder].
// [Merge] adds up several profiles, and [Compare] tells what has changed between two.
//
// [Text], [JSON] and [Parquet] write each sample by itself, in memory that does not grow with their number.
//
// Frames have the names of their functions only if [Options.Symbolizer] is set.
//
// Samples are weighed by their period: the amount of the event that a sample stands for,
// such as nanoseconds of cpu-clock or a number of cycles.
//
// Damage in a recording is not an error of these functions. The output then has all that was readable,
// and is complete in form, so check [session.Session.Err] afterwards. Their own errors are from
// writing, from a bad event name, and from the session's context.
package export
