package release

import (
	"bytes"
	"debug/elf"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/writer/edit"
	"github.com/goperfdata/go-perfdata/writer/textform"
)

// A frozenCLI is the content of testdata/cli.txt, which has three kinds of line:
//
//	COMMAND FLAG...           the command has these flags
//	COMMAND ARG...: KEY...    with --json, the command line prints these keys
//	exit N COMMAND ARG...     the command line exits with N; the others exit with 0
//
// A key such as .lost.samples is a path from the top, which passes through
// arrays. A key without dots may be at any depth.
type frozenCLI struct {
	flags    map[string][]string // by command
	keys     map[string][]string // by command line
	statuses map[string]int      // by command line
}

func readFrozenCLI() frozenCLI {
	cli := frozenCLI{flags: map[string][]string{}, keys: map[string][]string{}, statuses: map[string]int{}}

	for line := range strings.Lines(string(must(os.ReadFile("testdata/cli.txt")))) {
		commandLine, keys, hasKeys := strings.Cut(line, ":")
		words := strings.Fields(commandLine)

		switch {
		case hasKeys:
			cli.keys[commandLine] = append(cli.keys[commandLine], strings.Fields(keys)...)
		case words[0] == "exit":
			cli.statuses[strings.Join(words[2:], " ")] = must(strconv.Atoi(words[1]))
		default:
			cli.flags[words[0]] = append(cli.flags[words[0]], words[1:]...)
		}
	}
	return cli
}

// runPerfdump runs the command, which must exit with the given status.
func runPerfdump(t *testing.T, status int, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, messages strings.Builder
	cmd := exec.CommandContext(t.Context(), perfdumpPath(t), args...)
	cmd.Dir = testenv.Own(t, "")
	cmd.Stdout = &out
	cmd.Stderr = &messages

	err := cmd.Run()
	if cmd.ProcessState.ExitCode() != status {
		t.Fatalf("perfdump %q: %v, want status %d\n%s", args, err, status, &messages)
	}
	return out.String(), messages.String()
}

