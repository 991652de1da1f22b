package release

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
)

// Checking the source takes a tenth of the time of compiling it and all its dependencies, which .ci/before-release does.
func TestEveryPlatformHasSoundTypes(t *testing.T) {
	testenv.Tool(t, "go") // other systems need modules that a plain build does not download

	for _, platform := range strings.Fields(string(must(os.ReadFile("testdata/platforms.txt")))) {
		t.Run(platform, func(t *testing.T) {
			system, architecture, _ := strings.Cut(platform, "/")
			config := &packages.Config{
				Mode: packages.LoadAllSyntax,
				Dir:  testenv.Root(t),
				Env:  append(os.Environ(), "GOOS="+system, "GOARCH="+architecture, "CGO_ENABLED=0"),
			}

			loaded := must(packages.Load(config, "./cmd/perfdump"))
			if count := packages.PrintErrors(loaded); count > 0 {
				t.Errorf("%d errors", count)
			}
		})
	}
}
