// Package symbolize turns the frames of a session into function names and, on
// request, source lines and inlined calls.
//
// It reads ELF symbol tables, Go's pclntab, DWARF, separate debug files, perf's
// build-id cache, kallsyms, perf-PID.map files and the symbols that simpleperf
// embeds. A file whose build id differs from the recorded one is never used;
// [Symbolizer.Problems] says what was missing or refused. Paths in a recording
// are not trusted: only regular files are opened, and [Options.Hermetic] keeps
// them from leading to this machine's. Package objfile does the search.
package symbolize
