package debuginfo

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
)

var (
	update = flag.Bool("update", false, "rebuild the binaries in testdata, and ask llvm-symbolizer for their answers")
	wide   = flag.Bool("wide", false, "compare every mix of compiler, linker, version and optimization")
	given  = flag.String("binary", "", "a binary to compare, and to run the benchmark on")
)

// A build is a shell script that makes "app" from testdata/src. If it also
// leaves "plain", the tools are asked about that: LLVM cannot follow dwz.
type build struct {
	name, script string
	committed    bool
	addr2line    bool // it is asked too
}

// tiny links a.c and b.c without libraries.
const tiny = " -g -fdebug-prefix-map=$PWD=/src -nostdlib -static -Wl,-N,--build-id a.c b.c -o app "

const (
	clang = "clang -fuse-ld=lld -O2"
	dwz   = "&& cp app plain && cp app twin && dwz -m shared app twin "
	drop  = " -DDROPPED -ffunction-sections -Wl,--gc-sections,-Ttext=0x400"
	pack  = "&& llvm-dwp-22 *.dwo -o app.dwp && rm *.dwo"
)

var builds = []build{
	{name: "gcc5", script: "gcc -O2" + tiny, committed: true},
	{name: "gcc2", script: "gcc -O2 -gdwarf-2" + tiny, committed: true},
	{name: "gcc4-O1", script: "gcc -O1 -gdwarf-4" + tiny, committed: true, addr2line: true},
	{name: "dwarf64", script: "gcc -O2 -gdwarf64" + tiny},
	{name: "lto", script: "gcc -O2 -flto" + tiny, committed: true},
	{name: "zlib", script: "gcc -Os -gz" + tiny},
	{name: "clang5", script: clang + " -ffunction-sections" + tiny, committed: true},
	{name: "mips", script: clang + " --target=mips-linux-gnu -fno-pic -mno-abicalls -gdwarf-4" + tiny, committed: true},
	{name: "ppc64", script: clang + " --target=powerpc64-linux-gnu -mabi=elfv2 -gdwarf64" + tiny},
	{name: "mixed", script: "clang -O2 -g -c b.c && gcc -O2 -g -nostdlib -static a.c b.o -o app"},
	{name: "dwz", script: "gcc -O2" + tiny + dwz, committed: true},
	{name: "sup", script: "gcc -O2" + tiny + dwz + "--dwarf-5", committed: true},
	{name: "dwo4", script: "gcc -O2 -gdwarf-4 -gsplit-dwarf" + tiny + "&& gcc -O2 -gdwarf-4" + tiny + "-o plain", committed: true},
	{name: "dwo5", script: "gcc -O2 -gsplit-dwarf" + tiny + "&& gcc -O2" + tiny + "-o plain", committed: true},
	{name: "dwo-types", script: "gcc -O2 -gsplit-dwarf -fdebug-types-section" + tiny + "&& gcc -O2" + tiny + "-o plain"},
	{name: "dwp4", script: clang + " -gdwarf-4 -gsplit-dwarf" + tiny + pack, committed: true},
	{name: "dwp5", script: clang + " -gsplit-dwarf" + tiny + pack, committed: true},
	{name: "module", script: "gcc -O2 -r -g -fdebug-prefix-map=$PWD=/src -nostdlib a.c b.c -o app", committed: true},
	{name: "g++", script: "g++ -O2 -g c.cc -o app"},
	{name: "g++-dwz", script: "g++ -O1 -g -gdwarf-4 c.cc -o app " + dwz},
	{name: "clang++", script: "clang++ -O2 -g -fuse-ld=lld c.cc -o app"},
	{name: "rustc", script: "rustc -O -g d.rs -o app"},
	{name: "go", script: "go build -o app e.go"},
}

func wideBuilds() []build {
	var all []build
	for _, compiler := range []string{"g++", "clang++"} {
		for _, version := range []string{"4", "5"} {
			for i, level := range []string{"0", "1", "2", "3", "s"} {
				flags := fmt.Sprintf("%s -O%s -gdwarf-%s -g", compiler, level, version)
				linker := []string{"bfd", "lld"}[i%2]
				all = append(all, build{name: flags + " " + linker, script: flags + " -fuse-ld=" + linker + " c.cc -o app"})
			}
			flags := fmt.Sprintf("%s -O2 -gdwarf-%s -g c.cc", compiler, version)
			all = append(all, build{name: flags + " split", script: flags + " -o plain && " + flags + " -gsplit-dwarf -o app"})
		}
	}
	return all
}

