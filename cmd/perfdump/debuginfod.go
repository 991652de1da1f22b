package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/http"
	"os"
	"path"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/goperfdata/go-perfdata/internal/text"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
)

// debuginfodFromEnvironment returns the source of --debuginfod, set up by the variables that gdb obeys too.
func debuginfodFromEnvironment() (objfile.Source, error) {
	var urls []string
	for word := range strings.FieldsSeq(os.Getenv("DEBUGINFOD_URLS")) {
		// Fedora's list has policies for signatures, such as ima:ignore, between its URLs.
		if word == "ima:enforcing" {
			return nil, errors.New("DEBUGINFOD_URLS has ima:enforcing, but perfdump cannot check signatures")
		}
		if !strings.HasPrefix(word, "ima:") {
			urls = append(urls, word)
		}
	}
	if len(urls) == 0 {
		return nil, errors.New("--debuginfod needs the URL of a server in DEBUGINFOD_URLS")
	}

	timeout, timeoutErr := limitVariable("DEBUGINFOD_TIMEOUT", time.Second)
	maxTime, maxTimeErr := limitVariable("DEBUGINFOD_MAXTIME", time.Second)
	maxBytes, maxBytesErr := limitVariable("DEBUGINFOD_MAXSIZE", int64(1))
	header, headerErr := readHeaders(os.Getenv("DEBUGINFOD_HEADERS_FILE"))
	if err := errors.Join(timeoutErr, maxTimeErr, maxBytesErr, headerErr); err != nil {
		return nil, err
	}

	report := &downloadReport{failures: map[string]bool{}}
	return objfile.Debuginfod(urls, &objfile.DebuginfodOptions{
		Header:   header,
		Timeout:  timeout,
		MaxTime:  maxTime,
		MaxBytes: maxBytes,
		Progress: report.update,
	})
}

// limitVariable returns a limit that a variable gives in units, or 0 if it is not set.
// As in elfutils, a value of 0 or less lifts the limit.
func limitVariable[T ~int64](name string, unit T) (T, error) {
	value := strings.TrimSpace(os.Getenv(name))
	if value == "" {
		return 0, nil
	}

	n, err := strconv.ParseInt(value, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%s is %q, but takes a whole number", name, value)
	}
	if n <= 0 || T(n) > math.MaxInt64/unit {
		return math.MaxInt64, nil
	}
	return T(n) * unit, nil
}

// readHeaders reads a file that has an HTTP header on each line, if there is one.
func readHeaders(file string) (http.Header, error) {
	header := http.Header{}
	if file == "" {
		return header, nil
	}
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("DEBUGINFOD_HEADERS_FILE: %w", err)
	}

	const byteOrderMark = "\uFEFF"
	for i, line := range strings.Split(strings.TrimPrefix(string(content), byteOrderMark), "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		name, value, ok := strings.Cut(line, ":")
		if !ok {
			return nil, fmt.Errorf("%s: line %d is not of the form NAME: VALUE", file, i+1)
		}
		header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	return header, nil
}

// A downloadReport tells of downloads on standard error: a bar on a terminal, then a line for
// each file and for each kind of failure. It runs on their goroutines, so it cannot use app.say.
type downloadReport struct {
	mu       sync.Mutex
	bar      *progressbar.ProgressBar // nil while it is not shown
	failures map[string]bool          // those that have been told
}

func (r *downloadReport) update(d objfile.Download) {
	r.mu.Lock()
	defer r.mu.Unlock()

	what := fmt.Sprintf("the %s of %s", d.Ref.Kind, text.Escape(nil, path.Base(cmp.Or(d.Ref.Path, d.Ref.BuildID))))
	if !d.Done {
		r.draw(what, d)
		return
	}

	if r.bar != nil {
		_ = r.bar.Clear() // the bar is a courtesy
		r.bar = nil
	}
	if d.Err == nil {
		fmt.Fprintf(os.Stderr, "perfdump: downloaded %s (%d bytes)\n", what, d.Received)
		return
	}
	if reason := d.Err.Error(); !r.failures[reason] {
		r.failures[reason] = true
		fmt.Fprintf(os.Stderr, "perfdump: cannot download %s: %s\n", what, text.Escape(nil, reason))
	}
}

func (r *downloadReport) draw(what string, d objfile.Download) {
	if !terminal(os.Stderr) {
		return
	}
	if r.bar == nil {
		r.bar = progressbar.NewOptions64(d.Size,
			progressbar.OptionSetWriter(os.Stderr),
			progressbar.OptionSetDescription("downloading "+what),
			progressbar.OptionShowBytes(true),
			progressbar.OptionThrottle(progressDelay),
			progressbar.OptionSetSpinnerChangeInterval(0), // else an unknown size starts a goroutine
			progressbar.OptionClearOnFinish(),
		)
	}
	_ = r.bar.Set64(d.Received)
}
