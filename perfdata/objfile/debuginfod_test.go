package objfile_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/goperfdata/go-perfdata/perfdata/objfile"
)

// A mockServer is a debuginfod on loopback that notes what it is asked for.
type mockServer struct {
	*httptest.Server
	mu    sync.Mutex
	paths []string
}

func newMockServer(t *testing.T, handler http.HandlerFunc) *mockServer {
	s := new(mockServer)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.paths = append(s.paths, r.URL.Path)
		s.mu.Unlock()
		handler(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *mockServer) wasAsked(t *testing.T, want ...string) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Equal(s.paths, want) {
		t.Errorf("the server was asked for %q, want %q", s.paths, want)
	}
}

func answerWith(content string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, content) }
}

// answerAndStall sends the start of a file, and then nothing.
func answerAndStall(w http.ResponseWriter, r *http.Request) {
	_, _ = io.WriteString(w, noteOnlyELF(remoteID))
	_ = http.NewResponseController(w).Flush()
	<-r.Context().Done()
}

func clientOf(t *testing.T, opts objfile.DebuginfodOptions, servers ...*mockServer) objfile.Source {
	t.Helper()
	var urls []string
	for _, s := range servers {
		urls = append(urls, s.URL+"/")
	}
	source, err := objfile.Debuginfod(urls, &opts)
	noRemoteError(t, err)
	return source
}

const executablePath = "/buildid/" + remoteID + "/executable"

func TestDebuginfodDownloadsOnceIntoTheSharedCache(t *testing.T) {
	content := noteOnlyELF(remoteID) + strings.Repeat("x", 250<<10)
	lacking := newMockServer(t, http.NotFound)
	having := newMockServer(t, answerWith(content))
	cache := t.TempDir()
	t.Setenv("DEBUGINFOD_CACHE_PATH", cache)

	var progress []objfile.Download
	opts := objfile.DebuginfodOptions{Progress: func(d objfile.Download) { progress = append(progress, d) }}
	sourceGives(t, clientOf(t, opts, lacking, having), objfile.Ref{BuildID: strings.ToUpper(remoteID)}, content)
	sourceGives(t, clientOf(t, opts, lacking, having), remoteBinary, content)
	lacking.wasAsked(t, executablePath)
	having.wasAsked(t, executablePath)

	if stored, err := os.ReadFile(filepath.Join(cache, remoteID, "executable")); string(stored) != content {
		t.Errorf("the cache has %d bytes: %v", len(stored), err)
	}
	last := progress[len(progress)-1]
	if len(progress) < 3 || !last.Done || last.Err != nil || last.Received != int64(len(content)) {
		t.Errorf("the progress was %+v", progress)
	}
}

func TestDebuginfodAsksOnlyForWhatAServerCanHave(t *testing.T) {
	const short = "0123456789abcdef0123456789abcdef"
	s := newMockServer(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/buildid/"+short+"/debuginfo" || r.Header.Get("X-Team") != "storage" {
			http.NotFound(w, r)
			return
		}
		_, _ = io.WriteString(w, noteOnlyELF(short))
	})
	source := clientOf(t, objfile.DebuginfodOptions{CacheDir: t.TempDir(), Header: http.Header{"X-Team": {"storage"}}}, s)

	sourceRefuses(t, source, objfile.Ref{Path: "/opt/app"}, objfile.ErrNotFound)
	sourceRefuses(t, source, objfile.Ref{BuildID: "../../elsewhere"}, objfile.ErrNotFound)
	sourceRefuses(t, source, objfile.Ref{Kind: objfile.Kallsyms, BuildID: remoteID}, objfile.ErrNotFound)
	s.wasAsked(t)

	// An old recording pads an id with zeros, which a server does not know.
	sourceGives(t, source, objfile.Ref{Kind: objfile.Debug, BuildID: short + "00000000"}, noteOnlyELF(short))
}

