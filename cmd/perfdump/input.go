package main

import (
	"errors"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/goperfdata/go-perfdata/cmd/perfdump/internal/inspect"
	"github.com/goperfdata/go-perfdata/perfdata"
)

const stdinName = "standard input"

func terminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// flushingReader shows all results so far before it waits for a live stream.
type flushingReader struct {
	io.Reader
	*app
}

func (r flushingReader) Read(p []byte) (int, error) {
	_ = r.stdout.Flush() // the next write reports it
	return r.Reader.Read(p)
}

func (a *app) stdin() (io.Reader, *perfdata.Options, error) {
	if terminal(os.Stdin) {
		return nil, nil, usageError{errors.New("standard input is a terminal; pipe a file into it")}
	}
	opts := a.options
	opts.Name = stdinName
	return flushingReader{os.Stdin, a}, &opts, nil
}

// open opens FILE for any number of passes.
func (a *app) open(path string) (f *perfdata.File, err error) {
	if path != "-" {
		f, err = perfdata.Open(path, &a.options)
	} else if r, opts, stdinErr := a.stdin(); stdinErr != nil {
		return nil, stdinErr
	} else {
		f, err = perfdata.Spool(r, opts)
	}
	if err == nil {
		a.say(inspect.UnknownBits(f.Meta().Events))
	}
	return f, err
}

// withFile runs a job on FILE.
func (a *app) withFile(path string, job func(*perfdata.File) error) error {
	return a.withFiles([]string{path}, func(files []*perfdata.File) error { return job(files[0]) })
}

// withFiles runs a job on several recordings.
func (a *app) withFiles(paths []string, job func([]*perfdata.File) error) error {
	files := make([]*perfdata.File, len(paths))
	for i, path := range paths {
		f, err := a.open(path)
		if err != nil {
			return err
		}
		defer f.Close()
		files[i] = f
	}
	return job(files)
}

// withReader runs a job of one pass, which can follow a live stream.
func (a *app) withReader(path string, order perfdata.Order, job func(*perfdata.Reader) error) error {
	if path != "-" {
		return a.withFile(path, func(f *perfdata.File) error { return job(f.Records(order)) })
	}
	in, opts, err := a.stdin()
	if err != nil {
		return err
	}
	r, err := perfdata.NewReader(in, order, opts)
	if err != nil {
		return err
	}
	defer r.Close()
	a.say(inspect.UnknownBits(r.Meta().Events))
	return job(r)
}
