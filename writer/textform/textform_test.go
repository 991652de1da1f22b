package textform_test

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/writer/edit"
	"github.com/goperfdata/go-perfdata/writer/textform"
)

const byHand = `{"perfdata": 1}
{"event": "cpu-clock"}
{"event": "page-faults"}
{"feature": "HOSTNAME", "hostname": "box"}
{"type": "COMM", "pid": 7, "comm": "démo"}
{"type": "MMAP2", "pid": 7, "addr": "0x400000", "len": 4096, "filename": "/bin/demo"}
{"type": "SAMPLE", "pid": 7, "ip": "0x400100", "time": 1000, "period": 5}
{"type": "SAMPLE", "event": 1, "pid": 7, "ip": "0x400200", "time": 2000, "period": 6}
`

func assemble(text string) ([]byte, error) {
	var out bytes.Buffer
	_, err := textform.Assemble(strings.NewReader(text), edit.Output{Writer: &out})
	return out.Bytes(), err
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func disassemble(f *perfdata.File) (string, error) {
	var text strings.Builder
	_, err := textform.Disassemble(&text, f)
	return text.String(), err
}

func TestTextGivesTheRecordingBack(t *testing.T) {
	for _, rec := range testenv.Recordings(t) {
		t.Run(rec.Name, func(t *testing.T) {
			t.Parallel()
			f := must(perfdata.Open(rec.Path, nil))
			defer f.Close()
			text, err := disassemble(f)
			if (err == nil) != rec.Whole {
				t.Fatalf("got %v", err)
			}
			if n := uint64(strings.Count(text, `{"type":"SAMPLE","misc"`)); n != rec.Samples {
				t.Errorf("%d samples by name, want %d", n, rec.Samples)
			}
			again, err := assemble(text)
			if err != nil {
				t.Fatal(err)
			}
			original, err := os.ReadFile(rec.Path)
			if exact := err == nil && (rec.Samples == 0 || !f.Meta().Features.Has(features.IDCompressed)); rec.Whole && exact && !bytes.Equal(again, original) {
				t.Error("the bytes differ")
			} else if rec.Whole && !exact {
				if found, err := edit.Diff(f, must(perfdata.FromBytes(again, nil)), 3); len(found) > 0 || err != nil {
					t.Error(found, err)
				}
			}
		})
	}
}

func TestPerfReadsAFixtureOfAFewLines(t *testing.T) {
	path := filepath.Join(t.TempDir(), "fixture.data")
	must(textform.Assemble(strings.NewReader(byHand), edit.Output{Path: path}))
	for _, version := range testenv.PerfVersions {
		out := testenv.Output(t, testenv.Perf(t, version, "script", "-i", path, "-F", "comm,tid,time,event,period,ip,dso"))
		const want = "démo 7 0.000001: 5 cpu-clock: 400100 (/bin/demo) démo 7 0.000002: 6 page-faults: 400200 (/bin/demo)"
		if got := strings.Join(strings.Fields(out), " "); got != want {
			t.Errorf("perf %s prints %q", version, got)
		}
	}
}

func TestTextAsEditorsSaveIt(t *testing.T) {
	wide := []byte{0xff, 0xfe}
	for _, u := range utf16.Encode([]rune(byHand)) {
		wide = append(wide, byte(u), byte(u>>8))
	}
	want := must(assemble(byHand))
	for name, text := range map[string]string{
		"crlf": strings.ReplaceAll(byHand, "\n", "\r\n"), "bom": "\ufeff" + byHand, "utf-16": string(wide), "no final newline": strings.TrimSpace(byHand),
		"blank lines and comments": "\n# a fixture\n" + strings.ReplaceAll(byHand, "\n", " \n\t\n  "), "lower case": strings.ReplaceAll(byHand, "SAMPLE", "sample"),
	} {
		if got, err := assemble(text); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestErrorsGiveLineAndKey(t *testing.T) {
	for _, c := range []struct{ old, replacement, want string }{
		{`"comm"`, `"com"`, "line 5: COMM.com: unknown key"},
		{`"hostname"`, `"host"`, "line 4: HOSTNAME.host: unknown key"},
		{`"period": 5`, `"cpu": 5`, "line 7: SAMPLE.cpu: unknown key"},
		{`"len": 4096`, `"len": 1.5`, "line 6: MMAP2.len: 1.5 is not an integer"},
		{`"event": 1,`, `"event": 2,`, "line 8: SAMPLE.event: is 2"},
		{`"time": 1000`, `"time": 1, "time": 2`, "line 7: SAMPLE.time: key given twice"},
		{`"type": "COMM"`, `"typ": "COMM"`, `line 5: a line needs one of the keys`},
		{`"COMM"`, `"COM"`, `line 5: type: "COM" is not a record type`},
		{`"page-faults"}`, `"x", "attr": {"sample_typ": "IP"}}`, "line 3: attr: sample_typ: unknown key"},
		{`"page-faults"`, `"fault"`, "line 3: attr: is needed"},
		{`"perfdata": 1`, `"perfdata": 2`, "line 1: perfdata: this program reads version 1"},
		{`"box"}`, `"box"`, "line 4: not JSON"},
	} {
		_, err := assemble(strings.Replace(byHand, c.old, c.replacement, 1))
		if _, ok := errors.AsType[*textform.SyntaxError](err); !ok || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestAnEditChangesOnlyItsField(t *testing.T) {
	f := must(perfdata.Open(testenv.Own(t, "6.1-callchain.data"), nil))
	defer f.Close()
	text := strings.Replace(must(disassemble(f)), `"comm":"workload"`, `"comm":"a longer name"`, 1)
	found, err := edit.Diff(f, must(perfdata.FromBytes(must(assemble(text)), nil)), 0)
	if err != nil || len(found) != 1 || found[0].Field != "comm" {
		t.Error(found, err)
	}
}

func FuzzAssemble(f *testing.F) {
	f.Add(byHand)
	for _, name := range []string{"group", "branches", "registers", "tracepoint"} {
		f.Add(example(f, name))
	}
	f.Add(strings.Replace(byHand, "1}", `1,"mode":"pipe","byte_order":"big"}`, 1))
	f.Add(must(disassemble(must(perfdata.FromBytes(must(assemble(byHand)), nil)))))
	f.Fuzz(func(t *testing.T, text string) {
		b, err := assemble(text)
		if err != nil {
			return
		}
		// Hex can describe a damaged file. Any other must survive the way there and back.
		file, err := perfdata.FromBytes(b, nil)
		if err != nil {
			return
		}
		if text, err = disassemble(file); err != nil || !strings.Contains(text, `{"layout":`) || strings.Contains(text, "undecoded") {
			return
		}
		if again, err := assemble(text); err != nil || !bytes.Equal(again, b) && !strings.Contains(text, "COMPRESSED") {
			t.Errorf("%v: %s", err, text)
		}
	})
}

func ExampleAssemble() {
	var recording bytes.Buffer
	report, err := textform.Assemble(strings.NewReader(`{"perfdata": 1}
{"event": "cpu-clock"}
{"type": "SAMPLE", "pid": 7, "ip": "0x401000", "time": 1000, "period": 1}`), edit.Output{Writer: &recording})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report, recording.String()[:8])
	// Output: 1 records in, 1 out, 0 dropped PERFILE2
}
