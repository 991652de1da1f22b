// Package unwind finds the user frames of samples that hold a copy of the stack,
// as those of perf record --call-graph dwarf do. Such a sample has registers and the top of
// the stack, but no callers. Tables in the recorded binaries say where in the stack each caller is.
//
// Most programs also want names, and set the option Unwind of package symbolize. One
// that wants only addresses uses this package:
//
//	files := objfile.NewCache(objfile.Host(), nil)
//	defer files.Close()
//	u := unwind.New(s, files)
//	defer u.Close()
//	s.UnwindWith(u)
//
// Each sample of the session s then has a whole callchain, or a [session.StackCut] that says why not.
//
// Recordings of x86-64, i386, arm64, riscv64, s390x and ppc64le are unwound on any host.
package unwind
