// Package branch turns the branch stacks of a recording into the profiles that
// BOLT, LLVM and GCC optimize a binary with.
//
//	binary, err := objfile.OpenFile(path)
//	...
//	profile, err := branch.Collect(s, binary, nil)
//	...
//	err = profile.WriteBOLT(w)
//
// A profile counts branches and ranges. A range is the code that ran straight
// through, from the target of one branch to the source of the next. Both are by
// ELF virtual address, so all processes add up, wherever they loaded the binary.
// Memory grows with the code that ran, and not with the number of samples.
package branch
