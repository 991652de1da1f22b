// Package foreign has only tests. They compare our reading of the recordings in
// testdata/corpus/foreign with what perf printed on the machines that made them.
package foreign
