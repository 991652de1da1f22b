// Package bench holds the benchmarks on built files. Each has a small and a
// large case, whose times per record show whether a cost grows faster than the input.
//
//	go test -bench . -run '^$' ./internal/testkit/bench
package bench
