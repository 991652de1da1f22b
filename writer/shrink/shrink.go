package shrink

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/goperfdata/go-perfdata/internal/atomicfile"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

// A Test reports whether the recording at path still shows the behaviour. It must give the same
// answer for the same recording. path is removed after the call. An error ends the search.
type Test func(path string) (passes bool, err error)

// Options control [Reduce]. nil is the same as the zero value.
type Options struct {
	// Progress, unless it is nil, is called after each candidate with the state of the search.
	Progress func(Report)
}

// A Report says how far a recording has been reduced.
type Report struct {
	// Runs counts the calls of the Test.
	Runs   int  `json:"runs"`
	Before Size `json:"before"`
	After  Size `json:"after"`
	// Notes say what the result had to keep of the input's container, a sentence each.
	Notes []string `json:"notes"`
}

// A Size measures a recording. Records leaves out those in which a pipe declares its
// events, and Features those that are derived from the events and the container.
type Size struct {
	Records  int   `json:"records"`
	Features int   `json:"features"`
	Events   int   `json:"events"`
	Bytes    int64 `json:"bytes"`
}

// String returns the counts on one line.
func (s Size) String() string {
	return fmt.Sprintf("records: %d, features: %d, events: %d, bytes: %d", s.Records, s.Features, s.Events, s.Bytes)
}

var (
	// ErrOriginalFails says that the Test does not pass on the input itself.
	ErrOriginalFails = errors.New("the original does not pass")
	// ErrRewriteFails says that the Test passes on the input's own bytes, but on no rewrite of them.
	ErrRewriteFails = errors.New("the original passes, but no rewrite of it does, even in the same container; " +
		"the cause is in its exact bytes, such as the places where compressed data is split")
)

// Reduce writes to out the smallest recording that it finds for which test passes.
//
// It removes records, then features and events, and then cuts callchains, branch stacks and stack copies.
// It repeats that until no single one can go. The result is an uncompressed file,
// unless test passes only on a pipe, on compressed records or on the layout of f.
//
// Damage in f is an error. If ctx ends or test fails with an error after the first candidate has
// passed, Reduce writes the best so far, and returns its Report with that error. So f must stay
// readable, and not be opened with ctx. If the Report is nil, there is no result.
//
// The candidates are in a private folder in the TempDir of the options that f was opened with.
func Reduce(ctx context.Context, f *perfdata.File, out edit.Output, test Test, opts *Options) (*Report, error) {
	s := &search{ctx: ctx, file: f, test: test}
	s.report.Notes = []string{} // a list in JSON, not null
	if opts != nil {
		s.progress = opts.Progress
	}

	if err := s.start(); err != nil {
		return nil, err
	}
	if err := s.checkOutput(out); err != nil {
		return nil, err
	}
	stop := s.reduce()

	// The result is made anew, since a test may have changed the candidate that it was given.
	if err := s.source.write(context.WithoutCancel(ctx), s.best, out); err != nil {
		return nil, errors.Join(stop, err)
	}
	return &s.report, stop
}

// A search holds the smallest candidate that has passed, and tries smaller ones.
type search struct {
	ctx      context.Context
	file     *perfdata.File
	test     Test
	progress func(Report)

	source *source // the input, as it goes into the container that is in use
	best   candidate
	report Report
}

// start tests the original, and then finds the plainest container in which all of it still passes.
func (s *search) start() error {
	containers, err := containersFor(s.file)
	if err != nil {
		return err
	}

	for i, c := range containers {
		s.source, err = survey(s.ctx, s.file, c)
		if err != nil {
			return err
		}
		whole := s.source.whole()

		// This follows the first survey, so that no test sees a damaged file.
		if i == 0 {
			s.report.Before = whole.size(s.file.Size())
			s.report.After = s.report.Before
			if err := s.testOriginal(); err != nil {
				return err
			}
		}

		passed, err := s.try(whole)
		if err != nil {
			return err
		}
		if passed {
			s.report.Notes = append(s.report.Notes, c.notes()...)
			return nil
		}
	}
	return ErrRewriteFails
}

// testOriginal tests a copy that has the same bytes as the input.
func (s *search) testOriginal() error {
	passed, _, err := s.run(func(out edit.Output) error {
		_, err := edit.Copy(s.file, out, nil)
		return err
	})
	if err == nil && !passed {
		return ErrOriginalFails
	}
	return err
}

// checkOutput finds out before a long search, not after it, that the result cannot be written.
func (s *search) checkOutput(out edit.Output) error {
	info, err := os.Stat(out.Path)
	isSpecial := err == nil && !info.Mode().IsRegular() && !info.IsDir()
	if out.Writer != nil || isSpecial {
		if s.source.container.isDirectory() {
			return errors.New("the recording passes only as a directory, which cannot be written to a stream")
		}
		return nil // opening a FIFO would already show at its other end
	}

	w, err := out.Create(s.source.metaOf(s.best), s.source.container.options())
	if err != nil {
		return err
	}
	w.Abort()
	return nil
}

// try tests a candidate, and makes it the best if it passes.
func (s *search) try(c candidate) (passed bool, err error) {
	passed, bytes, err := s.run(func(out edit.Output) error { return s.source.write(s.ctx, c, out) })
	if errors.Is(err, errInvalid) {
		return false, nil
	}
	if err != nil {
		return false, err
	}

	if passed {
		s.best = c
		s.report.After = c.size(bytes)
	}
	if s.progress != nil {
		s.progress(s.report)
	}
	return passed, nil
}

// run tests what write makes. Each run has a folder of its own, so that
// nothing which a test leaves beside its input can sway the next.
func (s *search) run(write func(edit.Output) error) (passed bool, bytes int64, err error) {
	if err := s.ctx.Err(); err != nil {
		return false, 0, err
	}
	dir, err := atomicfile.NewScratchDir(s.file.Options().TempDir, "perfdata-")
	if err != nil {
		return false, 0, err
	}
	defer atomicfile.RemoveScratchDir(dir)

	path, err := filepath.Abs(filepath.Join(dir, "perf.data"))
	if err != nil {
		return false, 0, err
	}
	if err := write(edit.Output{Path: path}); err != nil {
		return false, 0, err
	}
	bytes, err = s.source.inspect(path)
	if err != nil {
		return false, 0, err
	}

	s.report.Runs++
	passed, err = s.test(path)

	// The answer of a test that was cut short means nothing.
	if stop := s.ctx.Err(); stop != nil {
		return false, 0, stop
	}
	return passed, bytes, err
}