func (b build) run(t *testing.T) (dir string) {
	dir = t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/src")); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(testenv.Tool(t, "sh"), "-c", b.script)
	cmd.Dir = dir
	testenv.Output(t, cmd)
	return dir
}

func ask(t *testing.T, addresses []uint64, tool string, args ...string) string {
	var input strings.Builder
	for _, addr := range addresses {
		fmt.Fprintf(&input, "%#x\n", addr)
	}
	cmd := exec.Command(testenv.Tool(t, tool), args...)
	cmd.Dir = filepath.Dir(args[len(args)-1])
	cmd.Stdin = strings.NewReader(input.String())
	return testenv.Output(t, cmd)
}

// askLLVMFor returns frames whose Name is in a style: short or linkage.
func askLLVMFor(t *testing.T, binary, style string, addresses []uint64) [][]Frame {
	output := ask(t, addresses, "llvm-symbolizer-22", "--output-style=JSON", "--no-demangle", "--functions="+style, "--obj", binary)

	var answers [][]Frame
	for line := range strings.Lines(output) {
		var answer struct {
			Symbol []struct {
				FunctionName, FileName                 string
				Line, Column, Discriminator, StartLine int
			}
		}
		if err := json.Unmarshal([]byte(line), &answer); err != nil {
			t.Fatal(err)
		}

		var frames []Frame
		for _, s := range answer.Symbol {
			frames = append(frames, Frame{
				Name: s.FunctionName, StartLine: s.StartLine,
				File: s.FileName, Line: s.Line, Column: s.Column, Discriminator: s.Discriminator,
			})
		}
		answers = append(answers, frames)
	}
	if len(answers) != len(addresses) {
		t.Fatalf("%d answers for %d addresses", len(answers), len(addresses))
	}
	return answers
}

func askLLVM(t *testing.T, binary string, addresses []uint64) [][]Frame {
	answers := askLLVMFor(t, binary, "short", addresses)
	for i, frames := range askLLVMFor(t, binary, "linkage", addresses) {
		for depth, frame := range frames {
			answers[i][depth].Linkage = frame.Name
		}
	}
	return answers
}

func compare(t *testing.T, addresses []uint64, got, want [][]Frame) {
	const maxShown = 3

	wrong, inlined := 0, 0
	for i, addr := range addresses {
		if len(want[i]) > 1 {
			inlined++
		}
		if spell(got[i]) == spell(want[i]) {
			continue
		}
		wrong++
		if wrong <= maxShown {
			t.Errorf("%#x:\n got %s\nwant %s", addr, spell(got[i]), spell(want[i]))
		}
	}

	t.Logf("%d addresses, %d in inlined calls, %d differ", len(addresses), inlined, wrong)
	if listing(addresses, want) == "" {
		t.Error("the tool knows no address")
	}
}

// compareWithAddr2line checks the names and the lines of inlined calls, and of the calls' functions.
func compareWithAddr2line(t *testing.T, binary string, addresses []uint64, got [][]Frame) {
	output := ask(t, addresses, "addr2line", "-afi", "-e", binary)
	for i, answer := range strings.Split("\n"+output, "\n0x")[1:] {
		lines := strings.Split(strings.TrimSpace(answer), "\n")[1:]
		if len(lines) == 2 && len(got[i]) <= 1 {
			continue
		}

		var want, have []string
		for pair := range slices.Chunk(lines, 2) {
			place, _, _ := strings.Cut(pair[1], " (discriminator")
			want = append(want, pair[0], filepath.Base(place))
		}
		for _, f := range got[i] {
			have = append(have, f.Linkage, fmt.Sprintf("%s:%d", filepath.Base(f.File), f.Line))
		}
		if !slices.Equal(have, want) {
			t.Fatalf("%#x: got %v, addr2line has %v", addresses[i], have, want)
		}
	}
}

