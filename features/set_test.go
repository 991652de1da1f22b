package features_test

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	f "github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	w "github.com/goperfdata/go-perfdata/internal/testkit/wiretest"
)

func TestSetIsAValueSortedByID(t *testing.T) {
	a := setOf(header.BigEndian, 11, u32(1), str("perf"))
	b := a
	if err := errors.Join(b.Put(&f.Hostname{Name: "box"}), b.Put(&f.Arch{Name: "arm"}), b.Put(&f.OSRelease{Release: "6"})); err != nil {
		t.Fatal(err)
	}
	b.Delete(7)
	var ids []f.ID
	for _, sec := range b.Sections() {
		ids = append(ids, sec.ID)
	}
	if !slices.Equal(ids, []f.ID{3, 4, 6, 11}) || b.Hostname()+b.Arch()+b.OSRelease()+b.Cmdline()[0] != "boxarm6perf" {
		t.Errorf("the copy has %v", b.Sections())
	}
	if err := a.Get(&f.Hostname{}); !errors.Is(err, f.ErrMissing) || !a.Has(7) || a.Hostname() != "" || a.BuildIDs() != nil {
		t.Errorf("the original has %v, %v", a.Sections(), err)
	}
}

func TestCountsAreCheckedAgainstTheBytesLeft(t *testing.T) {
	for _, id := range []f.ID{3, 11, 13, 14, 16, 17, 18, 20, 22, 25, 26, 28, 30, 31, 32, 128, 132} {
		if _, err := setOf(header.LittleEndian, id, strings.Repeat("\xff", 40)).Decode(id); !errors.Is(err, header.ErrTruncated) {
			t.Errorf("%v: %v", id, err)
		}
	}
}

func TestTopologyAndDomainsNeedNrCPUs(t *testing.T) {
	s := setOf(header.LittleEndian, 13, siblings, places)
	s.PutSection(f.Section{ID: 32, Data: w.Bytes(header.LittleEndian, u32(17), u32(0), u32(0), u32(0))})
	s.Delete(7)
	var topology f.CPUTopology
	if err := s.Get(&topology); err != nil || len(topology.ThreadSiblings) != 2 || len(topology.CPUs) != 0 {
		t.Errorf("got %+v, %v", topology, err)
	}
	checkLaws(t, s, 13)
	if _, err := s.Decode(32); !errors.Is(err, header.ErrCorrupt) {
		t.Errorf("CPU_DOMAIN_INFO: %v", err)
	}
}

func TestFieldsOfALaterPerfAreKept(t *testing.T) {
	s, want := setOf(header.LittleEndian, 10, 1, 2), w.Bytes(header.LittleEndian, 1, 2)
	if err := s.Reencode(10, header.LittleEndian); err != nil || !bytes.Equal(stored(s, 10), want) {
		t.Errorf("got %x, %v", stored(s, 10), err)
	}
	want = append(w.Bytes(header.BigEndian, 1), want[8:]...)
	if err := s.Reencode(10, header.BigEndian); err != nil || !bytes.Equal(stored(s, 10), want) {
		t.Errorf("swapped to %x, %v", stored(s, 10), err)
	}
}

func TestEditedStringLosesItsStaleBytes(t *testing.T) {
	s := setOf(header.LittleEndian, 3, u32(12), "box\x00secret\x00\x00")
	if err := s.Patch(&f.Hostname{Name: "h"}); err != nil || !bytes.Equal(stored(s, 3), w.Bytes(header.LittleEndian, str("h"))) {
		t.Errorf("got %q, %v", stored(s, 3), err)
	}
}

const (
	elfMessage = "\x0a\x01a\x10\x02\x18\x80\x20" + "\x22\x07\x08\x20\x10\x04\x1a\x01f" + "\x32\x02\x08\x40"
	dexMessage = "\x0a\x01b\x10\x03" + "\x2a\x06\x0a\x02\x01\x02\x08\x03"
)

func TestEmbeddedFilesFromProtobuf(t *testing.T) {
	s := setOf(header.LittleEndian, 132, u32(len(elfMessage)), elfMessage, u32(len(dexMessage)), dexMessage, u32(2), "\x0a\x09")
	got, err := s.EmbeddedFiles()
	want := []f.EmbeddedFile{
		{Path: "a", Kind: f.FileELF, MinVaddr: 4096, Symbols: []f.EmbeddedSymbol{{Vaddr: 32, Len: 4, Name: "f"}}, Offset: 64, HasOffset: true},
		{Path: "b", Kind: f.FileDEX, DEXOffsets: []uint64{1, 2, 3}},
	}
	if diff := cmp.Diff(want, got); diff != "" || !errors.Is(err, header.ErrCorrupt) {
		t.Error(diff, err)
	}
}

// perf 6.17 writes these when no BPF program was loaded.
func TestBPFSectionWithoutBytesIsAnEmptyList(t *testing.T) {
	for _, id := range []f.ID{f.IDBPFProgInfo, f.IDBPFBTF} {
		s := setOf(header.LittleEndian, id)
		if _, err := s.Decode(id); err != nil {
			t.Fatal(err)
		}
		checkLaws(t, s, id)

		// The canonical form is the one that other versions of perf read.
		count := w.Bytes(header.LittleEndian, u32(0))
		if err := s.Reencode(id, header.LittleEndian); err != nil || !bytes.Equal(stored(s, id), count) {
			t.Errorf("%v is encoded again as %x, %v", id, stored(s, id), err)
		}
		if _, err := setOf(header.LittleEndian, id, "\x00\x00").Decode(id); !errors.Is(err, header.ErrTruncated) {
			t.Errorf("%v with half a count: %v", id, err)
		}
	}

	s := setOf(header.LittleEndian, f.IDBPFBTF)
	want := w.Bytes(header.LittleEndian, u32(1), u32(9), u32(0))
	if err := s.Patch(&f.BPFBTF{Objects: []f.BTF{{ID: 9}}}); err != nil || !bytes.Equal(stored(s, f.IDBPFBTF), want) {
		t.Errorf("with an object added: %x, %v", stored(s, f.IDBPFBTF), err)
	}
}
