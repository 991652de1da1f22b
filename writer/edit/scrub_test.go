package edit_test

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

var plain = &edit.Options{Decompress: true}

// A shape is a stack without what a scrub may change.
type shape struct {
	PID, TID     int32
	Time, Period uint64
	Offsets      []uint64
}

func shapes(t *testing.T, path string) (all []shape, kernelStart uint64, names []string) {
	s := session.New(open(t, path), nil)
	defer s.Close()
	for v := s.Sample(); s.Next(); {
		if v.SPE != nil {
			continue
		}
		out := shape{v.PID, v.TID, v.Time, v.Period, nil}
		for _, f := range v.AppendStack(nil) {
			var offset uint64
			switch {
			case f.Map == nil || f.Map.Start == 0 && f.Map.Object.Kind == session.ObjectModule: // kptr_restrict hid its place
			case f.Map.Object.Kind != session.ObjectKernel:
				offset = f.Map.FileOffset(f.Address)
				names = append(names, f.Map.Object.Name, v.Comm)
			case f.Address-f.Map.Object.RefAddress < 64<<20:
				offset = f.Address - f.Map.Object.RefAddress
			}
			out.Offsets = append(out.Offsets, offset)
		}
		all = append(all, out)
	}
	if err := s.Err(); err != nil {
		t.Fatal(err)
	}
	if s.Kernel() != nil {
		kernelStart = s.Kernel().RefAddress
	}
	return all, kernelStart, names
}

func TestScrubKeepsEverySampleAndItsPlaceInEachFile(t *testing.T) {
	eachWhole(t, func(t *testing.T, rec testenv.Recording) {
		out := through(t, rec.Path, plain, edit.Scrub{Names: true, BuildIDs: true})
		want, start, _ := shapes(t, rec.Path)
		got, _, names := shapes(t, out)
		equal(t, want, got)
		for _, name := range names {
			if !strings.ContainsAny(name[:1], "[:") && !slices.ContainsFunc([]string{"/file", "file", "task", "symbol", "swapper", "/tmp/perf-", "//", "/dev/zero"},
				func(p string) bool { return strings.HasPrefix(name, p) }) {
				t.Fatalf("the name %q is still there", name)
			}
		}
		after := content(t, out)
		if start > 1<<32 && uint32(start) != 0 && bytes.Contains(after, binary.LittleEndian.AppendUint64(nil, start)) {
			t.Errorf("the kernel's address %#x is still there", start)
		}
		for _, e := range open(t, rec.Path).Meta().Features.BuildIDs() {
			if len(bytes.Trim(e.BuildID, "\x00")) > 8 && bytes.Contains(after, e.BuildID) {
				t.Errorf("the build id of %s is still there", e.Filename)
			}
		}
	})
}

func TestScrubRemovesSlackAndUnknownBytes(t *testing.T) {
	path := fixture(t, clockEvent(0, 0), &records.Comm{Comm: []byte("aXSECRET")}, &records.Unknown{RecordType: 200, Data: []byte("SECRET..")},
		&records.Sample{Time: 1, Extra: []byte("SECRET..")}, &records.Cgroup{Path: []byte("/SECRET")}, &records.Auxtrace{Data: []byte("SECRET..")})
	f, err := perfdata.FromBytes(append(bytes.Replace(content(t, path), []byte("aX"), []byte("a\x00"), 1), "SECRET"...), nil)
	if err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	r, err := edit.Copy(f, edit.Output{Writer: &out}, nil, edit.Scrub{})
	if err != nil || r.In != 5 || r.Out != 3 || r.Dropped != 2 || bytes.Contains(out.Bytes(), []byte("SECRET")) {
		t.Errorf("%v, %v: %q", r, err, out.Bytes())
	}
}

func TestStepsCompose(t *testing.T) {
	path := testenv.Own(t, "7.3-defer.data")
	last := samples(t, path)[90]
	filter, old := edit.Filter{TIDs: []int32{last.TID}}, edit.Retarget{Version: "6.1"}
	want := keep(samples(t, path), func(s sample) bool { return s.TID == last.TID })
	equal(t, want, samples(t, through(t, path, nil, filter, old)))
	equal(t, want, samples(t, through(t, path, nil, old, filter)))
	if got := perfCount(t, "6.1", through(t, path, nil, filter, edit.Scrub{}, old)); got != uint64(len(want)) {
		t.Errorf("perf finds %d samples, want %d", got, len(want))
	}
}
