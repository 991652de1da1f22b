// Package firefox writes a recording as a profile for https://profiler.firefox.com.
//
// [Write] writes version 57 of the processed format, as JSON. The profiler also opens that after gzip.
// Each thread has a track for each event that sampled it, so unlike events are never added up.
// A sample weighs its period, in milliseconds for a clock. Tracepoints, switches, changes of name
// and losses are markers, and the members of a group are also counters.
//
// The format stores columns, so nothing is written until the session has ended.
// Memory grows by a few bytes for each sample, and with each marker and distinct stack.
package firefox
