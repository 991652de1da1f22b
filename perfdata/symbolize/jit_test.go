package symbolize_test

import (
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/jittest"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/records"
)

const dumpPath = "/app/jit-7.dump"

func newDump() *jittest.Dump { return jittest.New(7, jittest.Options{}) }

// startJIT returns a run in which process 7 starts at time 5, and announces a dump at once.
func startJIT(t *testing.T, d *jittest.Dump) *jitRun {
	r := newJITRun(t)
	r.file(dumpPath, d.Bytes)
	r.exec(5, 7)
	r.announce(6, 7, dumpPath)
	return r
}

func TestReusedAddressHasTheNameOfItsTime(t *testing.T) {
	// The threads of a compiler do not write in the order of time.
	r := startJIT(t, newDump().Load(30, codeAt, 0x10, "new").Load(10, codeAt, 0x20, "old"))
	r.sample(9, 7, codeAt+1, "")
	r.sample(10, 7, codeAt+1, "old+1")
	r.sample(29, 7, codeAt+1, "old+1")
	r.sample(30, 7, codeAt+1, "new+1")
	r.sample(31, 7, codeAt+0x20, "")
	r.check()
}

func TestMovedCodeKeepsItsNameAndLines(t *testing.T) {
	d := newDump()
	d.Lines(codeAt, jittest.Row{Address: codeAt + 2, Line: 4, File: "a.js"}, jittest.Row{Address: codeAt + 8, Line: 9, File: "b.js"})
	d.Load(10, codeAt, 0x10, "f").Move(20, codeAt, codeAt+0x100, 0x10, 10)

	r := startJIT(t, d)
	r.sample(11, 7, codeAt+1, "f+1")
	r.sample(12, 7, codeAt+7, "f+7 a.js:4")
	r.sample(13, 7, codeAt+0x108, "")
	r.sample(21, 7, codeAt+0x108, "f+8 b.js:9")
	r.sample(22, 7, codeAt+7, "")
	r.check()
}

func TestLaterMapsOverGeneratedCode(t *testing.T) {
	r := startJIT(t, newDump().Load(10, codeAt, 0x10, "f").Load(11, codeAt+0x1000, 0x10, "g"))

	// The kernel reports the whole region when it grows, and when its protection changes.
	r.mmap(20, 7, codeAt, 2*codeSize, "//anon")
	r.sample(21, 7, codeAt, "f+0")
	r.mmap(30, 7, codeAt, codeSize, "//anon").Prot = protData
	r.sample(31, 7, codeAt, "")
	r.mmap(40, 7, codeAt, codeSize, "//anon")
	r.sample(41, 7, codeAt, "f+0")

	r.mmap(50, 7, codeAt, 0x1000, "/app/data")
	r.sample(51, 7, codeAt, "")
	r.mmap(60, 7, codeAt, codeSize, "//anon")
	r.sample(61, 7, codeAt, "")
	r.sample(62, 7, codeAt+0x1000, "g+0")

	r.exec(70, 7)
	r.sample(71, 7, codeAt+0x1000, "")
	r.check()
}

func TestChildHasTheCodeOfTheMomentOfItsFork(t *testing.T) {
	r := startJIT(t, newDump().Load(10, codeAt, 0x10, "shared").Load(30, codeAt, 0x10, "parent"))
	r.file("/app/jit-8.dump", jittest.New(8, jittest.Options{}).Load(50, codeAt, 0x10, "child").Bytes)
	r.fork(20, 7, 8)
	r.announce(21, 8, "/app/jit-8.dump")
	r.sample(40, 8, codeAt, "shared+0")
	r.sample(41, 7, codeAt, "parent+0")
	r.sample(60, 8, codeAt, "child+0")
	r.sample(61, 7, codeAt, "parent+0")
	r.check()
}

func TestDumpThatCountsCycles(t *testing.T) {
	r := startJIT(t, jittest.New(7, jittest.Options{Cycles: true}).Load(40, codeAt, 0x10, "old").Load(80, codeAt, 0x10, "new"))
	r.attr.Flags &^= header.FlagUseClockID

	// A time is 100 and half of the cycles.
	conv := &records.TimeConv{TimeShift: 2, TimeMult: 2, TimeZero: 100, CapUserTimeZero: 1}
	r.bodies = append([]records.Body{conv}, r.bodies...)
	r.sample(119, 7, codeAt, "")
	r.sample(139, 7, codeAt, "old+0")
	r.sample(140, 7, codeAt, "new+0")
	r.check()
}

