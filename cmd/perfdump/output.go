package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/goperfdata/go-perfdata/internal/atomicfile"
	"github.com/goperfdata/go-perfdata/internal/text"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

// show prints a result as JSON, or as the text that asText returns.
func show[T any](a *app, result T, asText func() string) error {
	if a.json {
		return printJSON(a.stdout, result)
	}
	_, err := a.stdout.WriteString(asText())
	return err
}

// printJSON prints one line. It also escapes the control characters that package json lets through.
func printJSON[T any](w io.Writer, v T) error {
	encoded, err := json.Marshal(v)
	if err != nil {
		return err
	}
	line := append(text.EscapeJSON(encoded), '\n')
	_, err = w.Write(line)
	return err
}

// choose returns the meaning of a flag's value.
func choose[T any](flag, value string, choices map[string]T) (T, error) {
	meaning, ok := choices[value]
	if !ok {
		words := strings.Join(slices.Sorted(maps.Keys(choices)), ", ")
		return meaning, usageError{error: fmt.Errorf("--%s is %q, but takes one of %s", flag, value, words)}
	}
	return meaning, nil
}

func outputFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVarP(path, "output", "o", "", "write to `OUT`, or to standard output if it is -")
}

// output checks OUT and says where to write. Binary data is kept from a terminal.
func (a *app) output(path string, binary bool) (edit.Output, error) {
	if path == "" {
		return edit.Output{}, usageError{error: errors.New("needs -o OUT, or -o - for standard output")}
	}
	if path == "-" {
		if binary && terminal(os.Stdout) {
			err := errors.New("will not write binary data to a terminal; redirect it or give -o a file")
			return edit.Output{}, usageError{error: err}
		}
		return edit.Output{Writer: a.stdout, TempDir: a.options.TempDir}, nil
	}

	if descriptor, ok := atomicfile.FindDescriptor(path); ok {
		return a.descriptorOutput(path, descriptor)
	}
	return edit.Output{Path: path, Perm: a.outputPerm(path), TempDir: a.options.TempDir}, nil
}

// outputPerm returns a mode that opens OUT to nobody who cannot read every input, or OUT as it is.
func (a *app) outputPerm(path string) fs.FileMode {
	var sources []fs.FileInfo
	for _, input := range a.inputs {
		sources = append(sources, filesOf(input)...)
	}
	if old, err := os.Stat(path); err == nil && old.Mode().IsRegular() {
		sources = append(sources, old)
	}
	return atomicfile.PermFrom(path, sources)
}

// filesOf describes a file, or a directory and its entries. What has no known mode is nil.
func filesOf(path string) []fs.FileInfo {
	info, err := os.Stat(path)
	if path == "-" || err != nil {
		return []fs.FileInfo{nil}
	}
	if !info.IsDir() {
		return []fs.FileInfo{info}
	}

	files := []fs.FileInfo{info}
	entries, _ := os.ReadDir(path) // opening the recording reports it
	for _, entry := range entries {
		inside, _ := os.Stat(filepath.Join(path, entry.Name()))
		files = append(files, inside)
	}
	return files
}

// descriptorOutput treats a path such as /dev/stdout or /dev/fd/3 as a stream.
// It is opened before any input, which could otherwise get a number that was free.
func (a *app) descriptorOutput(path string, descriptor atomicfile.Descriptor) (edit.Output, error) {
	if descriptor.IsStdout() {
		return edit.Output{Path: path, Writer: a.stdout, TempDir: a.options.TempDir}, nil
	}
	f, err := descriptor.Open()
	if err != nil {
		return edit.Output{}, err
	}
	return edit.Output{Path: path, Writer: f, TempDir: a.options.TempDir}, nil
}

// writeWhole makes an output that is not a recording. It appears only if write succeeds.
func writeWhole(out edit.Output, write func(io.Writer) error) error {
	if out.Writer != nil {
		return write(out.Writer)
	}

	f, err := atomicfile.Create(out.Path, out.Perm)
	if err != nil {
		return err
	}
	defer f.Abort()

	w := bufio.NewWriterSize(f, outputBufferSize)
	if err := write(w); err != nil {
		return err
	}
	if err := w.Flush(); err != nil {
		return err
	}
	return f.Commit()
}
