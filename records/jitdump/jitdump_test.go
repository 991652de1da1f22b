package jitdump_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/jittest"
	"github.com/goperfdata/go-perfdata/records/jitdump"
)

func everyRecord(opts jittest.Options) []byte {
	d := jittest.New(7, opts)
	d.Lines(0x1000, jittest.Row{Address: 0x1004, Line: 3, File: "a.js"}, jittest.Row{Address: 0x1000, Line: 2, File: "\xff"})
	d.Unwinding("frame", "hdr")
	d.Load(10, 0x1000, 8, "first")
	d.Record(9, 11, []byte("of a later version"))
	d.Load(20, 0x2000, 4, "second")
	d.Move(30, 0x1000, 0x3000, 8, 10)
	return d.Close(40).Bytes
}

func parse(t *testing.T, data []byte) *jitdump.Dump {
	t.Helper()
	d, err := jitdump.Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func names(d *jitdump.Dump) string {
	var all []string
	for _, load := range d.Loads {
		all = append(all, load.Name)
	}
	return strings.Join(all, " ")
}

func expectLines(t *testing.T, d *jitdump.Dump, load int, want ...jitdump.Line) {
	t.Helper()
	if got, err := d.Lines(&d.Loads[load]); err != nil || !slices.Equal(got, want) {
		t.Errorf("lines %v, %v; want %v", got, err, want)
	}
}

func TestEveryRecordInBothByteOrders(t *testing.T) {
	for _, big := range []bool{false, true} {
		data := everyRecord(jittest.Options{BigEndian: big, Cycles: true})
		d := parse(t, data)

		wantHeader := jitdump.Header{Version: 1, Machine: 62, PID: 7, Flags: jitdump.FlagArchTimestamp}
		wantMove := jitdump.Move{Time: 30, PID: 7, TID: 7, OldAddress: 0x1000, NewAddress: 0x3000, Size: 8, Index: 10}
		if d.Header != wantHeader || !slices.Equal(d.Moves, []jitdump.Move{wantMove}) || d.CloseTime != 40 {
			t.Errorf("header %+v, moves %+v, closed at %d", d.Header, d.Moves, d.CloseTime)
		}

		var got []string
		for _, l := range d.Loads {
			got = append(got, fmt.Sprintf("%d %d %#x %s %x %s", l.Time, l.PID, l.Address, l.Name, l.Code, l.Unwinding.EHFrame))
		}
		want := []string{"10 7 0x1000 first 9090909090909090 frame", "20 7 0x2000 second 90909090 "}
		if !slices.Equal(got, want) || string(d.Loads[0].Unwinding.EHFrameHeader) != "hdr" {
			t.Fatalf("loads %q, want %q", got, want)
		}

		expectLines(t, d, 0, jitdump.Line{File: "a.js", Line: 2}, jitdump.Line{Offset: 4, File: "a.js", Line: 3})
		expectLines(t, d, 1)

		code := uint64(bytes.Index(data, []byte("first")) + len("first\x00"))
		if d.LoadAt(code-1) != nil || d.LoadAt(code) != &d.Loads[0] || d.LoadAt(code+7) != &d.Loads[0] || d.LoadAt(code+8) != nil {
			t.Error("LoadAt does not find exactly the code")
		}
	}
}

func TestCutDumpGivesWhatIsWhole(t *testing.T) {
	d := jittest.New(7, jittest.Options{}).Load(10, 0x1000, 8, "whole")
	second := len(d.Bytes)
	d.Load(20, 0x2000, 8, "cut")

	// The load's type is 0, so its first four bytes cannot be told from the unused end of a file.
	for size := second + 5; size < len(d.Bytes); size++ {
		got, err := jitdump.Parse(d.Bytes[:size])
		var format *header.FormatError
		placed := errors.As(err, &format) && format.Pos.Offset == int64(second)
		if names(got) != "whole" || !errors.Is(err, header.ErrTruncated) || !placed {
			t.Errorf("%d bytes: %q, %v", size, names(got), err)
		}
	}
}

func TestBadHeaders(t *testing.T) {
	for want, change := range map[string]struct{ at, to byte }{
		"not a jitdump": {at: 0, to: 0},
		"version 3":     {at: 4, to: 3},
		"size 8":        {at: 8, to: 8},
		"truncated":     {at: 10, to: 1},
		"flags 0x2":     {at: 32, to: 2},
	} {
		data := everyRecord(jittest.Options{})
		data[change.at] = change.to
		if d, err := jitdump.Parse(data); d != nil || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("error %v, want %s", err, want)
		}
	}
}

