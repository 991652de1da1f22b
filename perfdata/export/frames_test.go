package export_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/records"
)

// openWithLibrary starts a session that has the symbols of lib.so, and the perf maps of processes 7 and 8.
func openWithLibrary(t *testing.T, data []byte) (*session.Session, *export.Options) {
	root := t.TempDir()
	check(t, os.Mkdir(filepath.Join(root, "tmp"), 0o700))
	for _, pid := range []int{7, 8} {
		path := filepath.Join(root, "tmp", fmt.Sprintf("perf-%d.map", pid))
		check(t, os.WriteFile(path, fmt.Appendf(nil, "50000 100 generated%d\n", pid), 0o600))
	}

	f, err := perfdata.FromBytes(data, nil)
	check(t, err)
	s := session.New(f, nil)
	files := objfile.NewCache(objfile.Chain(objfile.Root(root), objfile.Dir(binariesFolder)), nil)
	names := symbolize.New(s, &symbolize.Options{Files: files, Hermetic: true})
	t.Cleanup(func() {
		names.Close()
		files.Close()
		s.Close()
	})
	return s, &export.Options{Symbolizer: names}
}

func generatedMap(pid int32) *records.Mmap2 {
	return &records.Mmap2{Misc: records.ModeUser, PID: pid, TID: pid, Addr: 0x50000, Len: 0x1000, Prot: 5, Filename: []byte("//anon")}
}

// Formats that print samples and formats that add them up each have a cache of frames.
func TestFramesAtOneAddressKeepTheirOwnNames(t *testing.T) {
	const start = 0x10000
	inGuest := userSample(7, start+publicOffset)
	inGuest.Misc = records.ModeGuestUser
	inGuest.Callchain = nil

	data := recordingOf(
		libraryMap(7, start, "/app/lib.so"), generatedMap(7), generatedMap(8),
		// A call that is the last instruction of private returns to the first of public.
		userSample(7, start+publicOffset, start+publicOffset),
		userSample(7, 0x50010),
		userSample(8, 0x50010),
		inGuest,
	)

	p, err := export.Collect(openWithLibrary(t, data))
	check(t, err)
	stacks := regexp.MustCompile(`(?m)^[^;]*;`).ReplaceAllString(folded(t, p, export.WeightSamples), "")
	contains(t, "\n"+stacks, "\nprivate;public 1\n", "\ngenerated7 1\n", "\ngenerated8 1\n", "\n[unknown] 1\n")

	var text strings.Builder
	s, opts := openWithLibrary(t, data)
	check(t, export.Text(&text, s, opts))
	printed := regexp.MustCompile(`public|private|generated\d`).FindAllString(text.String(), -1)
	equal(t, "names in the text", printed, []string{"public", "private", "generated7", "generated8"})
}

func TestPprofAddressesLieInTheirOwnMappings(t *testing.T) {
	p, err := export.Collect(openWithLibrary(t, recordingOf(
		generatedMap(7), libraryMap(7, 0x10000, "/bin/app"), libraryMap(8, 0x20000, "/bin/app"),
		userSample(7, 0x50010),
		userSample(7, 0x10000+privateOffset),
		userSample(8, 0x20000+privateOffset, 0x20000+publicOffset+5),
	)))
	check(t, err)
	converted := p.Pprof()
	check(t, converted.CheckValid())

	var places []string
	for _, l := range converted.Location {
		m := l.Mapping
		places = append(places, fmt.Sprintf("%s+%x", m.File, l.Address-m.Start+m.Offset))
	}
	// Both processes share the place in private. A caller's address is in its call.
	equal(t, "places", places, []string{"/tmp/perf-7.map+50010", "/bin/app+400", "/bin/app+42f"})
	equal(t, "main binary", converted.Mapping[0].File, "/bin/app")
}
