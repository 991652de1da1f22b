// Package perfscript prints a recording as perf script does, for the programs that read that text.
//
//	s := session.New(f, nil)
//	defer s.Close()
//	err := perfscript.Write(os.Stdout, s, &perfscript.Options{Fields: []string{"+pid"}})
//
// The bytes are those of perf 7.3, and so are the rules behind them, even where package
// session has better ones. docs/samples.md lists where they differ.
package perfscript
