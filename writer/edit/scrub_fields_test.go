package edit_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

// tracepointOf returns a recording with one sample of a tracepoint. fields are the lines of its format.
func tracepointOf(t *testing.T, fields []string, raw []byte, before ...records.Body) string {
	t.Helper()
	format := "name: probe\nID: 5\nformat:\n\tfield:" + strings.Join(fields, "\n\tfield:") + "\n\nprint fmt: \"\"\n"
	data := tracefmt.Data{
		Version: "0.6", LongSize: 8, PageSize: 4096,
		Systems: []tracefmt.System{{Name: "test", Formats: []string{format}}},
	}
	encoded, err := data.Append(nil)
	if err != nil {
		t.Fatal(err)
	}

	meta := clockEvent(header.SampleRaw, 0)
	meta.Events[0].Attr.Type = header.TypeTracepoint
	meta.Events[0].Attr.Config = 5
	if err := meta.Features.Put(&features.TracingData{Data: encoded}); err != nil {
		t.Fatal(err)
	}
	return fixture(t, meta, append(before, &records.Sample{PID: 7, TID: 7, Time: 1, Raw: raw})...)
}

// tracepointValues returns the name of the thread and the fields of the only sample.
func tracepointValues(t *testing.T, path string) []string {
	t.Helper()
	f := open(t, path)
	data, err := tracefmt.FromFeatures(f.Meta().Features)
	s := session.New(f, nil)
	defer s.Close()
	if err != nil || !s.Next() {
		t.Fatal(err, s.Err())
	}

	values := []string{s.Sample().Comm}
	for _, field := range data.Format(5).Fields {
		value, err := field.Value(s.Sample().Record.Raw)
		if err != nil {
			t.Fatal(err)
		}
		values = append(values, value.String())
	}
	return values
}

func words(values ...uint64) []byte {
	var b []byte
	for _, v := range values {
		b = binary.LittleEndian.AppendUint64(b, v)
	}
	return b
}

func TestScrubRemovesPathsFromThreadNames(t *testing.T) {
	names := [][2]string{
		{"/home/SECRET/project/app", "app"},
		{"./SECRET/run", "run"},
		{"python3 /SECRET dir/job.py", "python3 job.py"},
		{"build/SECRET/tool", "tool"},
		{"/home/SECRETuse", "task1"},       // the kernel cut it inside a directory
		{"/opt/SECRET/bin/shell", "task2"}, // "shell" is another thread
		{"shell", "shell"},
		{"kworker/0:1", "kworker/0:1"},
	}
	var bodies []records.Body
	var want []string
	for i, name := range names {
		tid := int32(i + 1)
		bodies = append(bodies, &records.Comm{PID: tid, TID: tid, Comm: []byte(name[0])}, &records.Sample{PID: tid, TID: tid, Time: 1})
		want = append(want, name[1])
	}
	path := fixture(t, clockEvent(0, 0), bodies...)

	out := through(t, path, nil, edit.Scrub{})
	holds(t, out, false, "SECRET")
	var got []string
	for _, sample := range resolveAll(t, out) {
		got = append(got, sample.comm)
	}
	equal(t, want, got)

	lists(t, path, edit.ClassPaths, "/home/SECRET/project/")
	holds(t, through(t, path, nil, edit.Scrub{Keep: []edit.Class{edit.ClassPaths}}), true, "/home/SECRET/project/app")
}

func TestScrubHasOneRuleForThreadNames(t *testing.T) {
	raw := make([]byte, 68)
	copy(raw, "sh\x00STALE")
	copy(raw[16:], "/SECRET/job")
	copy(raw[32:], "text")
	binary.LittleEndian.PutUint32(raw[48:], 3<<16|56) // 3 bytes at offset 56
	binary.LittleEndian.PutUint32(raw[52:], 3<<16|3)  // 3 bytes at offset 59, counted from 56
	copy(raw[56:], "sh\x00sh\x00")
	path := tracepointOf(t, []string{
		"char prev_comm[16];\toffset:0;\tsize:16;\tsigned:0;",
		"char next_comm[16];\toffset:16;\tsize:16;\tsigned:0;",
		"char other[16];\toffset:32;\tsize:16;\tsigned:0;",
		"__data_loc char[] parent_comm;\toffset:48;\tsize:4;\tsigned:0;",
		"__rel_loc char[] child_comm;\toffset:52;\tsize:4;\tsigned:0;",
	}, raw, &records.Comm{PID: 7, TID: 7, Comm: []byte("sh")})

	out := through(t, path, nil, edit.Scrub{})
	equal(t, []string{"sh", "sh", "job", "", "sh", "sh"}, tracepointValues(t, out))
	holds(t, out, false, "STALE", "SECRET")

	out = through(t, path, nil, edit.Scrub{Names: true})
	equal(t, []string{"task1", "task1", "task2", "", "task1", "task1"}, tracepointValues(t, out))
	holds(t, out, false, "sh\x00")

	out = through(t, path, nil, edit.Scrub{Names: true, Keep: []edit.Class{edit.ClassTracepoints}})
	equal(t, []string{"task1", "task1", "task2", "text", "task1", "task1"}, tracepointValues(t, out))
}

