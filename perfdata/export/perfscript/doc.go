// Package perfscript prints a recording as perf script does, for the programs that read that text.
//
//	s := session.New(f, nil)
//	defer s.Close()
//	err := perfscript.Write(os.Stdout, s, &perfscript.Options{Fields: []string{"+pid"}})
//
// The text is that of perf 7.3, byte for byte. To get there, [Write] takes over perf's rules where
// package session has others: for example, a thread that has exited loses its name.
// docs/samples.md lists the few places where the text differs from perf's.
//
// [WriteBuildIDs] does the same for perf buildid-list.
package perfscript
