// Package prefetch has the CPU fetch the input ahead of a walk through records.
//
// Each record's size decides where the next one is, so such a walk waits for one
// cache miss after the other. An ordinary load ahead is no help: the CPU waits for that too.
package prefetch

// Every is how many bytes a walk may advance between calls of [Lines] and still find the usual record fetched.
const Every = 160

// LineSize is the size of a cache line.
const LineSize = 64
