package textform_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/writer/edit"
	"github.com/goperfdata/go-perfdata/writer/textform"
)

const start = `{"perfdata": 1}` + "\n"

func open(t *testing.T, text string) *perfdata.File {
	t.Helper()
	b, err := assemble(text)
	if err != nil {
		t.Fatal(err)
	}
	return must(perfdata.FromBytes(b, nil))
}

func TestAnAttrKeepsWhatItsEventCounts(t *testing.T) {
	const pmus = `{"feature": "PMU_MAPPINGS", "pmus": [{"type": 11, "name": "ibs_op"}]}`
	for _, c := range []struct {
		event, attr string
		eventType   header.EventType
		config      uint64
	}{
		{event: "page-faults", attr: `{}`, eventType: 1, config: 2},
		{event: "faults:u", attr: `{"size": 128}`, eventType: 1, config: 2},
		{event: "page-faults", attr: `{"type": 1}`, eventType: 1, config: 2},
		{event: "page-faults", attr: `{"type": "software", "size": 128}`, eventType: 1, config: 2},
		{event: "page-faults", attr: `{"config": 0}`, eventType: 1},
		{event: "page-faults", attr: `{"type": "raw"}`, eventType: 4},
		{event: "LLC-store-misses", attr: `{}`, eventType: 3, config: 0x10102},
		{event: "mine", attr: `{"type": "HW_CACHE"}`, eventType: 3},
		{event: "mine", attr: `{"type": "ibs_op"}`, eventType: 11},
		{event: "mine", attr: `{}`},

		// Disassemble leaves out a zero config.
		{event: "page-faults", attr: `{"type":1,"size":64}`, eventType: 1},
		{event: "instructions", attr: `{"type":0,"size":64}`},
	} {
		text := fmt.Sprintf("%s{\"event\": %q, \"attr\": %s}\n%s", start, c.event, c.attr, pmus)
		got := open(t, text).Meta().Events[0].Attr
		if got.Type != c.eventType || got.Config != c.config {
			t.Errorf("%s with %s: type %d, config %#x", c.event, c.attr, got.Type, got.Config)
		}
	}
}

func TestATrailerNamesItsEvent(t *testing.T) {
	text := byHand + `{"type": "COMM", "comm": "x", "sample_id": {"event": %s}}`
	byName := must(assemble(fmt.Sprintf(text, `"page-faults"`)))
	if !bytes.Equal(byName, must(assemble(fmt.Sprintf(text, "1")))) {
		t.Error("the name and the index give different bytes")
	}
}

func TestRegistersFollowTheArchitecture(t *testing.T) {
	text := start + `{"event": "cycles", "attr": {"sample_regs_intr": "sp|pc"}}` + "\n" + `{"feature": "ARCH", "arch": %q}`
	for machine, want := range map[string]uint64{"aarch64": 1<<31 | 1<<32, "armv7l": 1<<13 | 1<<15, "riscv64": 0b101} {
		if got := open(t, fmt.Sprintf(text, machine)).Meta().Events[0].Attr.SampleRegsIntr; got != want {
			t.Errorf("%s: mask %#x, want %#x", machine, got, want)
		}
	}
}

func TestAKernelsFormatIsStoredAsItIs(t *testing.T) {
	f := must(perfdata.Open(testenv.Own(t, "7.3-tracepoint.data"), nil))
	defer f.Close()
	id := f.Meta().Events[0].Attr.Config
	want := must(tracefmt.FromFeatures(f.Meta().Features)).Format(id)

	line := fmt.Sprintf(`{"event": "%s:%s", "format": %s}`, want.System, want.Name, must(json.Marshal(want.Text)))
	got := must(tracefmt.FromFeatures(open(t, start+line).Meta().Features)).Format(id)
	if got == nil || got.Text != want.Text {
		t.Errorf("got %v", got)
	}
}

func TestFieldsWithoutAFixedPlace(t *testing.T) {
	text := start + `{"event": "a:b", "format": "name: b\nID: 1\n` +
		`field:__rel_loc char[] s; offset:8; size:4; signed:0;\n` +
		`field:__data_loc u16[] list; offset:12; size:4; signed:0;\nprint fmt: \"\""}` + "\n" +
		`{"type": "SAMPLE", "pid": 7, "tid": 9, "fields": {"s": "abc", "list": [1, 2]}}`
	const want = "01000000" + "09000000" + "04000400" + "14000400" + "61626300" + "01000200"
	if got := must(disassemble(open(t, text))); !strings.Contains(got, `"raw":"`+want) {
		t.Errorf("got %s", got)
	}
}

func TestAPipesFirstRecordsAreKeptWithoutALayout(t *testing.T) {
	f := must(perfdata.Open(testenv.Own(t, "6.12-tracepoint-pipe.data"), nil))
	defer f.Close()
	want := f.Meta()
	lines := slices.Collect(strings.Lines(must(disassemble(f))))
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, `{"layout"`) })

	for _, mode := range []string{"pipe", "file"} {
		lines[0] = fmt.Sprintf("{\"perfdata\": 1, \"mode\": %q}\n", mode)
		got := open(t, strings.Join(lines, "")).Meta()
		if got.Features.OSRelease() == "" || got.Features.OSRelease() != want.Features.OSRelease() {
			t.Errorf("%s: the release is %q", mode, got.Features.OSRelease())
		}
		if len(got.Events) != len(want.Events) || got.Events[0].Name != want.Events[0].Name {
			t.Errorf("%s: the events are %v", mode, got.Events)
		}
		if must(tracefmt.FromFeatures(got.Features)).Format(want.Events[0].Attr.Config) == nil {
			t.Errorf("%s: the format is lost", mode)
		}
	}
}

func TestAFeatureThatIsGivenTwiceGetsANote(t *testing.T) {
	const record = `{"type": "FEATURE", "content": {"feature": "HOSTNAME", "hostname": "other"}}` + "\n"
	text := strings.Replace(byHand, `{"type": "MMAP2"`, record+`{"type": "MMAP2"`, 1)
	report := must(textform.Assemble(strings.NewReader(text), edit.Output{Writer: new(bytes.Buffer)}))
	if len(report.Notes) != 1 || !strings.HasPrefix(report.Notes[0], "line 6: HOSTNAME is given again") {
		t.Errorf("got %q", report.Notes)
	}
}
