package symbolize_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

// A jitRun is a recording of processes that generate code, with the files that they left.
type jitRun struct {
	t      *testing.T
	root   string
	attr   header.Attr
	bodies []records.Body
	want   []string // for each sample

	opts symbolize.Options
}

const (
	codeAt    = 0x10000 // where a process has its generated code
	codeSize  = 0x10000
	protData  = 3
	protCode  = 5
	mapShared = 1
)

// newJITRun returns a recording that was made with -k mono.
func newJITRun(t *testing.T) *jitRun {
	attr := header.Attr{
		SampleType: header.SampleIP | header.SampleTID | header.SampleTime,
		Flags:      header.FlagSampleIDAll | header.FlagUseClockID,
		ClockID:    1,
	}
	root := t.TempDir()
	return &jitRun{t: t, root: root, attr: attr, opts: symbolize.Options{Symfs: root, Lines: true}}
}

func (r *jitRun) file(path string, content []byte) { put(r.t, r.root, path, content) }

func (r *jitRun) mmap(time uint64, pid int32, addr, size uint64, name string) *records.Mmap2 {
	m := &records.Mmap2{
		Misc: records.ModeUser, PID: pid, TID: pid, Addr: addr, Len: size, Prot: protCode,
		Filename: []byte(name), SampleID: records.SampleID{Time: time},
	}
	r.bodies = append(r.bodies, m)
	return m
}

// announce maps memory for code, and then a dump.
func (r *jitRun) announce(time uint64, pid int32, path string) {
	r.mmap(time, pid, codeAt, codeSize, "//anon")
	r.mmap(time, pid, 0x900000, 0x1000, path)
}

func (r *jitRun) exec(time uint64, pid int32) {
	comm := &records.Comm{Misc: records.MiscCommExec, PID: pid, TID: pid, Comm: []byte("vm"), SampleID: records.SampleID{Time: time}}
	r.bodies = append(r.bodies, comm)
}

func (r *jitRun) fork(time uint64, parent, child int32) {
	fork := &records.Fork{PID: child, TID: child, PPID: parent, PTID: parent, Time: time, SampleID: records.SampleID{Time: time}}
	r.bodies = append(r.bodies, fork)
}

// sample adds a sample that must be described as "function+offset file:line", or as "" for no name.
func (r *jitRun) sample(time uint64, pid int32, ip uint64, want string) {
	r.bodies = append(r.bodies, &records.Sample{Misc: records.ModeUser, PID: pid, TID: pid, Time: time, IP: ip})
	r.want = append(r.want, want)
}

func (r *jitRun) marshal(opts *writer.Options) []byte {
	meta := perfdata.Meta{Events: []header.Event{{Attr: r.attr}}}
	return must(writer.Marshal(meta, opts, r.bodies...))
}

func (r *jitRun) open() *perfdata.File { return must(perfdata.FromBytes(r.marshal(nil), nil)) }

// stream gives the recording as a live pipe.
func (r *jitRun) stream() *perfdata.Reader {
	pipe := bytes.NewBuffer(r.marshal(&writer.Options{Pipe: true}))
	return must(perfdata.NewReader(pipe, perfdata.TimeOrder, nil))
}

// check compares the samples, and returns all that the user is told.
func (r *jitRun) check() string {
	r.t.Helper()
	return r.checkFile(r.open())
}

func (r *jitRun) checkFile(f *perfdata.File) string {
	r.t.Helper()
	s := session.New(f, nil)
	z := symbolize.New(s, &r.opts)

	var got []string
	for s.Next() {
		got = append(got, describeLocations(z.Lookup(s.Sample().IP())))
	}
	if err := s.Err(); err != nil || !slices.Equal(got, r.want) {
		r.t.Errorf("error %v, samples\n%q, want\n%q\n%s", err, got, r.want, z.Summary())
	}

	must(0, z.Close())
	return strings.Join(append(s.Warnings(), z.Summary()), "\n")
}

func (r *jitRun) checkMessage(want string) {
	r.t.Helper()
	if got := r.check(); !strings.Contains(got, want) {
		r.t.Errorf("message %q, want %q in it", got, want)
	}
}

func describeLocations(found []symbolize.Location) string {
	if found == nil {
		return ""
	}
	text := fmt.Sprintf("%s+%x", found[0].Function, found[0].Offset)
	if found[0].Line != 0 {
		text += fmt.Sprintf(" %s:%d", found[0].File, found[0].Line)
	}
	return text
}