func TestLoadsBehindDamageAreKept(t *testing.T) {
	d := jittest.New(7, jittest.Options{}).Load(10, 0x1000, 8, "before")
	damaged := len(d.Bytes)
	d.Load(20, 0x2000, 8, "lost").Load(30, 0x3000, 8, "after")
	d.Bytes[damaged+47] = 1 // the top of code_size

	got, err := jitdump.Parse(d.Bytes)
	want := fmt.Sprintf("offset %#x: JIT_CODE_LOAD.code_size", damaged)
	if names(got) != "before after" || !errors.Is(err, header.ErrCorrupt) || !strings.HasPrefix(err.Error(), want) {
		t.Errorf("%q, %v", names(got), err)
	}
}

// CPython's child writes out the parent's buffer, which starts anywhere in a record.
func TestBufferWrittenTwiceLosesNothing(t *testing.T) {
	for start := 41; start < 150; start++ {
		d := jittest.New(7, jittest.Options{}).Unwinding("frame", "hdr").Load(10, 0x1000, 8, "early").Load(20, 0x2000, 8, "buffered")
		d.Bytes = append(d.Bytes, d.Bytes[start:]...)
		d.Load(30, 0x3000, 8, "late")

		got, err := jitdump.Parse(d.Bytes)
		if err != nil || !strings.HasSuffix(names(got), "buffered late") {
			t.Errorf("buffer from %d: %q, %v", start, names(got), err)
		}
	}
}

func TestZerosAtTheEndAreNoDamage(t *testing.T) {
	data := append(everyRecord(jittest.Options{}), make([]byte, 1000)...)
	if got := names(parse(t, data)); got != "first second" {
		t.Errorf("loads %q", got)
	}
}

func TestLinesOfV8(t *testing.T) {
	for _, written := range []string{"/my app/a.js", "\x9a\x1b\x02\x00\x00\x00\x00\x00Q\xb7Ej"} {
		d := jittest.New(7, jittest.Options{V8: true})
		d.Lines(0x1000, jittest.Row{Address: 0x1040, Line: 1, File: written}, jittest.Row{Address: 0x1048, Line: 2, File: written})
		d.Load(10, 0x1000, 16, "JS:*get size /my app/a.js:1:13")

		const file = "/my app/a.js"
		expectLines(t, parse(t, d.Bytes), 0, jitdump.Line{File: file, Line: 1}, jitdump.Line{Offset: 8, File: file, Line: 2})
	}
}

func TestDamagedLineTableIsAnError(t *testing.T) {
	data := everyRecord(jittest.Options{})
	data[40+24+6] = 1 // the number of rows
	d := parse(t, data)
	if _, err := d.Lines(&d.Loads[0]); !errors.Is(err, header.ErrCorrupt) || !strings.HasPrefix(err.Error(), "offset 0x28") {
		t.Errorf("error %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(everyRecord(jittest.Options{}))
	f.Add(everyRecord(jittest.Options{BigEndian: true, V8: true}))

	f.Fuzz(func(t *testing.T, data []byte) {
		d, err := jitdump.Parse(data)
		if d == nil {
			if err == nil {
				t.Fatal("neither a dump nor an error")
			}
			return
		}

		for i := range d.Loads {
			load := &d.Loads[i]
			if !bytes.HasPrefix(data[load.CodeOffset:], load.Code) || (len(load.Code) > 0 && d.LoadAt(load.CodeOffset) != load) {
				t.Fatalf("load %d is not at its offset", i)
			}
			if lines, err := d.Lines(load); err != nil && lines != nil {
				t.Fatal("both lines and an error")
			}
		}
	})
}
