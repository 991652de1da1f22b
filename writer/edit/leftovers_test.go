package edit_test

import (
	"bytes"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

func userMap(name string, addr uint64) *records.Mmap2 {
	return &records.Mmap2{Misc: records.ModeUser, PID: 7, TID: 7, Addr: addr, Len: 4096, Prot: 5, Filename: []byte(name)}
}

func userSample(chain ...uint64) *records.Sample {
	return &records.Sample{Misc: records.ModeUser, PID: 7, TID: 7, Time: 9, IP: chain[0], Callchain: append(records.Callchain{uint64(records.ContextUser)}, chain...)}
}

func holds(t *testing.T, path string, want bool, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if bytes.Contains(content(t, path), []byte(text)) != want {
			t.Errorf("the output has %q: %v", text, !want)
		}
	}
}

func TestFilterDropsUntouchedFiles(t *testing.T) {
	module := func(name string, addr uint64) *records.Mmap {
		return &records.Mmap{Misc: records.ModeKernel, PID: -1, Addr: addr, Len: 4096, Filename: []byte(name)}
	}
	path := fixture(t, clockEvent(header.SampleCallchain, 0),
		module("/idle.ko", 0xffffffffc0000000), module("/busy.ko", 0xffffffffc0001000),
		&records.Ksymbol{Addr: 0xffffffffc0002000, Len: 16, KsymType: 1, Name: []byte("bpf_prog_idle")},
		userMap("/program", 0x1000), userMap("/idle.so", 0x2000), userMap("/leaf.so", 0x3000), userMap("/caller.so", 0x4000),
		userSample(0x3010, 0x4010), &records.Sample{Misc: records.ModeKernel, PID: 7, TID: 7, Time: 10, IP: 0xffffffffc0001010})
	out := through(t, path, nil, edit.Filter{})
	equal(t, samples(t, path), samples(t, out))
	holds(t, out, true, "/program", "/leaf.so", "/caller.so", "/busy.ko")
	holds(t, out, false, "idle")
}

func TestScrubRemovesTextFromCallchains(t *testing.T) {
	const mapped = 0x5555_4141_4000 // its addresses are printable too
	path := fixture(t, clockEvent(header.SampleCallchain, 0), userMap("/usr/lib/libc.so.6", mapped), userMap("/usr/lib/private/a.so", 0x1000),
		userSample(mapped+0x141, 0x6e65706f544552, 0x746572636573))
	out := through(t, path, nil, edit.Scrub{})
	holds(t, out, false, "RETopen", "secret", "/usr/lib")
	holds(t, out, true, "AAAAUU")
	out = through(t, path, nil, edit.Scrub{KeepLibraryDirs: true})
	holds(t, out, true, "/usr/lib/libc.so.6")
	holds(t, out, false, "private")
}

func TestScrubbedFileExposesOnlyNames(t *testing.T) {
	found, err := edit.Exposures(open(t, through(t, "../../testdata/corpus/6.1-regs.data", nil, edit.Scrub{})))
	for _, e := range found {
		if e.Class < edit.ClassNames {
			t.Errorf("still listed: %v", e)
		}
	}
	if err != nil {
		t.Error(err)
	}
}

func TestInheritedGroupKeepsPeriodsInOlderPerf(t *testing.T) {
	const path, fields = "../../testdata/corpus/7.3-group-inherit.data", "tid,time,period"
	for _, version := range []string{"6.1", "6.12", "7.3"} {
		out := through(t, path, nil, edit.Retarget{Version: version})
		equal(t, samples(t, path), samples(t, out))
		equal(t, perfSamples(t, "7.3", path, fields), perfSamples(t, version, out, fields))
	}
}
