package branch_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
)

var update = flag.Bool("update", false, "write the binary, the recording and the tools' outputs in testdata anew")

// tool runs a program in dir. With a perf, that is all that its PATH has.
func tool(t *testing.T, dir, perf, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, name), args...)
	cmd.Dir = dir
	if perf != "" {
		cmd.Env = []string{"PATH=" + filepath.Dir(perf), "HOME=" + dir, "TMPDIR=" + dir, "DEBUGINFOD_URLS="}
	}
	return testenv.Output(t, cmd)
}

// buildAndRecord returns a folder with app, libeach.so and perf.data.
func buildAndRecord(t *testing.T, linker, layout string) string {
	dir := t.TempDir()
	for _, source := range []string{"app.c", "lib.c"} {
		check(t, os.WriteFile(filepath.Join(dir, source), read(t, filepath.Join("testdata", source)), 0o600))
	}

	// Blocks stay in their order, so that calls return to where jumps lead. create_gcov reads no DWARF 5.
	// With lazy binding, the branches in the loader would depend on the linker.
	gcc := func(args string) {
		common := "-Os -fno-reorder-blocks -fcf-protection=none -gdwarf-4 -Wl,--build-id=sha1,-z,now -fuse-ld=" + linker
		tool(t, dir, "", "gcc", append(strings.Fields(common+" "+args), "-fdebug-prefix-map="+dir+"=.")...)
	}
	gcc("-shared -fPIC lib.c -o libeach.so")
	gcc("-f" + layout + " -" + layout + " app.c -o app -L. -leach -Wl,-rpath,$ORIGIN")

	record(t, filepath.Join(dir, "app"))
	return dir
}

// A consumer makes the profiles of one binary with the compilers' own tools.
type consumer struct{ dir, binary string }

// output runs a tool that writes the file "out", and returns that.
func (c consumer) output(t *testing.T, perf, name, args string) string {
	t.Helper()
	out := filepath.Join(c.dir, "out")
	check(t, os.RemoveAll(out))
	tool(t, c.dir, perf, name, strings.Fields(args)...)
	return string(read(t, out))
}

func (c consumer) bolt(t *testing.T, perf, input string) []string {
	t.Helper()
	return sortedLines(c.output(t, perf, "perf2bolt-22", c.binary+" -o out "+input))
}

func (c consumer) llvm(t *testing.T, perf, input string) string {
	t.Helper()
	return c.output(t, perf, "llvm-profgen-22", "--binary "+c.binary+" --format=text -o out "+input)
}

func (c consumer) gcov(t *testing.T, input string) string {
	t.Helper()
	c.output(t, "", "create_gcov", "--binary="+c.binary+" --gcov=out --gcov_version=1 "+input)
	return tool(t, c.dir, "", "dump_gcov", "--gcov_version=1", "out")
}

func TestTheCompilersToolsGiveTheSameProfileThreeWays(t *testing.T) {
	perf := testenv.Perf(t, "7.3").Path
	testenv.Tool(t, "perf2bolt-22")
	perfdump := testenv.Build(t, "./cmd/perfdump")
	link := filepath.Join(t.TempDir(), "perf")
	check(t, os.Symlink(perfdump, link))

	hotFunctions := map[string]string{"app": "descend", "libeach.so": "each"}
	for _, layout := range []string{"pie", "no-pie"} {
		// From a recording of lld's output create_gcov makes an empty profile. The code is the same as bfd's.
		wantGcov := map[string]string{}
		for _, linker := range []string{"bfd", "lld"} {
			dir := buildAndRecord(t, linker, layout)
			for binary, hot := range hotFunctions {
				t.Run(layout+"/"+linker+"/"+binary, func(t *testing.T) {
					c := consumer{dir: dir, binary: binary}
					for _, format := range []string{"bolt", "llvm", "autofdo"} {
						cmd := exec.Command(perfdump, "export", "perf.data", "--format", format, "--binary", binary, "-o", format)
						cmd.Dir = dir
						testenv.Output(t, cmd)
					}

					wantBOLT := c.bolt(t, perf, "-p perf.data")
					contains(t, strings.Join(wantBOLT, "\n"), hot)
					equal(t, "BOLT from the export", c.bolt(t, "", "--pa -p bolt"), wantBOLT)
					equal(t, "BOLT through the link", c.bolt(t, link, "-p perf.data"), wantBOLT)

					wantLLVM := c.llvm(t, perf, "--perfdata perf.data")
					contains(t, wantLLVM, hot)
					equal(t, "LLVM from the export", c.llvm(t, "", "--unsymbolized-profile llvm"), wantLLVM)
					equal(t, "LLVM through the link", c.llvm(t, link, "--perfdata perf.data"), wantLLVM)

					if linker == "bfd" {
						wantGcov[binary] = c.gcov(t, "--profile=perf.data")
					}
					gotGcov := c.gcov(t, "--profiler=text --profile=autofdo")
					contains(t, gotGcov, hot)
					equal(t, "GCC from the export", gotGcov, wantGcov[binary])
				})
			}
		}
	}
}

func TestTheCommittedOutputsAreThoseOfTheTools(t *testing.T) {
	perf := testenv.Perf(t, "7.3").Path
	source := "testdata"
	if *update {
		source = buildAndRecord(t, "lld", "pie")
	}

	c := consumer{dir: t.TempDir(), binary: "app"}
	files := map[string]string{}
	for _, name := range []string{"app", "perf.data"} {
		files[name] = string(read(t, filepath.Join(source, name)))
		check(t, os.WriteFile(filepath.Join(c.dir, name), []byte(files[name]), 0o700))
	}
	files["perf2bolt.fdata"] = strings.Join(c.bolt(t, perf, "-p perf.data"), "\n") + "\n"
	files["llvm-profgen.txt"] = c.llvm(t, perf, "--perfdata perf.data --skip-symbolization")

	for name, content := range files {
		path := filepath.Join("testdata", name)
		if *update {
			check(t, os.WriteFile(path, []byte(content), 0o600))
		}
		equal(t, name, string(read(t, path)), content)
	}
}
