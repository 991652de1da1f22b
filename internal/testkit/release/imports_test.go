package release

import (
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
)

const module = "github.com/goperfdata/go-perfdata"

func goList(t *testing.T, args ...string) []string {
	cmd := exec.Command("go", append([]string{"list"}, args...)...)
	cmd.Dir = testenv.Root(t)
	return strings.Split(strings.TrimSpace(testenv.Output(t, cmd)), "\n")
}

func TestImportsRunOneWay(t *testing.T) {
	// Each package may import only those before it.
	order := []string{
		"internal/private", "internal/text", "internal/wire", "internal/fault", "internal/cancel", "internal/prefetch", "internal/atomicfile",
		"internal/fibhash", "internal/ordered",
		"perfdata/objfile", "perfdata/unwind/internal/cfi", "perfdata/internal/placecache",
		"perfdata/internal/demangle", "perfdata/internal/symtab", "perfdata/internal/pclntab", "perfdata/internal/debuginfo",
		"header", "records", "records/arch", "records/spe", "records/jitdump", "records/ibs", "records/pt",
		"features", "features/tracefmt",
		"internal/selection", "internal/spesource", "internal/counters", "internal/deferred", "internal/replay",
		"perfdata/internal/input", "perfdata/internal/frame", "perfdata/internal/order", "perfdata",
		"perfdata/session", "perfdata/internal/locate", "perfdata/unwind", "perfdata/symbolize",
		"perfdata/internal/pipeline", "perfdata/internal/timeline",
		"perfdata/internal/parquetfile",
		"perfdata/internal/scriptline", "perfdata/export/perfscript",
		"perfdata/counts",
		"perfdata/export",
		"perfdata/export/branch",
		"perfdata/export/perfetto",
		"perfdata/export/firefox",
		"internal/compat", "internal/listing", "internal/bounds",
		"writer", "writer/edit", "writer/textform", "writer/vary",
		"writer/shrink",
		"cmd/perfdump/internal/packets", "cmd/perfdump/internal/inspect", "cmd/perfdump",
	}
	for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...") {
		names := strings.Fields(strings.ReplaceAll(line, module+"/", "./"))
		pkg := path.Clean(names[0])
		if strings.HasPrefix(pkg, "internal/testkit/") {
			continue
		}
		rank := slices.Index(order, pkg)
		for _, name := range names[1:] {
			own, ok := strings.CutPrefix(name, "./")
			if rank < 0 || ok && !slices.Contains(order[:rank], own) || name == "unsafe" && pkg != "internal/wire" && pkg != "perfdata/session" {
				t.Errorf("%s must not import %s", pkg, name)
			}
		}
	}
}

func TestAProgramThatOnlyReadsOrWritesLinksLittle(t *testing.T) {
	packages := []string{
		"./header", "./records/...", "./features/...", "./writer",
		"./perfdata", "./perfdata/session", "./perfdata/counts",
	}
	allowed := []string{module, "github.com/klauspost/compress", "golang.org/x/exp", "golang.org/x/sys"}
	heavy := []string{"net", "net/http", "os/exec", "debug/dwarf"}

	args := append([]string{"-deps", "-f", "{{.ImportPath}} {{with .Module}}{{.Path}}{{end}}"}, packages...)
	for _, line := range goList(t, args...) {
		pkg, owner, _ := strings.Cut(line, " ")
		isForeign := owner != "" && !slices.Contains(allowed, owner)
		if isForeign || slices.Contains(heavy, pkg) {
			t.Errorf("it links %s", pkg)
		}
	}
}