func TestAnswersEqualTheTools(t *testing.T) {
	all := builds
	if *wide {
		all = wideBuilds()
	}

	for _, b := range all {
		t.Run(b.name, func(t *testing.T) {
			t.Parallel()
			dir := b.run(t)
			app := filepath.Join(dir, "app")
			reference := filepath.Join(dir, "plain")
			if _, err := os.Stat(reference); err != nil {
				reference = app
			}

			f := openObject(t, app)
			addresses := textAddresses(f.ELF(), 5000)
			want := askLLVM(t, reference, addresses)
			got := lookupAll(t, openData(t, f, dir), addresses)
			compare(t, addresses, got, want)
			if b.addr2line {
				compareWithAddr2line(t, app, addresses, got)
			}
			if *update && b.committed {
				commit(t, dir, b.name, listing(addresses, want))
			}
		})
	}
}

// commit copies a build to testdata, with its answers.
func commit(t *testing.T, dir, name, answers string) {
	files := map[string][]byte{"answers.txt": []byte(answers)}
	for _, pattern := range []string{"app", "shared", "*.dw[op]"} {
		matches, _ := filepath.Glob(filepath.Join(dir, pattern))
		for _, match := range matches {
			files[filepath.Base(match)] = readAll(t, match)
		}
	}

	target := filepath.Join("testdata", name)
	if err := os.MkdirAll(target, 0o777); err != nil {
		t.Fatal(err)
	}
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(target, name), data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

// The tools let a dropped function claim addresses, so the reference is the program without it.
func TestDroppedFunctionClaimsNoAddress(t *testing.T) {
	for _, compiler := range []string{"gcc -O2 -gdwarf-4", "gcc -O2", clang + " -gdwarf-4", clang} {
		t.Run(compiler, func(t *testing.T) {
			command := compiler + drop + tiny
			dir := build{script: command + "&& " + command + "-UDROPPED -o plain"}.run(t)
			f := openObject(t, filepath.Join(dir, "app"))
			addresses := textAddresses(f.ELF(), 5000)
			want := askLLVM(t, filepath.Join(dir, "plain"), addresses)
			compare(t, addresses, lookupAll(t, openData(t, f, dir), addresses), want)
		})
	}
}

func TestGivenBinaryEqualsLLVM(t *testing.T) {
	if *given == "" {
		t.Skip("needs -binary")
	}
	f := openObject(t, *given)
	addresses := textAddresses(f.ELF(), 20000)
	got := lookupAll(t, openData(t, f, filepath.Dir(*given)), addresses)
	compare(t, addresses, got, askLLVM(t, *given, addresses))
}

// BenchmarkLookup opens the file and looks up addresses all over its code.
func BenchmarkLookup(b *testing.B) {
	name := *given
	if name == "" {
		name = "testdata/gcc5/app"
	}
	f := openObject(b, name)

	for _, count := range []uint64{20, 20000} {
		addresses := textAddresses(f.ELF(), count)
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				d, err := Open(f, nil)
				if err != nil {
					b.Fatal(err)
				}
				lookupAll(b, d, addresses)
			}
		})
	}
}

// Each section of a module counts from 0. The reference is the module linked in the loader's order.
func TestModuleSectionsFollowEachOther(t *testing.T) {
	for _, version := range []string{"4", "5"} {
		dir := build{script: "gcc -O2 -gdwarf-" + version + " -ffunction-sections -c a.c b.c && " +
			"objcopy --rename-section .text._start=.init.text a.o && ld -r a.o b.o -o app && " +
			"echo 'SECTIONS { .text 0x1000 : { *(.text.*) } .init 0x9000 : { *(.init.text) } }' >layout && " +
			"ld -T layout app -o plain"}.run(t)

		plain := filepath.Join(dir, "plain")
		addresses := textAddresses(openObject(t, plain).ELF(), 5000)
		var offsets []uint64
		for _, addr := range addresses {
			offsets = append(offsets, addr-addresses[0])
		}

		d := openData(t, openObject(t, filepath.Join(dir, "app")), dir)
		compare(t, addresses, lookupAll(t, d, offsets), askLLVM(t, plain, addresses))
	}
}
