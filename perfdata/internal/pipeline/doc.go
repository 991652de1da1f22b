// Package pipeline formats a session's samples on all cores, and prints them in order.
//
// [Samples] is a batch of copies of a session's samples. A [Printer] sends such batches through
// an [ordered.Pipeline], for formats that print one sample after another.
package pipeline