func TestOtherClockNamesOnlyWhatIsUnambiguous(t *testing.T) {
	r := startJIT(t, newDump().Load(1e9, codeAt, 0x20, "old").Load(2e9, codeAt+0x10, 0x20, "new").Load(3e9, codeAt+0x100, 8, "only"))
	r.attr.Flags &^= header.FlagUseClockID
	r.file("/tmp/perf-7.map", []byte("10010 20 new\n"))
	r.sample(10, 7, codeAt, "old+0")
	r.sample(11, 7, codeAt+0x10, "")
	r.sample(12, 7, codeAt+0x20, "new+10")
	r.sample(13, 7, codeAt+0x100, "only+0")
	r.checkMessage("record with -k mono")
}

func TestDumpOfAnotherRunNamesNothing(t *testing.T) {
	for name, d := range map[string]*jittest.Dump{
		"earlier":   newDump().Load(4, codeAt, 0x10, "stale"),
		"later":     newDump().Load(1000, codeAt, 0x10, "stale"),
		"other pid": jittest.New(9, jittest.Options{}).Load(10, codeAt, 0x10, "stale"),
	} {
		t.Run(name, func(t *testing.T) {
			r := startJIT(t, d)
			r.sample(20, 7, codeAt, "")
			r.checkMessage("another run")
		})
	}
}

func TestDumpOfAProcessOlderThanTheRecording(t *testing.T) {
	r := newJITRun(t)
	r.file(dumpPath, newDump().Load(10, codeAt, 0x10, "old").Load(20, codeAt, 0x10, "new").Load(30, 0x500000, 8, "stray").Bytes)
	r.announce(0, 7, dumpPath)
	r.mmap(0, 7, 0x500000, 0x1000, "/lib/libc.so")
	r.sample(5e9, 7, codeAt, "new+0")
	r.sample(6e9, 7, 0x500000, "")
	r.check()

	r.file(dumpPath, newDump().Load(10, codeAt, 0x10, "ended").Close(20).Bytes)
	r.want = []string{"", ""}
	r.checkMessage("another run")
}

func TestDumpWithTheInnerPIDIsFoundBySearch(t *testing.T) {
	r := newJITRun(t)
	r.file("/saved/jit-1.dump", jittest.New(1, jittest.Options{}).Load(10, codeAt, 0x10, "f").Bytes)
	r.opts.Files = objfile.NewCache(objfile.Dir(r.root), nil)
	r.announce(6, 4711, "/app/jit-1.dump")
	r.sample(20, 4711, codeAt, "f+0")
	r.check()
	must(0, r.opts.Files.Close())
}

func TestCutOrMissingDumpIsReported(t *testing.T) {
	d := newDump().Load(10, codeAt, 0x10, "whole").Load(11, codeAt+0x10, 0x10, "cut")
	d.Bytes = d.Bytes[:len(d.Bytes)-1]
	r := startJIT(t, d)
	r.sample(20, 7, codeAt, "whole+0")
	r.sample(21, 7, codeAt+0x10, "")
	r.checkMessage("part of /app/jit-7.dump (offset 0x76: jitdump record: truncated")

	r.announce(30, 8, "/app/jit-8.dump")
	r.sample(31, 8, codeAt, "")
	r.checkMessage("/app/jit-8.dump")
}

func TestPerfMapNamesWhatTheDumpLacks(t *testing.T) {
	r := startJIT(t, newDump().Load(10, codeAt, 0x10, "dumped"))
	r.file("/tmp/perf-7.map", []byte("10000 100 listed\n"))
	r.sample(20, 7, codeAt, "dumped+0")
	r.sample(21, 7, codeAt+0x10, "listed+10")
	r.check()
}

func TestDumpThatGrowsDuringAStreamIsReported(t *testing.T) {
	for _, grows := range []bool{false, true} {
		d := newDump().Load(10, codeAt, 0x10, "old")
		r := startJIT(t, d)
		r.sample(20, 7, codeAt, "old+0")

		s := session.FromReader(r.stream(), nil)
		z := symbolize.New(s, &r.opts)
		if !s.Next() {
			t.Fatal(s.Err())
		}
		if grows {
			r.file(dumpPath, d.Load(30, codeAt, 0x10, "new").Bytes)
		}
		must(0, z.Close())

		summary := z.Summary()
		if reported := strings.Contains(summary, "/app/jit-7.dump (it grew after it was read"); reported != grows {
			t.Errorf("the dump grows: %v, but the summary is %q", grows, summary)
		}
	}
}
