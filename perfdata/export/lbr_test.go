package export_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
)

// lbrRecording assembles testdata/lbr.jsonl: a sample in user space, one without calls, and one in the kernel.
func lbrRecording(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "lbr.data")
	perfdump(t, 0, "asm", filepath.Join("testdata", "lbr.jsonl"), "-o", path)
	return path
}

// lbrSymfs has a perf map in which middle starts with its call, right after leaf.
func lbrSymfs(t *testing.T) string {
	t.Helper()
	root := t.TempDir()
	check(t, os.Mkdir(filepath.Join(root, "tmp"), 0o700))
	const symbols = "1000 10 leaf\n1010 10 middle\n1020 10 main\n"
	check(t, os.WriteFile(filepath.Join(root, "tmp", "perf-7.map"), []byte(symbols), 0o600))
	return root
}

func TestLBRStacksKeepTheirNamesThroughEdits(t *testing.T) {
	path := lbrRecording(t)
	folded := func(path string) string {
		out, _ := perfdump(t, 0, "export", path, "--symfs", lbrSymfs(t), "--format", "folded", "-o", "-")
		return out
	}
	edited := func(args ...string) string {
		out := filepath.Join(t.TempDir(), "out.data")
		perfdump(t, 0, append(args, path, "-o", out)...)
		return out
	}

	contains(t, folded(path), ";main;middle;leaf 1\n")
	contains(t, folded(path), ";main;middle;leaf;[unknown] 4\n")
	contains(t, folded(edited("scrub")), ";main;middle;leaf 1\n")
	equal(t, "two frames", folded(edited("filter", "--max-stack", "2")),
		"app;leaf;[unknown] 4\napp;main 2\napp;middle;leaf 1\n")
}

func TestLBRStacksEqualPerfScript(t *testing.T) {
	path := lbrRecording(t)
	perf := testenv.Output(t, testenv.Perf(t, "7.3", "script", "-i", path, "-F", "ip"))
	want := strings.Fields(perf)

	// perf repeats the ip of a sample in the kernel where the thread's own address belongs.
	const kernelLeaf = 5
	equal(t, "perf's user leaf", want[kernelLeaf], "ffffffff81000010")
	want[kernelLeaf] = "1004"

	out, _ := perfdump(t, 0, "script", "--json", "--no-symbols", path)
	var got []string
	for _, frame := range strings.Split(out, `"address":"0x`)[1:] {
		address, _, _ := strings.Cut(frame, `"`)
		got = append(got, address)
	}
	equal(t, "addresses", strings.Join(got, " "), strings.Join(want, " "))
}
