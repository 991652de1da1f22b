package header_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	w "github.com/goperfdata/go-perfdata/internal/testkit/wiretest"
)

var (
	magic    = w.ByOrder{Little: "PERFILE2", Big: "2ELIFREP"}
	sections = w.L{80, 1, 2, 3, 4, 5, 6}
)

func TestFileHeaderForms(t *testing.T) {
	file := func(size uint64, features header.Bitmap) header.File {
		return header.File{
			Size: size, AttrSize: 80, Features: features,
			Attrs: header.Section{Offset: 1, Size: 2}, Data: header.Section{Offset: 3, Size: 4}, EventTypes: header.Section{Offset: 5, Size: 6},
		}
	}
	for _, c := range []struct {
		name              string
		bytes             w.L
		want              header.File
		version1, words32 bool
	}{
		{"pipe", w.L{magic, 16}, header.File{Size: 16}, false, false},
		{"PERFFILE pipe", w.L{"PERFFILE", 16}, header.File{Size: 16}, true, false},
		{"PERFFILE without bitmap", w.L{"PERFFILE", 72, sections}, file(72, header.Bitmap{}), true, false},
		{"64-bit writer", w.L{magic, 104, sections, uint64(1<<34 | 8), 0, 2, 0}, file(104, header.Bitmap{1<<34 | 8, 0, 2}), false, false},
		{"32-bit writer", w.L{magic, 104, sections, w.U32(8), w.U32(4), 0, w.U32(2), w.U32(0), 0}, file(104, header.Bitmap{1<<34 | 8, 0, 2}), false, true},
		{"32-bit writer before HOSTNAME", w.L{magic, 104, sections, w.U32(4), w.Zeros(28)}, file(104, header.Bitmap{4}), false, true},
	} {
		w.EachOrder(t, c.name, func(t *testing.T, order header.ByteOrder) {
			b, want := w.Bytes(order, c.bytes), c.want
			want.ByteOrder, want.Version1, want.Words32 = order, c.version1, c.words32 && order == header.BigEndian
			var got header.File
			if err := got.Decode(b); err != nil || got != want {
				t.Errorf("got %+v, %v; want %+v", got, err, want)
			}
			if again, err := want.Append(nil); err != nil || !bytes.Equal(again, b) {
				t.Errorf("Append gives %x, %v; want %x", again, err, b)
			}
			for n := 1; n < len(b); n++ {
				if err := got.Decode(b[:n]); !errors.Is(err, header.ErrTruncated) {
					t.Errorf("%d bytes: %v", n, err)
				}
			}
		})
	}
}

func TestBadFileHeader(t *testing.T) {
	for b, want := range map[string]error{
		"": header.ErrNotPerfData, "\x7fELF....": header.ErrNotPerfData, string(w.Bytes(0, magic, 96, w.Zeros(88))): header.ErrCorrupt,
	} {
		err := new(header.File).Decode([]byte(b))
		if _, ok := errors.AsType[*header.FormatError](err); !ok || !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", b, err, want)
		}
	}
}

func TestBitmapYieldsBitsInTableOrder(t *testing.T) {
	var m header.Bitmap
	for _, bit := range []uint8{255, 3, 64} {
		m.Set(bit)
	}
	if got := slices.Collect(m.All()); m != (header.Bitmap{8, 1, 0, 1 << 63}) || !slices.Equal(got, []uint8{3, 64, 255}) {
		t.Errorf("%x has %v", m, got)
	}
}
