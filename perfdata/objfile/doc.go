// Package objfile finds, verifies and caches the files that a recording names:
// binaries, debug files, kallsyms, perf maps and jitdumps.
//
// Describe a file with a [Ref], and ask a [Cache] for it:
//
//	files := objfile.NewCache(objfile.Host(), nil)
//	defer files.Close()
//	f, err := files.Open(ctx, objfile.Ref{Path: path, BuildID: id})
//
// The cache looks in its [Source]: this machine ([Host]), a copy of another
// machine's file system ([Root]), a folder of files ([Dir]), a tarball ([Archive]),
// servers ([Debuginfod]), several of them ([Chain]) or your own.
//
// A build id is the hash by which a linker identifies its output, and which perf
// records. Whatever the source, a file with another build id is never returned.
//
// A Ref may come from an untrusted recording. Only Host opens a path as it is
// recorded; no Ref leads Root or Dir out of their folder, except through a link that is in it.
package objfile
