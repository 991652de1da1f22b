package symbolize_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestLaterLineOfAPerfMapWins(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		// Each line paints its name over its addresses.
		var text strings.Builder
		var painted [300]string
		for line := range 30 {
			start := random.IntN(200)
			size := random.IntN(1 + random.IntN(100))
			fmt.Fprintf(&text, "%x %x f%d\n", codeAt+start, size, line)
			for offset := range size {
				painted[start+offset] = fmt.Sprintf("f%d+%x", line, offset)
			}
		}

		r := newJITRun(t)
		r.file("/tmp/perf-7.map", []byte(text.String()))
		r.mmap(1, 7, codeAt, codeSize, "//anon")
		for offset, want := range painted {
			r.sample(2, 7, uint64(codeAt+offset), want)
		}
		r.check()
	}
}

func TestPerfMapAsUsersSaveIt(t *testing.T) {
	for _, text := range []string{
		"\ufeff10000 1a get size\r\n",
		"\n\n0x10000 0x1a get size  \n\n",
		"0X0000000000010000\t0X1A\tget size",
		"# my map\n  10000   1a   get size\n",
	} {
		r := newJITRun(t)
		r.file("/tmp/perf-7.map", []byte(text))
		r.mmap(1, 7, codeAt, codeSize, "//anon")
		r.sample(2, 7, codeAt+0x19, "get size+19")
		r.check()
	}
}

func TestPerfMapWithoutEntriesIsReported(t *testing.T) {
	r := newJITRun(t)
	r.file("/tmp/perf-7.map", []byte("10000,10,f\n"))
	r.mmap(1, 7, codeAt, codeSize, "//anon")
	r.sample(2, 7, codeAt, "")
	r.checkMessage("no line has an address")
}

func TestGeneratedCodeInMemoryWithAName(t *testing.T) {
	const mapPrivate, mapHugeTLB = 2, 0x40000
	for _, c := range []struct {
		name  string
		flags uint32
		want  string
	}{
		{name: "/memfd:doublemapper (deleted)", flags: mapShared, want: "f+1"},
		{name: "/mnt/huge/code (deleted)", flags: mapPrivate | mapHugeTLB, want: "f+1"},
		{name: "[anon:v8]", flags: mapPrivate, want: "f+1"},
		{name: "/memfd:library (deleted)", flags: mapPrivate, want: ""}, // as a loader maps an ELF file
	} {
		r := newJITRun(t)
		r.file("/tmp/perf-7.map", []byte("10000 10 f\n"))
		r.mmap(1, 7, codeAt, codeSize, c.name).Flags = c.flags
		r.sample(2, 7, codeAt+1, c.want)
		r.check()
	}
}

func TestChildUsesItsOwnPerfMapAndThenItsParents(t *testing.T) {
	r := newJITRun(t)
	r.file("/tmp/perf-7.map", []byte("10000 10 shared\n10010 10 parent\n20000 10 later\n"))
	r.file("/tmp/perf-8.map", []byte("10010 10 child\n"))
	r.mmap(1, 7, codeAt, codeSize, "//anon")
	r.fork(2, 7, 8)
	r.fork(3, 8, 9)
	r.sample(4, 7, codeAt+0x10, "parent+0")
	r.sample(5, 8, codeAt+0x10, "child+0")
	r.sample(6, 8, codeAt, "shared+0")
	r.sample(7, 9, codeAt, "shared+0")

	// The child's region grows. What the parent put beyond its end is not the child's.
	r.mmap(10, 8, codeAt, 2*codeSize, "//anon")
	r.sample(11, 8, codeAt, "shared+0")
	r.sample(12, 8, codeAt+codeSize, "")
	r.check()
}

func TestPerfMapOfAContainerIsChosenByItsAddresses(t *testing.T) {
	r := newJITRun(t)
	r.file("/tmp/perf-1.map", []byte("10000 10 mine\n"))
	r.file("/tmp/perf-2.map", []byte("7000000 10 elsewhere\n10000 20 stale\n"))
	r.mmap(1, 4711, codeAt, codeSize, "//anon")
	r.sample(2, 4711, codeAt, "mine+0")
	r.sample(3, 4711, codeAt+0x10, "")
	r.check()

	r.file("/tmp/perf-3.map", []byte("10000 10 sibling\n"))
	r.want = []string{"", ""}
	r.checkMessage("several perf maps fit")
}
