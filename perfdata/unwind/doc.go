// Package unwind finds the user frames of samples that hold a copy of the stack,
// as those of perf record --call-graph dwarf do.
//
//	u := unwind.New(s, files)
//	defer u.Close()
//	s.UnwindWith(u)
//
// The samples of the session then have whole callchains, or a [session.StackCut] that says
// why not. A program that also wants names sets the option Unwind of package symbolize instead.
//
// Recordings of x86-64, i386, arm64, riscv64, s390x and ppc64le are unwound on any host.
package unwind
