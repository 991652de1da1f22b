package tracefmt_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/header"
	w "github.com/goperfdata/go-perfdata/internal/testkit/wiretest"
)

const (
	printFormat = "name: print\nID: 5\nformat:\n\tfield:char buf[];\toffset:8;\tsize:0;\tsigned:0;\n"
	execFormat  = `name: exec
ID: 300
format:
	field:unsigned short common_type;	offset:0;	size:2;	signed:0;

	field:__data_loc char[] filename;	offset:4;	size:4;	signed:0;
	field:__rel_loc u16[] ports;	offset:8;	size:4;	signed:0;
	field:pid_t pids[2];	offset:12;	size:8;	signed:1;
	field:void * at;	offset:20;	size:8;	signed:0;

print fmt: "filename=%s
ID: 7", __get_str(filename)
`
)

var sameData = cmp.Options{cmpopts.IgnoreUnexported(tracefmt.Data{}), cmpopts.EquateEmpty()}

func tracingData(order header.ByteOrder, version string, formats ...string) []byte {
	parts := w.L{
		"\x17\x08\x44tracing", version, "\x00", w.U8(order), w.U8(8), w.U32(4096),
		"header_page\x00", 4, "page", "header_event\x00", 5, "event",
		w.U32(1), len(printFormat), printFormat, w.U32(1), "sched\x00", w.U32(len(formats)),
	}
	for _, text := range formats {
		parts = append(parts, len(text), text)
	}
	parts = append(parts, w.U32(4), "syms", w.U32(6), "printk")
	if version == "0.6" {
		parts = append(parts, 7, "1 init\n")
	}
	return w.Bytes(order, parts)
}

func TestParseAndAppend(t *testing.T) {
	for version, cmdlines := range map[string]string{"0.5": "", "0.6": "1 init\n"} {
		w.EachOrder(t, version, func(t *testing.T, order header.ByteOrder) {
			blob := tracingData(order, version, execFormat)
			d, err := tracefmt.Parse(append(bytes.Clone(blob), 0, 0, 0, 0, 0, 0, 0)) // as padded in a pipe
			if err != nil {
				t.Fatal(err)
			}
			want := &tracefmt.Data{
				Version: version, ByteOrder: order, LongSize: 8, PageSize: 4096, HeaderPage: "page", HeaderEvent: "event",
				Ftrace: []string{printFormat}, Systems: []tracefmt.System{{Name: "sched", Formats: []string{execFormat}}},
				Kallsyms: "syms", PrintkFormats: "printk", SavedCmdlines: cmdlines,
			}
			if diff := cmp.Diff(want, d, sameData); diff != "" {
				t.Error(diff)
			}
			if got, err := want.Append(nil); err != nil || !bytes.Equal(got, blob) {
				t.Errorf("Append = %q, %v; want %q", got, err, blob)
			}
			f := d.Format(300)
			if f == nil || f.System != "sched" || f.Name != "exec" || f.PrintFmt != "\"filename=%s\nID: 7\", __get_str(filename)" ||
				!f.Fields[0].Common() || f.Field("at").Common() || f.Field("none") != nil {
				t.Errorf("Format(300) = %+v", f)
			}
			if d.Format(5).System != "ftrace" || d.Format(7) != nil {
				t.Errorf("Format(5) = %+v, Format(7) = %+v", d.Format(5), d.Format(7))
			}
		})
	}
}

func TestBadFormatSpoilsOnlyItself(t *testing.T) {
	for _, bad := range []string{"name: x\n", "ID: 1\nfield:int x;\tsize:4;\n", "ID: 1\nfield:int x;\toffset:-1;\tsize:4;\n"} {
		var set features.Set
		set.PutSection(features.Section{ID: features.IDTracingData, Data: tracingData(header.BigEndian, "0.6", bad, execFormat)})
		d, err := tracefmt.FromFeatures(set)
		if _, ok := errors.AsType[*header.FormatError](err); !ok || !errors.Is(err, header.ErrCorrupt) || d.Format(300) == nil || d.Format(1) != nil {
			t.Errorf("%q: error %v, sound format %v", bad, err, d.Format(300))
		}
	}
}

func TestCutDataIsTruncated(t *testing.T) {
	blob := tracingData(header.LittleEndian, "0.5", execFormat)
	for n := range blob {
		if d, err := tracefmt.Parse(blob[:n]); d == nil || !errors.Is(err, header.ErrTruncated) {
			t.Fatalf("%d bytes: %v", n, err)
		}
	}
}

func FuzzTracingData(f *testing.F) {
	for _, order := range w.Orders {
		raw := w.Bytes(order, w.U32(300), w.U32(3<<16|28), w.U32(2<<16|20), w.U32(-1), w.U32(2), 0x1000, "sh\x00\x00", w.U16(80))
		f.Add(tracingData(order, "0.5"), execFormat, raw)
		f.Add(tracingData(order, "0.6", execFormat), printFormat, raw)
	}
	f.Fuzz(func(t *testing.T, blob []byte, format string, raw []byte) {
		d, err := tracefmt.Parse(blob)
		if err != nil {
			if !errors.Is(err, header.ErrCorrupt) && !errors.Is(err, header.ErrTruncated) {
				t.Fatalf("error without a cause: %v", err)
			}
			return
		}
		// A mutation inside the blob rarely keeps the lengths right, so one format is fuzzed apart.
		d.Ftrace = append(d.Ftrace, format)
		encoded, err := d.Append(nil)
		if err != nil {
			t.Fatal(err)
		}
		again, _ := tracefmt.Parse(encoded)
		if diff := cmp.Diff(d, again, sameData); diff != "" {
			t.Fatal(diff)
		}
		for id := range uint64(400) {
			if again.Format(id) == nil {
				continue
			}
			for _, field := range again.Format(id).Fields {
				v, err := field.Value(raw)
				if err != nil && !errors.Is(err, header.ErrTruncated) || !json.Valid(v.AppendJSON(nil)) {
					t.Fatalf("%+v = %s, %v", field, v.AppendJSON(nil), err)
				}
			}
		}
	})
}
