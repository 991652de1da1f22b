package textform_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/writer/edit"
	"github.com/goperfdata/go-perfdata/writer/textform"
)

// example returns the text that the manual writes to name.jsonl.
func example(t testing.TB, name string) string {
	page := string(must(os.ReadFile(filepath.Join(testenv.Root(t), "docs", "text-form.md"))))
	page = strings.ReplaceAll(page, "\r\n", "\n")
	_, rest, found := strings.Cut(page, "$ cat > "+name+".jsonl <<'EOF'")
	if !found {
		t.Fatalf("the manual has no example %s", name)
	}
	text, _, _ := strings.Cut(rest, "> EOF")
	return strings.TrimPrefix(strings.ReplaceAll(text, "\n> ", "\n"), "\n")
}

// changed returns an example with one replacement.
func changed(t *testing.T, name, old, replacement string) string {
	text := example(t, name)
	if !strings.Contains(text, old) {
		t.Fatalf("the example %s has no %s", name, old)
	}
	return strings.Replace(text, old, replacement, 1)
}

func TestPerfReadsTheManualsExamples(t *testing.T) {
	const trace = "demo:open: comm=demo path=/etc/hosts ret=-2 port=443"
	for _, c := range []struct {
		name, start string
		args, want  string
	}{
		{
			name: "group", args: "script -F event,period,ip",
			want: "100 cycles: 400100 250 instructions: 400100 110 cycles: 400200 40 instructions: 400200",
		},
		{name: "group", args: "evlist -g", want: "{cycles,instructions}"},
		{name: "branches", args: "script -F brstack", want: "0x400110/0x400200/P/-/-/3/CALL"},
		{name: "branches", args: "script -F brstack", want: "0x400020/0x400100/M/-/-/0/COND"},
		{name: "registers", args: "script -F event,uregs", want: "page-faults: ABI:2 AX:0x2a SP:0x7ffc0000 IP:0x400100"},
		{name: "registers", args: "evlist -v", want: "config: 0x2"},
		{name: "tracepoint", args: "script -F event,trace", want: trace},
		{name: "tracepoint", start: `, "mode": "pipe"`, args: "script -F event,trace", want: trace},
		{name: "tracepoint", start: `, "byte_order": "big"`, args: "script -F event,trace", want: trace},
	} {
		path := filepath.Join(t.TempDir(), "example.data")
		text := changed(t, c.name, `"perfdata": 1`, `"perfdata": 1`+c.start)
		must(textform.Assemble(strings.NewReader(text), edit.Output{Path: path}))

		for _, version := range testenv.PerfVersions {
			args := append(strings.Fields(c.args), "-i", path)
			out := testenv.Output(t, testenv.Perf(t, version, args...))
			if got := strings.Join(strings.Fields(out), " "); !strings.Contains(got, c.want) {
				t.Errorf("%s%s: perf %s %s prints %q, want %q", c.name, c.start, version, c.args, got, c.want)
			}
		}
	}
}

// The numbers are those of the kernel's headers, and the raw bytes follow from the format.
func TestNamesAndFieldsGiveTheSameBytesAsNumbers(t *testing.T) {
	const (
		fields = `"fields": {"comm": "demo", "path": "/etc/hosts", "ret": -2, "ports": [80, 443]}`
		regs   = `{"regs": {"ip": "0x400100", "sp": "0x7ffc0000", "ax": 42}}`
		raw    = "2a000000" + "07000000" + "64656d6f00000000" + "1c000b00" + "feffffff" + "5000bb01" +
			"2f6574632f686f73747300"
	)
	for _, c := range []struct{ name, old, replacement string }{
		{name: "group", old: `"SAMPLE", "event": "cycles"`, replacement: `"SAMPLE", "event": 0`},
		{name: "group", old: `{"sample_type"`, replacement: `{"type": 0, "config": 1, "sample_type"`},
		{name: "branches", old: `"CALL"`, replacement: `4`},
		{name: "branches", old: `"COND"`, replacement: `"cond"`},
		{name: "branches", old: `"USER|ANY|TYPE_SAVE"`, replacement: `"0x10009"`},
		{name: "registers", old: `"ip|sp|ax"`, replacement: `"0x181"`},
		{name: "registers", old: `"ax": 42`, replacement: `"AX": 42`},
		{name: "registers", old: regs, replacement: `{"abi": 2, "regs": [42, "0x7ffc0000", "0x400100"]}`},
		{name: "tracepoint", old: fields, replacement: `"raw": "` + raw + `"`},
		{name: "tracepoint", old: `\nID: 42\n`, replacement: `\r\n  ID: 42\r\nformat:\r\n\r\n`},
	} {
		got, err := assemble(changed(t, c.name, c.old, c.replacement))
		if err != nil || !bytes.Equal(got, must(assemble(example(t, c.name)))) {
			t.Errorf("%s with %s differs: %v", c.name, c.replacement, err)
		}
	}
}

