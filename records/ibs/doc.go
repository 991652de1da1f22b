// Package ibs decodes the samples of AMD's Instruction-Based Sampling.
//
// The raw data of a sample of the PMU ibs_op is an [Op], and that of ibs_fetch a [Fetch].
// Package perfdata/session decodes them for each sample. perf stores them with perf record -R.
//
// The package is checked against perf's decoding of built files, not against a recording from real hardware.
package ibs
