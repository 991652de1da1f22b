// Program prints what the runtime says about the return addresses of one stack.
package main

import "runtime"

//go:noinline
func leaf() {
	pcs := make([]uintptr, 16)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(2, pcs)])
	for range 3 {
		f, _ := frames.Next()
		println(f.PC-f.Entry, f.Function, f.File, f.Line)
	}
}

func inner() { leaf() }

func helper() {
	// The first instruction is not on the line of "func".
	inner()
}

//go:noinline
func outer() {
	helper()
}

func main() { outer() }
