package release

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
)

func pages(t *testing.T) []string {
	return append(must(filepath.Glob(filepath.Join(testenv.Root(t), "docs", "*.md"))), filepath.Join(testenv.Root(t), "README.md"))
}

// folderWithRecording returns a new folder with the perf.data that the manual speaks of.
func folderWithRecording(t *testing.T) string {
	dir := t.TempDir()
	recording := must(os.ReadFile(testenv.Own(t, "7.3-callchain.data")))
	must(0, os.WriteFile(filepath.Join(dir, "perf.data"), recording, 0o600))
	return dir
}

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")
	consoleStep  = regexp.MustCompile(`(?m)^\$ (.*\n(?:> .*\n)*)((?:[^$\n].*\n|\n)*)`)
)

// Each command must succeed and, where the manual shows its output, print that.
func TestTheManualsCommandsWork(t *testing.T) {
	if os.PathSeparator != '/' {
		t.Skip("the commands are for a Unix shell")
	}
	bin := filepath.Dir(perfdumpPath(t))
	for _, page := range pages(t) {
		for _, block := range consoleBlock.FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
			t.Run(filepath.Base(page), func(t *testing.T) {
				dir := folderWithRecording(t)
				path := bin + ":" + os.Getenv("PATH")
				if strings.Contains(block[1], "$ duckdb") {
					testenv.Tool(t, "duckdb")
				}
				if strings.Contains(block[1], "$ gcc ") {
					testenv.Tool(t, "gcc")
				}
				env := append(os.Environ(), "DEBUGINFOD_URLS=")
				if strings.Contains(block[1], "$ perf ") {
					env = append(env, "HOME="+dir) // perf record fills ~/.debug
					path = filepath.Dir(testenv.Perf(t, "6.1").Path) + ":" + path
				}
				must(0, os.Symlink(filepath.Join(testenv.Root(t), "testdata"), filepath.Join(dir, "testdata")))
				for _, step := range consoleStep.FindAllStringSubmatch(block[1], -1) {
					cmd := exec.CommandContext(t.Context(), "sh", "-c", strings.ReplaceAll(step[1], "\n> ", "\n"))
					cmd.Dir, cmd.Env = dir, append(env, "PATH="+path)
					if got := testenv.Output(t, cmd); step[2] != "" && got != step[2] {
						t.Errorf("%sprints\n%s", step[1], got)
					}
				}
			})
		}
	}
}

var (
	markdownLink    = regexp.MustCompile(`\]\(([^)]+)\)`)
	markdownHeading = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInAnchor     = regexp.MustCompile(`[^\w -]`)
)

// anchors returns the names under which a link can reach the headings of a page.
func anchors(page string) []string {
	var names []string
	for _, heading := range markdownHeading.FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
		name := notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), "")
		names = append(names, strings.ReplaceAll(name, " ", "-"))
	}
	return names
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	for _, page := range pages(t) {
		for _, link := range markdownLink.FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
			if strings.HasPrefix(link[1], "https://") {
				continue
			}
			file, anchor, hasAnchor := strings.Cut(link[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}

			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if hasAnchor && !slices.Contains(anchors(target), anchor) {
				t.Errorf("%s: %s is no heading", page, link[1])
			}
		}
	}
}

var goProgram = regexp.MustCompile("(?s)```go\n(package main\n.*?)```")

// Each program is compiled outside the checkout, so it cannot import an internal package.
func TestTheManualsProgramsWork(t *testing.T) {
	count := 0
	for _, page := range pages(t) {
		for _, block := range goProgram.FindAllSubmatch(must(os.ReadFile(page)), -1) {
			count++
			t.Run(filepath.Base(page), func(t *testing.T) {
				dir := folderWithRecording(t)
				source := filepath.Join(dir, "main.go")
				program := filepath.Join(dir, "program.exe")
				must(0, os.WriteFile(source, block[1], 0o600))

				build := exec.CommandContext(t.Context(), "go", "build", "-o", program, source)
				build.Dir = testenv.Root(t)
				testenv.Output(t, build)

				run := exec.CommandContext(t.Context(), program)
				run.Dir = dir
				if testenv.Output(t, run) == "" {
					t.Error("the program prints nothing")
				}
			})
		}
	}
	if count == 0 {
		t.Error("the manual has no program")
	}
}

func TestAnInstallFromGitWorksOutsideTheCheckout(t *testing.T) {
	git, clone, bin := testenv.Tool(t, "git"), t.TempDir(), t.TempDir()
	testenv.Output(t, exec.Command(git, "clone", "-q", "file://"+testenv.Root(t), clone))
	install := exec.Command("go", "install", "./cmd/perfdump")
	install.Dir, install.Env = clone, append(os.Environ(), "GOBIN="+bin, "CGO_ENABLED=0")
	testenv.Output(t, install)
	must(0, os.RemoveAll(clone))

	installed := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), filepath.Join(bin, "perfdump"), args...)
		cmd.Dir = bin
		return testenv.Output(t, cmd)
	}

	original := testenv.Own(t, "7.3-zstd.data")
	installed("copy", original, "-o", "copy.data")
	if !bytes.Equal(must(os.ReadFile(original)), must(os.ReadFile(filepath.Join(bin, "copy.data")))) {
		t.Error("the copy differs")
	}
	if out := installed("export", "copy.data", "--format", "flamegraph", "-o", "-"); !strings.Contains(out, "<canvas") {
		t.Errorf("no flame graph: %.200s", out)
	}
}
