package main

import (
	"bufio"
	"errors"
	"io"
	"os"
	"strconv"

	"golang.org/x/term"

	"github.com/goperfdata/go-perfdata/cmd/perfdump/internal/inspect"
	"github.com/goperfdata/go-perfdata/perfdata"
)

// stdinName stands for a file's name in messages about "-".
const stdinName = "standard input"

// A byteLimit is the value of a flag that limits a size, where 0 is no limit. It
// refuses a negative number, which would silently lift the limit.
type byteLimit int64

func (l *byteLimit) String() string { return strconv.FormatInt(int64(*l), 10) }

func (*byteLimit) Type() string { return "int" }

func (l *byteLimit) Set(value string) error {
	limit, err := strconv.ParseInt(value, 10, 64)
	if err != nil || limit < 0 {
		return errors.New("it takes a number of bytes, such as 100000000")
	}
	*l = byteLimit(limit)
	return nil
}

// terminal reports whether f is a terminal.
func terminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// A flushingReader shows all results so far before it waits for a live stream.
type flushingReader struct {
	input   io.Reader
	results *bufio.Writer
}

func (r flushingReader) Read(p []byte) (int, error) {
	_ = r.results.Flush() // the next write reports it
	return r.input.Read(p)
}

// stdin returns standard input, and the options to read a recording from it.
func (a *app) stdin() (io.Reader, *perfdata.Options, error) {
	if terminal(os.Stdin) {
		return nil, nil, usageError{error: errors.New("standard input is a terminal; pipe a file into it")}
	}
	opts := a.options
	opts.Name = stdinName
	return flushingReader{input: os.Stdin, results: a.stdout}, &opts, nil
}

// open opens FILE for any number of passes, and warns of attr bits that it does not know.
func (a *app) open(path string) (*perfdata.File, error) {
	f, err := a.openOrSpool(path)
	if err != nil {
		return nil, err
	}
	a.say(inspect.UnknownBits(f.Meta().Events))
	return f, nil
}

// openOrSpool stores standard input in a temporary file, so that it can be read again.
func (a *app) openOrSpool(path string) (*perfdata.File, error) {
	if path != "-" {
		return perfdata.Open(path, &a.options)
	}
	in, opts, err := a.stdin()
	if err != nil {
		return nil, err
	}
	return perfdata.Spool(in, opts)
}

// withFile runs a job on FILE.
func (a *app) withFile(path string, job func(*perfdata.File) error) error {
	f, err := a.open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return job(f)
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
