package objfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// DebuginfodOptions say how files are downloaded. Zero selects the default.
type DebuginfodOptions struct {
	// CacheDir is where downloads are kept. The default is the folder of gdb and other clients:
	// $DEBUGINFOD_CACHE_PATH, or else debuginfod_client in [os.UserCacheDir].
	CacheDir string

	// Client makes the requests. The default is [http.DefaultClient].
	Client *http.Client

	// Header is added to each request.
	Header http.Header

	// Timeout is how long a server may take for each 100 KiB, the first included.
	// The default is 90 seconds, and a negative value is no limit.
	Timeout time.Duration

	// MaxTime limits the time for one file. The default is no limit.
	MaxTime time.Duration

	// MaxBytes limits the size of one file. The default is 8 GiB.
	MaxBytes int64

	// Progress is called as a file arrives, and when it is there or a server has failed. It is
	// not called for a file that a server lacks. Calls for different files may be concurrent.
	Progress func(Download)
}

// A Download is the state of the request for one file to one server.
type Download struct {
	Ref      Ref
	Received int64
	Size     int64 // -1 if the server has not said
	Done     bool  // nothing more will arrive
	Err      error // with Done, why the file is not used
}

const (
	defaultDownloadTimeout = 90 * time.Second
	defaultMaxDownload     = 8 << 30

	// downloadStep is how much must arrive within the time-out.
	downloadStep = 100 << 10
	// serverRest is how long a server that does not answer is left alone. A recording
	// names hundreds of files, and each would otherwise wait for the time-out.
	serverRest = 5 * time.Minute
)

// What a server has of a build. They are also the names of the files in the cache.
const (
	artifactExecutable = "executable"
	artifactDebuginfo  = "debuginfo"
)

// Debuginfod returns a Source that downloads binaries and debug files, by build id, from
// the debuginfod servers at the given URLs and no others. It asks them in order. opts may be nil.
//
// A file enters the cache only if it has the build id that was asked for. If all
// servers say that they lack one, the cache remembers that for ten minutes.
func Debuginfod(urls []string, opts *DebuginfodOptions) (Source, error) {
	if len(urls) == 0 {
		return nil, errors.New("debuginfod: no server is given")
	}

	d := new(debuginfod)
	for _, text := range urls {
		u, err := url.Parse(text)
		if err != nil {
			return nil, fmt.Errorf("debuginfod: the URL of a server: %w", errors.Unwrap(err)) // err has the password
		}
		isHTTP := u.Scheme == "http" || u.Scheme == "https"
		if !isHTTP || u.Host == "" {
			return nil, fmt.Errorf("debuginfod: %q is no http:// or https:// URL", u.Redacted())
		}
		d.servers = append(d.servers, &server{url: u})
	}

	if opts != nil {
		d.opts = *opts
	}
	d.opts.Client = cmp.Or(d.opts.Client, http.DefaultClient)
	d.opts.Timeout = cmp.Or(d.opts.Timeout, defaultDownloadTimeout)
	d.opts.MaxBytes = cmp.Or(d.opts.MaxBytes, defaultMaxDownload)
	if d.opts.Progress == nil {
		d.opts.Progress = func(Download) {}
	}

	dir := cmp.Or(d.opts.CacheDir, os.Getenv("DEBUGINFOD_CACHE_PATH"))
	if dir == "" {
		caches, err := os.UserCacheDir()
		if err != nil {
			return nil, fmt.Errorf("debuginfod: set DEBUGINFOD_CACHE_PATH: %w", err)
		}
		dir = filepath.Join(caches, "debuginfod_client")
	}
	d.cache = downloadCache(dir)
	return d, nil
}

type debuginfod struct {
	opts    DebuginfodOptions
	servers []*server
	cache   downloadCache
}

func (*debuginfod) downloads() {}

func (d *debuginfod) Open(ctx context.Context, ref Ref) (Blob, error) {
	ref = ref.normalized()

	reason := ErrNotFound
	for _, artifact := range artifactsOf(ref.Kind) {
		for _, id := range buildIDSpellings(ref.BuildID) {
			b, err := d.fetch(ctx, wanted{ref: ref, id: id, artifact: artifact})
			if err == nil {
				return b, nil
			}
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			reason = moreTelling(reason, err)
		}
	}
	return nil, reason
}

// artifactsOf returns what to ask for, for a kind of file.
func artifactsOf(kind Kind) []string {
	switch kind {
	case Binary, VDSO, Module:
		return []string{artifactExecutable}
	case Debug:
		return []string{artifactDebuginfo}
	case Kernel:
		// Distributions have a vmlinux with symbols only in their debug packages.
		return []string{artifactDebuginfo, artifactExecutable}
	}
	return nil
}

// wanted is one file to ask for.
type wanted struct {
	ref      Ref
	id       string // a spelling of ref.BuildID
	artifact string
}