// flagDefinition matches the start of a flag's own line in --help, and no mention of it elsewhere.
var flagDefinition = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+) `)

func TestTheCommandLineKeepsItsFlags(t *testing.T) {
	for command, wanted := range readFrozenCLI().flags {
		help, _ := runPerfdump(t, 0, command, "--help")

		var defined []string
		for _, match := range flagDefinition.FindAllStringSubmatch(help, -1) {
			defined = append(defined, match[1:]...)
		}
		for _, flag := range wanted {
			if !slices.Contains(defined, flag) {
				t.Errorf("%s has lost %s", command, flag)
			}
		}
	}
}

func TestTheCommandLineKeepsItsExitStatuses(t *testing.T) {
	for commandLine, status := range readFrozenCLI().statuses {
		runPerfdump(t, status, argumentsOf(t, commandLine)...)
	}
}

func TestTheCommandLineKeepsItsKeys(t *testing.T) {
	cli := readFrozenCLI()
	for commandLine, wanted := range cli.keys {
		t.Run(commandLine, func(t *testing.T) {
			args := append(argumentsOf(t, commandLine), "--json")
			output, messages := runPerfdump(t, cli.statuses[commandLine], args...)
			if strings.Contains(commandLine, "-o -") {
				output = messages
			}

			printed := map[string]bool{}
			for line := range strings.Lines(output) {
				addKeys(t, printed, "", []byte(line))
			}
			for _, key := range wanted {
				if !printed[key] {
					t.Errorf("it has lost %s", key)
				}
			}
		})
	}
}

// addKeys adds every key inside a JSON value, both alone and with its path.
func addKeys(t *testing.T, keys map[string]bool, path string, value json.RawMessage) {
	if !json.Valid(value) {
		t.Fatalf("this is not JSON: %.200s", value)
	}

	switch value[0] {
	case '{':
		var members map[string]json.RawMessage
		must(0, json.Unmarshal(value, &members))
		for key, member := range members {
			keys[key] = true
			keys[path+"."+key] = true
			addKeys(t, keys, path+"."+key, member)
		}
	case '[':
		var elements []json.RawMessage
		must(0, json.Unmarshal(value, &elements))
		for _, element := range elements {
			addKeys(t, keys, path, element)
		}
	}
}

// argumentsOf splits a command line. A name that starts with @ stands for a recording that the corpus lacks,
// and @out for a new path.
func argumentsOf(t *testing.T, commandLine string) []string {
	args := strings.Fields(commandLine)
	for i, arg := range args {
		name, isFixture := strings.CutPrefix(arg, "@")
		switch {
		case arg == "@out":
			args[i] = filepath.Join(t.TempDir(), "out")
		case isFixture:
			args[i] = fixturePath(t, name)
		}
	}
	return args
}

// fixturePath returns the path of a recording that is in testdata/cli, as it is or in the text form.
func fixturePath(t *testing.T, name string) string {
	stored := must(filepath.Abs(filepath.Join("testdata", "cli", name)))

	var text []byte
	switch {
	case name == "itself":
		text = sampleOfPerfdump(t)
	case filepath.Ext(name) == ".jsonl":
		text = must(os.ReadFile(stored))
	default:
		return stored
	}

	path := filepath.Join(t.TempDir(), "fixture.data")
	must(textform.Assemble(bytes.NewReader(text), edit.Output{Path: path}))
	return path
}

// sampleOfPerfdump returns the text form of a sample at the entry point of perfdump,
// which is a binary with source lines that every machine has.
func sampleOfPerfdump(t *testing.T) []byte {
	if runtime.GOOS != "linux" {
		t.Skip("perfdump is no ELF file here")
	}
	binary := must(elf.Open(perfdumpPath(t)))
	defer binary.Close()
	code := binary.Section(".text")

	return fmt.Appendf(nil, `{"perfdata": 1}
{"event": "cpu-clock"}
{"type": "MMAP2", "pid": 7, "addr": %d, "len": %d, "pgoff": %d, "filename": %q}
{"type": "SAMPLE", "pid": 7, "ip": %d, "time": 1}
`, code.Addr, code.Size, code.Offset, perfdumpPath(t), binary.Entry)
}

// keyOrBracket matches the parts of a cell in the manual's table of keys, where brackets hold inner keys.
var keyOrBracket = regexp.MustCompile("`[a-z_]+`|[()]")

// documentedKeys returns the paths of the keys in the manual, by command.
func documentedKeys(t *testing.T) map[string][]string {
	manual := string(must(os.ReadFile(filepath.Join(testenv.Root(t), "docs", "perfdump.md"))))
	_, table, _ := strings.Cut(manual, "| Command | Keys |\n|---|---|\n")
	table, _, _ = strings.Cut(table, "\n\n")

	keys := map[string][]string{}
	for row := range strings.Lines(table) {
		cells := strings.Split(row, "|")
		command := strings.Trim(strings.Fields(cells[1])[0], "`,")
		if command == "Commands" { // ... that write a recording
			command = "copy"
		}

		parent, last := "", ""
		for _, part := range keyOrBracket.FindAllString(cells[2], -1) {
			switch part {
			case "(":
				parent = last
			case ")":
				parent = ""
			default:
				last = parent + "." + strings.Trim(part, "`")
				keys[command] = append(keys[command], last)
			}
		}
	}
	return keys
}

func TestEveryDocumentedKeyIsFrozen(t *testing.T) {
	frozen := map[string][]string{}
	for commandLine, keys := range readFrozenCLI().keys {
		command := strings.Fields(commandLine)[0]
		frozen[command] = append(frozen[command], keys...)
	}

	documented := documentedKeys(t)
	for command := range frozen {
		if len(documented[command]) == 0 {
			t.Errorf("the manual has no keys for %s", command)
		}
	}
	for command, keys := range documented {
		for _, key := range keys {
			if !slices.Contains(frozen[command], key) {
				t.Errorf("cli.txt lacks the key %s of %s", key, command)
			}
		}
	}
}
