package export_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata/export"
)

// flamePages returns the pages that testdata/flamegraph_checks.js opens, by their paths.
func flamePages(t *testing.T) map[string]string {
	cycles := []string{"cycles"}
	calls := fixture{events: []string{"cycles", "faults"}, samples: []sample{
		at(0, 10, "main"), at(0, 20, "main", "a", "leaf"), at(0, 30, "main", "b", "b", "leaf"),
		at(0, 15, "main", "b"), at(0, 25, "main", "k:sys_read"),
		at(1, 1, "main", "a"), at(1, 3, "main", "b"),
	}}
	longName := strings.Repeat("long/path", 60) + ".Write"
	names := fixture{events: cycles, samples: []sample{
		at(0, 900000, "main", longName), at(0, 99999, "main", "[unknown]"), at(0, 1, "main", "tiny"),
	}}

	large := fixture{events: []string{"wide", "deep"}}
	for i := range 20000 {
		stack := []string{fmt.Sprintf("a%02d", i/1000), fmt.Sprintf("b%02d", i/10%100), fmt.Sprint("c", i%10)}
		large.samples = append(large.samples, at(0, 1, stack...))
	}
	deep := at(1, 1)
	for i := range 1000 {
		deep.stack = append(deep.stack, fmt.Sprint("f", i))
	}
	large.samples = append(large.samples, deep)

	var differential, warned bytes.Buffer
	check(t, differentialGraph(t).WriteHTML(&differential))
	profile := collect(t, flameFixture.write(t), export.Options{})
	check(t, export.FlameGraph{Profile: profile, Warnings: []string{"", markup}}.WriteHTML(&warned))

	checks, err := os.ReadFile(filepath.Join("testdata", "flamegraph_checks.js"))
	check(t, err)
	return map[string]string{
		"/":             `<!DOCTYPE html><meta charset="utf-8"><body><script>` + string(checks) + "</script>",
		"/calls":        flamePage(t, calls),
		"/names":        flamePage(t, names),
		"/large":        flamePage(t, large),
		"/empty":        flamePage(t, fixture{events: cycles}),
		"/flat":         flamePage(t, fixture{events: cycles, samples: []sample{at(0, 1, "f")}}),
		"/warned":       warned.String(),
		"/differential": differential.String(),
	}
}

func chromiumArguments(_ *testing.T, profile string) []string {
	args := strings.Fields(`--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
		--disable-component-update --disable-sync --window-size=1300,900 --remote-debugging-port=0`)
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium does not start as root with it
	}
	return append(args, "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--user-data-dir="+profile)
}

func firefoxArguments(t *testing.T, profile string) []string {
	// Without names to look up, Firefox reaches none of its maker's services.
	const preferences = `user_pref("network.dns.disabled", true);
user_pref("network.trr.mode", 5);
user_pref("network.proxy.type", 0);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("app.normandy.enabled", false);
user_pref("dom.push.connection.enabled", false);
user_pref("browser.newtabpage.enabled", false);
user_pref("browser.startup.homepage_override.mstone", "ignore");
`
	check(t, os.WriteFile(filepath.Join(profile, "user.js"), []byte(preferences), 0o600))
	return []string{"--headless", "--no-remote", "--profile", profile}
}

func TestFlameGraphInBrowsers(t *testing.T) {
	t.Parallel()
	browsers := map[string]func(*testing.T, string) []string{"chromium": chromiumArguments, "firefox-esr": firefoxArguments}
	for name, arguments := range browsers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			program := testenv.Tool(t, name)
			pages := flamePages(t)

			reports := make(chan string, 1)
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodPost {
					report, _ := io.ReadAll(r.Body) // a part of it fails the test
					reports <- string(report)
					return
				}
				w.Header().Set("Content-Type", "text/html")
				_, _ = io.WriteString(w, pages[r.URL.Path])
			}))
			defer server.Close()

			profile := filepath.Join(binDir, name) // the browser's children may write to it after the test
			check(t, os.MkdirAll(profile, 0o700))
			browser := exec.CommandContext(t.Context(), program, append(arguments(t, profile), server.URL)...)
			browser.Env = append(os.Environ(), "HOME="+profile, "TMPDIR="+profile)
			check(t, browser.Start())
			defer func() {
				_ = browser.Process.Kill()
				_ = browser.Wait() // it reports the kill
			}()

			select {
			case report := <-reports:
				equal(t, "report", report, "all checks passed")
			case <-time.After(2 * time.Minute):
				t.Fatal("the browser did not report")
			}
		})
	}
}