// check returns an error unless b is an ELF file of the wanted build.
func (w wanted) check(b Blob) error {
	// The blob is lent, since verify closes what it refuses.
	_, err := verify(NewBlob(w.id, b.Bytes()), Ref{Kind: w.ref.Kind, BuildID: w.id})
	return err
}

// fetch returns a file from the cache, after it has downloaded it if need be.
func (d *debuginfod) fetch(ctx context.Context, w wanted) (Blob, error) {
	if b, err := d.cache.open(w); err == nil {
		return b, nil
	}
	if d.cache.remembersMiss(w) {
		return nil, ErrNotFound
	}

	reason := ErrNotFound
	for _, s := range d.servers {
		state := Download{Ref: w.ref, Size: -1}
		err := d.download(ctx, s, w, &state)
		if errors.Is(err, ErrNotFound) {
			continue
		}
		if err != nil {
			state.Err = fmt.Errorf("debuginfod %s: %w", s.url.Host, err)
		}
		state.Done = true
		d.opts.Progress(state)

		if err == nil {
			return d.cache.open(w)
		}
		reason = moreTelling(reason, state.Err)
	}

	// A server that has failed may have the file, so that is no miss.
	if errors.Is(reason, ErrNotFound) {
		d.cache.rememberMiss(w)
	}
	return nil, reason
}

// download gets a file from one server into the cache.
func (d *debuginfod) download(ctx context.Context, s *server, w wanted, state *Download) error {
	if err := s.recentFailure(); err != nil {
		return err
	}

	limited, watchdog := d.limitTime(ctx)
	defer watchdog.stop()

	response, err := d.request(limited, s, w)
	if err != nil {
		err = causeOf(limited, err)
		if ctx.Err() == nil {
			s.noteFailure(err)
		}
		return err
	}
	defer response.Body.Close()

	switch {
	case response.StatusCode == http.StatusNotFound:
		return ErrNotFound
	case response.StatusCode != http.StatusOK:
		return fmt.Errorf("HTTP status %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	case response.ContentLength > d.opts.MaxBytes:
		return d.tooLarge()
	}

	state.Size = response.ContentLength
	return d.cache.store(w, func(out io.Writer) error {
		return causeOf(limited, d.receive(out, response.Body, state, watchdog))
	})
}

func (d *debuginfod) request(ctx context.Context, s *server, w wanted) (*http.Response, error) {
	address := s.url.JoinPath("buildid", w.id, w.artifact)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	if d.opts.Header != nil {
		request.Header = d.opts.Header.Clone()
	}

	response, err := d.opts.Client.Do(request)
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return nil, urlErr.Err // without the URL, one message serves for all files
	}
	return response, err
}

// receive copies the body of a response, a step at a time.
func (d *debuginfod) receive(out io.Writer, body io.Reader, state *Download, watchdog *watchdog) error {
	for {
		d.opts.Progress(*state)

		n, err := io.CopyN(out, body, downloadStep)
		state.Received += n
		if state.Received > d.opts.MaxBytes {
			return d.tooLarge()
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		watchdog.restart()
	}
}

func (d *debuginfod) tooLarge() error {
	return fmt.Errorf("%w: the limit of a download is %d bytes", ErrTooLarge, d.opts.MaxBytes)
}

// causeOf returns why ctx has ended in place of the error that this has led to.
func causeOf(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// A watchdog cancels a download that is too slow.
type watchdog struct {
	cancel   context.CancelCauseFunc
	timeout  time.Duration
	stepEnds *time.Timer // nil without a limit
	allEnds  *time.Timer // likewise
}

func (d *debuginfod) limitTime(ctx context.Context) (context.Context, *watchdog) {
	ctx, cancel := context.WithCancelCause(ctx)
	cancelAfter := func(limit time.Duration) *time.Timer {
		if limit <= 0 {
			return nil
		}
		return time.AfterFunc(limit, func() { cancel(fmt.Errorf("timed out after %v", limit)) })
	}

	return ctx, &watchdog{
		cancel:   cancel,
		timeout:  d.opts.Timeout,
		stepEnds: cancelAfter(d.opts.Timeout),
		allEnds:  cancelAfter(d.opts.MaxTime),
	}
}

// restart gives the download the time for another step.
func (w *watchdog) restart() {
	if w.stepEnds != nil {
		w.stepEnds.Reset(w.timeout)
	}
}

func (w *watchdog) stop() {
	for _, timer := range []*time.Timer{w.stepEnds, w.allEnds} {
		if timer != nil {
			timer.Stop()
		}
	}
	w.cancel(nil)
}

// A server is a URL, and the last time that nothing answered there.
type server struct {
	url *url.URL

	mu       sync.Mutex
	failure  error
	failedAt time.Time
}

func (s *server) noteFailure(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failure = err
	s.failedAt = time.Now()
}

func (s *server) recentFailure() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.failedAt) > serverRest {
		return nil
	}
	return s.failure
}
