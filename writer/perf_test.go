package writer_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

// script returns the lines of perf script, with single spaces. perf can lose samples and exit 0, so only they count.
func script(t *testing.T, version, path, fields string, more ...string) (lines []string) {
	t.Helper()
	args := append([]string{"script", "-f", "--no-inline", "--kallsyms=" + os.DevNull, "--ns", "-F", fields, "-i", path}, more...)
	for line := range strings.Lines(testenv.Output(t, testenv.Perf(t, version, args...))) {
		if line[0] == '\t' {
			// Versions differ in whether a frame is relative to its map, and has a symbol. Its offset in the page is the same.
			line = "00" + strings.Fields(line)[0]
			line = line[len(line)-3:]
		}
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return lines
}

func wantScript(t *testing.T, path, fields string, want []string) {
	t.Helper()
	for _, version := range testenv.PerfVersions {
		if diff := cmp.Diff(want, script(t, version, path, fields)); diff != "" || len(want) == 0 {
			t.Errorf("perf %s (-want +got):\n%.1000s", version, diff)
		}
	}
}

func TestPerfReadsLiterals(t *testing.T) {
	bodies := append([]records.Body{
		&records.Comm{PID: 7, TID: 8, Comm: []byte("demo")},
		&records.Mmap2{Misc: records.ModeUser, PID: 7, TID: 8, Addr: 0x1000, Len: 0x1000, Prot: 5, Filename: []byte("/bin/demo")},
		sample(0, 9),
	}, noise()...)
	var want []string
	for time := 1; time <= 8; time++ {
		want = append(want, fmt.Sprintf("demo 7/8 0.00000000%d: %d0 page-faults: 100%d (/bin/demo)", time, time, time))
	}
	want = append(want, "demo 7/8 0.000000009: 90 cpu-clock: 1009 (/bin/demo)")
	for _, to := range forms {
		t.Run(to.name, func(t *testing.T) {
			t.Parallel()
			meta, path := twoEvents(), filepath.Join(t.TempDir(), "out.data")
			if to.swap {
				meta.ByteOrder = header.BigEndian
			}
			must(0, os.WriteFile(path, must(writer.Marshal(meta, &to.opts, bodies...)), 0o600))
			wantScript(t, path, "comm,pid,tid,time,period,event,ip,dso", want)
		})
	}
}

const common = "comm,pid,tid,time,period,event,ip"

func TestPerfReadsConvertedRecordings(t *testing.T) {
	for name, fields := range map[string]string{
		"6.1-callchain.data":                common,
		"6.1-group.data":                    common,
		"6.1-regs.data":                     common + ",uregs",
		"6.1-tracepoint.data":               common + ",trace",
		"6.12-tracepoint-pipe.data":         common + ",trace",
		"6.12-inject-build-ids.data":        common,
		"6.12-threads.data":                 common,
		"7.3-zstd-pipe.data":                common,
		"7.3-memory.data":                   common + ",addr,phys_addr,data_page_size",
		"quipper/perf.data.group_desc-4.14": common,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			find := testenv.Own
			if strings.Contains(name, "/") {
				find = testenv.Public
			}
			path := find(t, name)
			want := script(t, "7.3", path, fields)
			for _, to := range forms {
				t.Run(to.name, func(t *testing.T) {
					wantScript(t, must(convert(t, open(t, path), to)), fields, want)
				})
			}
		})
	}
}

func TestPerfReadsRecompressedRecordings(t *testing.T) {
	for _, name := range []string{"6.1-zstd.data", "6.1-zstd-pipe.data", "6.1-pipe.data", "6.12-threads.data", "7.3-threads-zstd.data"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := testenv.Own(t, name)
			version, _, _ := strings.Cut(name, "-")
			want := script(t, version, path, common)
			for _, level := range []int{0, 19} {
				if got := script(t, version, rewrite(t, open(t, path), level), common); len(got) == 0 || !cmp.Equal(got, want) {
					t.Errorf("level %d:\n%.1000s", level, cmp.Diff(want, got))
				}
			}
		})
	}
}

// perf finds the trace in a file through the AUXTRACE index, and decodes events from it.
func TestPerfDecodesConvertedAuxtrace(t *testing.T) {
	path := testenv.Public(t, "quipper/perf.data.intel_pt-4.14")
	for _, version := range testenv.PerfVersions {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			want := script(t, version, path, "tid,time,event", "--itrace=p")
			for _, to := range []form{forms[0], forms[2], forms[4]} {
				got := script(t, version, must(convert(t, open(t, path), to)), "tid,time,event", "--itrace=p")
				if !strings.Contains(strings.Join(got, ""), "cbr") || !cmp.Equal(got, want) {
					t.Errorf("%s: %d lines\n%.1000s", to.name, len(got), cmp.Diff(want, got))
				}
			}
		})
	}
}
