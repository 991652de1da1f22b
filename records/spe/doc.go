// Package spe decodes and encodes the trace of Arm's Statistical Profiling Extension.
//
// Feed the Data of one stream's AUXTRACE records to a [Decoder] to get a
// [Record] for each sampled operation. Package perfdata/session does that and
// merges the result with the other samples. To build a fixture without the
// hardware, use [Record.Append] and [Info.Record].
//
// The package is checked against perf's decoding of built files, not against a recording from real hardware.
package spe
