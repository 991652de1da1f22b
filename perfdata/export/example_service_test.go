package export_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/google/pprof/profile"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
)

// What one request may cost.
const (
	maxUpload   = 100 << 20
	maxUnpacked = 1 << 30
	maxQueue    = 256 << 20
	timeLimit   = time.Minute
)

// A pprofService answers an uploaded recording with its pprof profile.
type pprofService struct {
	files   *objfile.Cache // shared by all requests, so each build is loaded once
	tempDir string
}

func (p *pprofService) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	deadline := time.Now().Add(timeLimit)
	ctx, cancel := context.WithDeadline(r.Context(), deadline)
	defer cancel()

	// net/http sends no answer while a read of the body is pending, so that needs the deadline too.
	if err := http.NewResponseController(w).SetReadDeadline(deadline); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}

	// The profile is buffered, so that an error can still set the status.
	var out bytes.Buffer
	if err := p.convert(ctx, &out, http.MaxBytesReader(w, r.Body, maxUpload)); err != nil {
		http.Error(w, err.Error(), statusOf(err))
		return
	}
	if _, err := out.WriteTo(w); err != nil {
		log.Print(err)
	}
}

func (p *pprofService) convert(ctx context.Context, out io.Writer, upload io.Reader) error {
	f, err := perfdata.Spool(upload, &perfdata.Options{
		Name:        "upload",
		Context:     ctx,
		MaxUnpacked: maxUnpacked,
		MaxQueue:    maxQueue,
		TempDir:     p.tempDir,
	})
	if err != nil {
		return err
	}
	defer f.Close()

	s := session.New(f, nil)
	defer s.Close()
	names := symbolize.New(s, &symbolize.Options{Files: p.files, Hermetic: true, Lines: true})
	defer names.Close()

	collected, err := export.Collect(s, &export.Options{Symbolizer: names})
	if err != nil {
		return err
	}
	if err := s.Err(); err != nil {
		return err // the profile has only what was readable
	}
	return collected.WritePprof(out)
}

func statusOf(err error) int {
	_, tooLong := errors.AsType[*http.MaxBytesError](err)
	_, unreadable := errors.AsType[*perfdata.FormatError](err)

	switch {
	case tooLong, errors.Is(err, perfdata.ErrLimit):
		return http.StatusRequestEntityTooLarge
	case unreadable:
		return http.StatusBadRequest
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}

// An HTTP handler that turns an upload into pprof. Names come from the upload itself and
// from one folder of binaries. Nothing else on the machine is read, whatever the upload names.
func Example_service() {
	files := objfile.NewCache(objfile.Dir(binariesFolder), &objfile.CacheOptions{MaxBytes: 1 << 30})
	defer files.Close()
	server := httptest.NewServer(&pprofService{files: files})
	defer server.Close()

	for _, upload := range []io.Reader{bytes.NewReader(recordingOfLibrary("/app/lib.so", 3)), strings.NewReader("hello")} {
		response, err := server.Client().Post(server.URL, "application/octet-stream", upload)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Print(describeResponse(response))
		response.Body.Close()
	}
	// Output:
	// 200 OK
	// 3 private public
	// 400 Bad Request
	// upload: offset 0x0: not a perf.data file: it is text
}

// describeResponse returns the status, and then the message or a line for each stack.
func describeResponse(response *http.Response) string {
	text := response.Status + "\n"
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return text + err.Error()
	}
	if response.StatusCode != http.StatusOK {
		return text + string(body)
	}

	p, err := profile.ParseData(body)
	if err != nil {
		return text + err.Error()
	}
	for _, s := range p.Sample {
		text += fmt.Sprint(s.Value[0])
		for _, location := range s.Location {
			for _, line := range location.Line {
				text += " " + line.Function.Name
			}
		}
		text += "\n"
	}
	return text
}