func TestAMistakeInANameOrFieldSaysWhatIsRight(t *testing.T) {
	for _, c := range []struct{ name, old, replacement, want string }{
		{"group", `"SAMPLE", "event": "cycles"`, `"SAMPLE", "event": "cycle"`,
			`line 4: SAMPLE.event: no event so far is called "cycle"; give an index or one of: "cycles", "instructions"`},
		{"group", `"instructions"`, `"cycles"`, `line 4: SAMPLE.event: several events are called "cycles"`},
		{"group", `"sample_period": 100`, `"type": "soft"`,
			`line 2: attr: type: "soft" is neither a number nor one of hardware, software`},
		{"branches", `"CALL"`, `"JUMP"`,
			`line 4: SAMPLE.branch_stack[0].type: "JUMP" is neither a number nor one of UNKNOWN, COND`},
		{"registers", `ip|sp`, `pc|sp`, `line 2: attr: sample_regs_user: unknown flag "pc"; the flags are ax|bx`},
		{"registers", `x86_64`, `vax`, `line 2: attr: sample_regs_user: names of registers need a known architecture`},
		{"registers", `"ax":`, `"bx":`,
			`line 4: SAMPLE.regs_user.regs.bx: is not in the event's sample_regs_user, which is ax|sp|ip`},
		{"registers", `"ax":`, `"rax":`, `line 4: SAMPLE.regs_user.regs.rax: unknown key; the keys here are ax, sp, ip`},
		{"registers", `"pid": 7`, `"fields": {}`, `line 4: SAMPLE.fields: event 0, "page-faults", has no format`},
		{"tracepoint", `"ret":`, `"rt":`, `line 3: SAMPLE.fields.rt: unknown key; the keys here are common_type`},
		{"tracepoint", `443`, `65536`, `line 3: SAMPLE.fields.ports: 65536 is not an integer from 0 to 65535`},
		{"tracepoint", `443`, `443, 1`, `line 3: SAMPLE.fields.ports: has 3 elements, but u16[2] holds 2`},
		{"tracepoint", `"demo",`, `"too long a name",`, `line 3: SAMPLE.fields.comm: has 15 bytes, but char[8] holds 8`},
		{"tracepoint", `"period": 1`, `"raw": "00"`, `line 3: SAMPLE.fields: stands for "raw"`},
		{"tracepoint", `demo:open`, `open`, `line 2: format: needs an event that is called system:name`},
		{"tracepoint", `ID: 42\n`, ``, `line 2: format: needs a line each like name: demo, ID: 1`},
		{"tracepoint", `offset:8`, `offset:0`, `line 2: format: the field comm needs an offset of at least 8`},
		{"tracepoint", `"format"`, `"attr": {"config": 1}, "format"`, `line 2: attr: the format needs type tracepoint`},
		{"tracepoint", `"format"`, `"attr": {}, "format"`, `line 3: SAMPLE.fields: needs RAW in the sample_type`},
	} {
		_, err := assemble(changed(t, c.name, c.old, c.replacement))
		if _, ok := errors.AsType[*textform.SyntaxError](err); !ok || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}