func TestScrubClearsFrameNumbersPointersAndTextInNumbers(t *testing.T) {
	var fields []string
	for i, name := range []string{"pfn", "start_pfn", "phys_addr", "text", "user", "kernel", "error", "count"} {
		fields = append(fields, fmt.Sprintf("long %s;\toffset:%d;\tsize:8;\tsigned:1;", name, 8*i))
	}
	text := binary.LittleEndian.Uint64([]byte("hunter2\x00"))
	raw := words(11, 12, 13, text, 0x7ffc_0000_1000, 0xffff_8880_0000_1000, 1<<64-2, 0x4142)
	path := tracepointOf(t, fields, append(raw, 0, 0, 0, 0))

	out := through(t, path, nil, edit.Scrub{})
	equal(t, []string{":7", "0", "0", "0", "0", "0", "0", "-2", "16706"}, tracepointValues(t, out))
	out = through(t, path, nil, edit.Scrub{Keep: []edit.Class{edit.ClassPhysical}})
	equal(t, []string{":7", "11", "12", "13", "0", "0", "0", "-2", "16706"}, tracepointValues(t, out))
	equal(t, []edit.Class{edit.ClassTracepoints, edit.ClassPhysical}, exposedClasses(t, path))
}

func TestScrubMovesTheAddressOfAKernelBreakpoint(t *testing.T) {
	const text = 0xffffffff9a000000
	breakpointAt := func(addr uint64) string {
		meta := clockEvent(0, 0)
		meta.Events[0].Name = fmt.Sprintf("mem:%#x:x", addr)
		meta.Events[0].Attr.Type = header.TypeBreakpoint
		meta.Events[0].Attr.Config1 = addr
		image := &records.Mmap{Misc: records.ModeKernel, PID: -1, Addr: text, Len: 1 << 20, Pgoff: text, Filename: []byte("[kernel.kallsyms]_text")}
		return through(t, fixture(t, meta, image, &records.Sample{Misc: records.ModeKernel, Time: 1, IP: addr}), nil, edit.Scrub{})
	}

	out := breakpointAt(text + 0x1230)
	holds(t, out, false, "ffffffff9a001230", string(words(text+0x1230)))
	image := resolveAll(t, out)[0].frames[0].object
	if got := open(t, out).Meta().Events[0].Attr.Config1; got != image.RefAddress+0x1230 {
		t.Errorf("the breakpoint is at %#x, and the kernel at %#x", got, image.RefAddress)
	}

	if event := open(t, breakpointAt(0x401230)).Meta().Events[0]; event.Attr.Config1 != 0x401230 || event.Name != "mem:0x401230:x" {
		t.Errorf("a user's breakpoint became %s at %#x", event.Name, event.Attr.Config1)
	}
}

func TestScrubNumbersCgroups(t *testing.T) {
	var bodies []records.Body
	for i, name := range []string{"/", "/SECRET/a", "/SECRET/b", "/SECRET/a"} {
		bodies = append(bodies, &records.Cgroup{ID: uint64(i), Path: []byte(name)})
	}
	path := fixture(t, clockEvent(0, 0), bodies...)

	var got []string
	var cgroup records.Cgroup
	for rec := range testenv.Each(t, open(t, through(t, path, nil, edit.Scrub{})).Records(perfdata.FileOrder)) {
		if err := cgroup.Decode(rec); err != nil {
			t.Fatal(err)
		}
		got = append(got, string(cgroup.Path))
	}
	equal(t, []string{"/", "/cgroup1", "/cgroup2", "/cgroup1"}, got)
	lists(t, path, edit.ClassCgroups, "/SECRET/b")
	holds(t, through(t, path, nil, edit.Scrub{Keep: []edit.Class{edit.ClassCgroups}}), true, "/SECRET/a")
}

func TestScrubRemovesStackTextFromOffCPUSamples(t *testing.T) {
	const bpfOutput = 10
	meta := clockEvent(header.SampleRaw, 0)
	meta.Events[0].Name = "offcpu-time"
	meta.Events[0].Attr.Config = bpfOutput

	// The pid and tid, the period, a callchain of three entries, and the cgroup.
	text := binary.LittleEndian.Uint64([]byte("hunter22"))
	raw := append(words(7<<32|7, 5000, 3, uint64(records.ContextUser), 0x1010, text, 0), "TAIL"...)
	path := fixture(t, meta, userMap("/app", 0x1000),
		&records.Sample{PID: 8, TID: 8, Time: 1, Raw: raw},
		&records.Sample{PID: 8, TID: 8, Time: 2, Raw: bytes.Repeat([]byte("SECRET"), 6)})

	out := through(t, path, nil, edit.Scrub{})
	holds(t, out, false, "hunter22", "TAIL", "SECRET")
	holds(t, out, true, string(words(7<<32|7, 5000, 3, uint64(records.ContextUser), 0x1010, 0, 0)))
	if got := resolveAll(t, out); got[0].tid != 7 || got[1].tid != 8 {
		t.Errorf("the samples are of the threads %d and %d", got[0].tid, got[1].tid)
	}
	equal(t, []edit.Class{edit.ClassStacks, edit.ClassOpaque, edit.ClassPadding, edit.ClassNames}, exposedClasses(t, path))
}