func TestDebuginfodRemembersAMissForAWhile(t *testing.T) {
	s := newMockServer(t, http.NotFound)
	cache := t.TempDir()
	source := clientOf(t, objfile.DebuginfodOptions{CacheDir: cache}, s)

	sourceRefuses(t, source, remoteBinary, objfile.ErrNotFound)
	sourceRefuses(t, source, remoteBinary, objfile.ErrNotFound)
	s.wasAsked(t, executablePath)

	past := time.Now().Add(-11 * time.Minute)
	noRemoteError(t, os.Chtimes(filepath.Join(cache, remoteID, "executable"), past, past))
	sourceRefuses(t, source, remoteBinary, objfile.ErrNotFound)
	s.wasAsked(t, executablePath, executablePath)

	noRemoteError(t, os.WriteFile(filepath.Join(cache, "cache_miss_s"), []byte("0\n"), 0o600))
	sourceRefuses(t, source, remoteBinary, objfile.ErrNotFound)
	s.wasAsked(t, executablePath, executablePath, executablePath)
}

func TestDebuginfodCachesNothingOfAFailure(t *testing.T) {
	large := noteOnlyELF(remoteID) + strings.Repeat("x", 1<<20)
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		opts    objfile.DebuginfodOptions
		want    string
	}{
		"another build": {handler: answerWith(noteOnlyELF(otherRemoteID)), want: "build id mismatch"},
		"a login page":  {handler: answerWith("<html>"), want: "ELF"},
		"no content":    {handler: answerWith(""), want: "ELF"},
		"overload": {
			handler: func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
			want:    "503",
		},
		"a cut body": {
			handler: func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Length", "5000")
				_, _ = io.WriteString(w, noteOnlyELF(remoteID))
			},
			want: "unexpected EOF",
		},
		"a large stated size": {
			handler: func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "99999999999") },
			want:    "too large",
		},
		"a long stream": {handler: answerWith(large), opts: objfile.DebuginfodOptions{MaxBytes: 1000}, want: "too large"},
		"a stall":       {handler: answerAndStall, opts: objfile.DebuginfodOptions{Timeout: 50 * time.Millisecond}, want: "timed out"},
		"too long":      {handler: answerAndStall, opts: objfile.DebuginfodOptions{MaxTime: 50 * time.Millisecond}, want: "timed out"},
	} {
		c.opts.CacheDir = t.TempDir()
		source := clientOf(t, c.opts, newMockServer(t, c.handler), newMockServer(t, http.NotFound))

		if _, err := source.Open(t.Context(), remoteBinary); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", name, err, c.want)
		}
		if left, _ := os.ReadDir(c.opts.CacheDir); len(left) > 0 {
			t.Errorf("%s: the cache has %v", name, left)
		}
	}
}

func TestDebuginfodReplacesAWrongFileInTheCache(t *testing.T) {
	cache := t.TempDir()
	noRemoteError(t, os.Mkdir(filepath.Join(cache, remoteID), 0o700))
	noRemoteError(t, os.WriteFile(filepath.Join(cache, remoteID, "executable"), []byte("<html>"), 0o600))

	s := newMockServer(t, answerWith(noteOnlyELF(remoteID)))
	sourceGives(t, clientOf(t, objfile.DebuginfodOptions{CacheDir: cache}, s), remoteBinary, noteOnlyELF(remoteID))
}

func TestDebuginfodLeavesAFailingServerAlone(t *testing.T) {
	s := newMockServer(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	source := clientOf(t, objfile.DebuginfodOptions{CacheDir: t.TempDir()}, s)

	sourceRefuses(t, source, remoteBinary, io.EOF)
	sourceRefuses(t, source, objfile.Ref{BuildID: otherRemoteID}, io.EOF)
	s.wasAsked(t, executablePath)
}

func TestDebuginfodStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	opts := objfile.DebuginfodOptions{CacheDir: t.TempDir(), Progress: func(objfile.Download) { cancel() }}
	source := clientOf(t, opts, newMockServer(t, answerAndStall))

	if _, err := source.Open(ctx, remoteBinary); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if left, _ := os.ReadDir(opts.CacheDir); len(left) > 0 {
		t.Errorf("the cache has %v", left)
	}
}

func TestDebuginfodHasNoServerButThoseGiven(t *testing.T) {
	t.Setenv("DEBUGINFOD_URLS", newMockServer(t, http.NotFound).URL)
	for _, urls := range [][]string{nil, {""}, {"localhost:8002"}, {"file:///tmp"}, {"http://user:secret@localhost:port"}} {
		if _, err := objfile.Debuginfod(urls, nil); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v", urls, err)
		}
	}
}
