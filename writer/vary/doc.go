// Package vary writes the samples of one recording in many shapes, to test a parser with.
//
//	result, err := vary.Write(f, "shapes", nil)
//
// The shapes differ in byte order, container, compression and the layout of attrs and samples. Every
// sample keeps its ip, tid, time and callchain, so a parser must find the same in all of them. The
// folder's manifest.tsv says what that is, and which versions of perf read each file.
package vary
