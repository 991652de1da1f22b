package symbolize_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/records"
)

func encodings(text string) [][]byte {
	windows := "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
	units := utf16.Encode([]rune(windows))
	return [][]byte{[]byte(text), []byte(windows), must(binary.Append(nil, binary.LittleEndian, units)), must(binary.Append(nil, binary.BigEndian, units))}
}

func kernelAt(addr uint64, id string) *records.Mmap2 {
	m := mapping(records.ModeKernel, addr, "[kernel.kallsyms]_text", id)
	m.Pgoff = addr
	return m
}

const kallsyms = `ffffffff81000000 T _text
ffffffff81000100 T __schedule_alias
ffffffff81000100 T schedule
ffffffff81000200 t helper
ffffffff81000300 T _etext
ffffffffc0000000 t ext4_read	[ext4]
`

func TestKallsymsIsShiftedToTheRecordedBoot(t *testing.T) {
	const module, id = 0xffffffffc0000000, "00112233445566778899aabbccddeeff00112233"
	for _, text := range encodings(kallsyms) {
		opts := symbolize.Options{Kallsyms: put(t, t.TempDir(), "kallsyms", text)}
		ext4 := mapping(records.ModeKernel, module, "/missing/ext4.ko", "")
		r := resolve(opts, "", kernelAt(kernelText, ""), ext4)
		r.expect(t, kernelText+0x1ff, "schedule")
		r.expect(t, kernelText+0x200, "helper")
		r.expect(t, module+1, "") // another boot puts its modules elsewhere
		resolve(opts, "", kernelAt(0xffffffff81000000, ""), ext4).expect(t, module+1, "ext4_read")
	}
	cache := t.TempDir()
	put(t, cache, ".build-id/00/"+id[2:]+"/kallsyms", []byte(kallsyms))
	resolve(symbolize.Options{BuildIDCache: cache}, "", kernelAt(kernelText, id)).expect(t, kernelText+0x100, "schedule")
}

func TestRunningKernelIsUsedOnlyForItsOwnBoot(t *testing.T) {
	testenv.Perf(t, "7.3") // who may record the kernel may read its addresses
	release, addresses := strings.TrimSpace(string(must(os.ReadFile("/proc/sys/kernel/osrelease")))), map[string]uint64{}
	for line := range strings.Lines(string(must(os.ReadFile("/proc/kallsyms")))) {
		if f := strings.Fields(line); f[2] == "_text" || f[2] == "schedule" {
			addresses[f[2]] = must(strconv.ParseUint(f[0], 16, 64))
		}
	}
	text, schedule := addresses["_text"], addresses["schedule"]
	resolve(symbolize.Options{}, release, kernelAt(text, "")).expect(t, schedule, "schedule")
	for _, r := range []resolver{
		resolve(symbolize.Options{}, release, kernelAt(text-2<<20, "")),
		resolve(symbolize.Options{}, "2.6.32", kernelAt(text, "")),
		resolve(symbolize.Options{}, release, kernelAt(text, strings.Repeat("ab", 20))),
	} {
		r.expect(t, schedule, "")
		r.expectSummary(t, "no symbols for [kernel.kallsyms] (kallsyms is of another kernel or boot)")
	}
}

func TestPerfMap(t *testing.T) {
	for _, text := range encodings("1000 10 LazyCompile:*f app.js:1\n0x2000 0x10 old\nrubbish\n2000 20 new\n") {
		root := t.TempDir()
		put(t, root, "tmp/perf-7.map", text)
		r := resolve(symbolize.Options{Symfs: root}, "", mapping(records.ModeUser, 0x1000, "//anon", ""))
		for addr, want := range map[uint64]string{0x100f: "LazyCompile:*f app.js:1", 0x1010: "", 0x2000: "new"} {
			r.expect(t, addr, want)
		}
	}
}

// The names are what c++filt prints, without Rust's hashes.
func TestDemangling(t *testing.T) {
	for mangled, want := range map[string]string{
		"_ZNK2ns3BoxIiE3getEc": "ns::Box<int>::get(char) const",
		"_Z1fv.cold":           "f() [clone .cold]",
		"_ZdlPv@plt":           "operator delete(void*)@plt",
		"_ZN4core3ptr13drop_in_place17h0123456789abcdefE": "core::ptr::drop_in_place",
		"_RNvNtCs1234_7mycrate3foo3bar":                   "mycrate::foo::bar",
		"_ZN4sse213_mm_set1_epi817h0123456789abcdefE":     "sse2::_mm_set1_epi8",
		"_ZN10_$LT$T$GT$3get17h0123456789abcdefE":         "<T>::get",
		"_Znot_mangled": "_Znot_mangled",
	} {
		symbol := &records.Ksymbol{Addr: kernelText, Len: 1, Name: []byte(mangled)}
		resolve(symbolize.Options{}, "", symbol).expect(t, kernelText, want)
		resolve(symbolize.Options{Mangled: true}, "", symbol).expect(t, kernelText, mangled)
	}
}

// A recent simpleperf embeds only symbols that have samples, so each of them must be found again.
func TestEmbeddedSymbolsAreAllFound(t *testing.T) {
	for _, name := range []string{"perf_display_bitmaps", "perf_with_trace_offcpu_v2", "perf_with_long_callchain", "two_process_perf", "perf_with_add_counter"} {
		f := must(perfdata.Open(testenv.Public(t, "simpleperf/"+name+".data"), nil))
		defer f.Close()
		s, found := session.New(f, nil), map[string]bool{}
		for z := symbolize.New(s, nil); s.Next(); {
			for _, frame := range s.Sample().AppendStack(nil) {
				for _, l := range z.Lookup(frame) {
					found[fmt.Sprint(frame.Map.Object.Path, " ", l.Linkage)] = true
				}
			}
		}
		var missing []string
		for _, file := range must(f.Meta().Features.EmbeddedFiles()) {
			for _, symbol := range file.Symbols {
				if key := fmt.Sprint(file.Path, " ", symbol.Name); !found[key] {
					missing = append(missing, key)
				}
			}
		}
		if len(found) == 0 || len(missing) > 0 {
			t.Errorf("%s: found %d, missed %d, such as %q", name, len(found), len(missing), missing[:min(len(missing), 4)])
		}
	}
}
