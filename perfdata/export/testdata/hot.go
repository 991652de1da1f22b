// The Go program that the pprof tests profile. Their expectations name its line numbers.
package main

var sink uint64

func step(x uint64) uint64 { // always inlined
	return x*x%1000003 + x/7 + 1
}

// mix is over the compiler's budget for inlining, unless a profile shows that it is hot.
func mix(x uint64) uint64 {
	for range 20 {
		x = step(x)
		x = step(x) ^ step(x+1) ^ step(x+2) ^ step(x+3)
	}
	return frame(x)
}

func main() {
	x := sink
	for range 1000000 {
		x = mix(x)
	}
	sink = x
}

// frame makes its caller set up a frame pointer, without which a callchain skips the caller's caller.
//
//go:noinline
func frame(x uint64) uint64 { return x }
