package export_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
)

func TestMessagesSayWhatSamplesLack(t *testing.T) {
	for name, want := range map[string][2]int{
		"6.12-dwarf": {1, 0}, "7.3-dwarf-max": {1, 0}, "6.12-lost": {0, 1}, "6.1-regs": {}, "6.1-callchain": {}, "7.3-defer": {},
	} {
		for _, command := range [][]string{{"top"}, {"script"}, {"export", "--format", "pprof", "-o", "-"}} {
			out, messages := perfdump(t, 0, append(command, "--no-symbols", testenv.Own(t, name+".data"))...)
			equal(t, name+": "+messages, [2]int{strings.Count(messages, "not unwound"), min(1, strings.Count(messages, "lost"))}, want)
			if out == "" || strings.Contains(messages, "\r") {
				t.Errorf("%s: %s has no output, or a progress bar without a terminal: %q", name, command[0], messages)
			}
		}
	}
}

func TestCommandsUnwindUnlessToldNotTo(t *testing.T) {
	// No file is at hand, so each stack ends at its first user frame.
	path := testenv.Own(t, "6.12-dwarf.data")
	for _, command := range [][]string{
		{"top"}, {"top", "--by", "library"}, {"script"}, {"export", "--format", "folded", "-o", "-"},
	} {
		_, messages := perfdump(t, 0, append(command, "--hermetic", path)...)
		equal(t, messages, [2]int{strings.Count(messages, "stacks are cut short"), strings.Count(messages, "not unwound")}, [2]int{1, 0})

		_, messages = perfdump(t, 0, append(command, "--hermetic", "--no-unwind", path)...)
		equal(t, messages, [2]int{strings.Count(messages, "stacks are cut short"), strings.Count(messages, "not unwound")}, [2]int{0, 1})
	}

	out, _ := perfdump(t, 0, "script", "--json", "--hermetic", path)
	contains(t, out, `"stack_cut":"no_file"`)
}

func TestDamagedInputGivesWholeOutput(t *testing.T) {
	data, err := os.ReadFile(fixture{events: []string{"cycles"}, samples: []sample{at(0, 1, "f"), at(0, 2, "f"), at(0, 4, "f"), at(0, 8, "f")}}.write(t))
	check(t, err)
	// The last sample loses its size. Its header is followed by the identifier, ip, task, time and period.
	last := strings.LastIndex(string(data), "\xeb\x03\x00\x00\x00\x00\x00\x00\x08") - 32
	data[last+6], data[last+7] = 0, 0
	dir := t.TempDir()
	path := filepath.Join(dir, "cut.data")
	check(t, os.WriteFile(path, data, 0o600))
	export := func(name string) []byte {
		_, messages := perfdump(t, 1, "export", path, "-o", filepath.Join(dir, name))
		contains(t, messages, "offset 0x")
		out, err := os.ReadFile(filepath.Join(dir, name))
		check(t, err)
		return out
	}
	want := total{3, 7}
	equal(t, "pprof", pprofTotals(t, export("x.pb.gz")), []total{want})
	equal(t, "folded", foldedSum(t, string(export("x.folded"))), want.Period)
	equal(t, "Parquet", parquetTotals(t, export("x.parquet"))["cycles"], want)
	page := string(export("x.html"))
	equal(t, "flame graph", flameTotals(t, page), []total{want})
	contains(t, page, "</html>")
	out, _ := perfdump(t, 1, "script", "--json", path)
	equal(t, "JSON", jsonTotals(t, []byte(out))["cycles"], want)
	out, _ = perfdump(t, 1, "top", "--json", path)
	contains(t, out, `"samples":3,"self":7`)
}

func TestControlCharactersAreEscaped(t *testing.T) {
	const evil = "\x1b[2J\r\a\u009b\xff"
	path := fixture{comm: "c" + evil, events: []string{"e" + evil, "other" + evil}, samples: []sample{at(0, 1, "k:f"+evil), at(1, 1, "g")}}.write(t)
	for _, command := range []string{"script", "script --json", "top", "top --json", "top --by process", "top --by library", "export --format folded -o -"} {
		out, messages := perfdump(t, 0, append(strings.Fields(command), path)...)
		contains(t, out, "[2J")
		if text := out + messages; text != strings.ToValidUTF8(text, "") ||
			strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Errorf("%s printed %q", command, text)
		}
	}
}

func TestWrongUsageWritesNothing(t *testing.T) {
	dir := t.TempDir()
	for _, args := range []string{"x.png", "x.folded.gz", "x.pprof --format png", "x.folded --weight heavy", "x.html --event none"} {
		words := strings.Fields(args)
		perfdump(t, 2, append([]string{"export", testenv.Own(t, "6.1-small.data"), "-o", filepath.Join(dir, words[0])}, words[1:]...)...)
	}
	left, err := os.ReadDir(dir)
	check(t, err)
	equal(t, "files", len(left), 0)
}
