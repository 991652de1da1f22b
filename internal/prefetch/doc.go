// Package prefetch has the CPU fetch the input ahead of a walk through records.
//
// Each record's size decides where the next one is, so such a walk waits for one
// cache miss after the other. An ordinary load ahead is no help: the CPU waits for that too.
package prefetch
