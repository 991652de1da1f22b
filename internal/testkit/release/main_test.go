package release

import (
	"log"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
)

// binDir outlives each test, so that perfdump is linked once.
var (
	binDir    string
	buildOnce sync.Once
)

func TestMain(m *testing.M) {
	var err error
	binDir, err = os.MkdirTemp("", "release-test")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(binDir)

	m.Run()
}

func perfdumpPath(t *testing.T) string {
	path := filepath.Join(binDir, "perfdump")
	buildOnce.Do(func() {
		must(0, os.Rename(testenv.Build(t, "./cmd/perfdump"), path))
	})
	return path
}
