package perfdata_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

func eachRecording(t *testing.T, test func(*testing.T, testenv.Recording)) {
	for _, rec := range testenv.Recordings(t) {
		t.Run(rec.Name, func(t *testing.T) {
			t.Parallel()
			test(t, rec)
		})
	}
}

func checksum(t testing.TB, r *perfdata.Reader) (count, sum uint64) {
	var s records.Sample
	for r.Next() {
		if r.Record().Type() != records.TypeSample {
			continue
		}
		if err := s.Decode(r.Record()); err != nil {
			t.Fatal(err)
		}
		count, sum = count+1, sum+s.IP+uint64(uint32(s.TID))+s.Time
		for _, pc := range s.Callchain {
			sum += pc
		}
	}
	return count, sum
}

func TestRecordingsGiveTheirCountAndChecksum(t *testing.T) {
	eachRecording(t, func(t *testing.T, want testenv.Recording) {
		for _, order := range []perfdata.Order{perfdata.FileOrder, perfdata.TimeOrder} {
			eachBackend(t, want.Path, order, func(t *testing.T, r *perfdata.Reader) {
				if count, sum := checksum(t, r); count != want.Samples || sum != want.Checksum {
					t.Errorf("order %d: got %d %016x, want %d %016x", order, count, sum, want.Samples, want.Checksum)
				}
				if _, damaged := errors.AsType[*perfdata.FormatError](r.Err()); damaged == want.Whole || want.Whole && r.Err() != nil {
					t.Errorf("order %d: whole is %v, but the error is %v", order, want.Whole, r.Err())
				}
			})
		}
	})
}

// copyStored passes a recording through the writer, and returns what went wrong in either.
func copyStored(f *perfdata.File, create func(*writer.Options) (*writer.Writer, error)) error {
	layout, err := f.Layout()
	if err != nil {
		return err
	}
	w, err := create(&writer.Options{Like: layout})
	if err != nil {
		return err
	}
	defer w.Abort()
	r := f.Records(perfdata.Stored)
	for r.Next() {
		if err := w.Copy(r.Record()); err != nil {
			return err
		}
	}
	if err := r.Err(); err != nil {
		return err
	}
	return w.Close()
}

// contents returns the files at or under path by their relative names.
func contents(t testing.TB, root string) map[string][]byte {
	files := map[string][]byte{}
	err := filepath.WalkDir(root, func(path string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() {
			files[path[len(root):]], err = os.ReadFile(path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func sameBytes(t testing.TB, what string, got, want []byte) {
	t.Helper()
	if bytes.Equal(got, want) {
		return
	}
	at := 0
	for at < min(len(got), len(want)) && got[at] == want[at] {
		at++
	}
	t.Fatalf("%s: %d bytes, want %d; at %#x:\n got %.32x\nwant %.32x", what, len(got), len(want), at, got[at:], want[at:])
}

func wantSameCopy(t *testing.T, path string) {
	t.Helper()
	f, out := open(t, path), filepath.Join(t.TempDir(), "copy")
	if err := copyStored(f, func(o *writer.Options) (*writer.Writer, error) { return writer.Create(out, f.Meta(), o) }); err != nil {
		t.Fatal(err)
	}
	got, want := contents(t, out), contents(t, path)
	if len(got) != len(want) {
		t.Errorf("the copy has %d files, want %d", len(got), len(want))
	}
	for name := range want {
		sameBytes(t, "copy"+name, got[name], want[name])
	}
}

func TestStoredRecordsCopyToTheSameBytes(t *testing.T) {
	eachRecording(t, func(t *testing.T, rec testenv.Recording) {
		if rec.Whole {
			wantSameCopy(t, rec.Path)
		}
	})
}

// checkRecords holds each record that decodes to two laws: patching it back
// gives its bytes, and its canonical form gives its value. It returns why others did not decode.
func checkRecords(t testing.TB, r *perfdata.Reader) (undecoded []error) {
	var first, second records.Decoder
	var b, again []byte
	for r.Next() {
		rec := r.Record()
		body, err := first.Decode(rec)
		if err != nil {
			undecoded = append(undecoded, err)
			continue
		}
		if b, err = rec.Schema.Patch(b[:0], rec, body); err != nil {
			if strings.Contains(err.Error(), "told apart") {
				undecoded = append(undecoded, err) // the events disagree on where the id is, which perf refuses too
				continue
			}
			t.Fatalf("%v: patching %.200x: %v", rec.Pos, rec.Bytes, err)
		}
		sameBytes(t, "patched "+rec.Type().String(), b, rec.Bytes)
		if b, err = rec.Schema.Append(b[:0], body); err != nil {
			undecoded = append(undecoded, err) // padding can take a record past the largest size
			continue
		}
		canonical, err := second.Decode(&records.Record{Bytes: b, Schema: rec.Schema})
		if err != nil {
			t.Fatalf("%v: the canonical form of %.200x: %v", rec.Pos, rec.Bytes, err)
		}
		if again, err = rec.Schema.Append(again[:0], canonical); err != nil {
			t.Fatal(err)
		}
		sameBytes(t, "canonical "+rec.Type().String(), again, b)
		if !bytes.Equal(b, rec.Bytes) && !sameValue(rec.Schema, body, canonical) {
			t.Fatalf("%v: the canonical form has another value:\n%s", rec.Pos, cmp.Diff(body, canonical))
		}
	}
	return undecoded
}

// sameValue allows for what the encoder is documented to add: an id for 0, and padding after a blob.
func sameValue(schema *records.Schema, a, b records.Body) bool {
	return reflect.DeepEqual(a, b) || cmp.Equal(a, b,
		cmp.FilterPath(func(p cmp.Path) bool { return p.Last().String() == ".ID" }, cmp.Comparer(func(x, y uint64) bool {
			_, known := schema.EventByID(x | y)
			return x == y || min(x, y) == 0 && known
		})),
		cmp.FilterPath(func(p cmp.Path) bool { return p.Last().String() == ".Scale" }, cmp.Comparer(func(x, y float64) bool { return x == y || x != x && y != y })),
		cmp.FilterValues(func(x, y []uint64) bool { return len(x)+len(y) == 0 }, cmp.Ignore()),
		cmp.FilterValues(func(x, y records.Callchain) bool { return len(x)+len(y) == 0 }, cmp.Ignore()),
		cmp.FilterValues(func(x, y []records.Branch) bool { return len(x)+len(y) == 0 }, cmp.Ignore()),
		cmp.FilterValues(func(x, y []records.Count) bool { return len(x)+len(y) == 0 }, cmp.Ignore()),
		cmp.Comparer(func(x, y []byte) bool {
			return max(len(x), len(y))-min(len(x), len(y)) < 64 && bytes.Equal(bytes.TrimRight(x, "\x00"), bytes.TrimRight(y, "\x00"))
		}))
}

// checkFeatures is checkRecords for features.
func checkFeatures(t testing.TB, meta perfdata.Meta) (undecoded []error) {
	for _, sec := range meta.Features.Sections() {
		set := meta.Features
		f, err := set.Decode(sec.ID)
		if err != nil {
			undecoded = append(undecoded, err)
			continue
		}
		if err := set.Patch(f); err != nil {
			t.Fatal(err)
		}
		patched, _ := set.Section(sec.ID)
		sameBytes(t, "patched "+sec.ID.String(), patched.Data, sec.Data)
		if err := set.Reencode(sec.ID, sec.ByteOrder); err != nil {
			t.Fatal(err)
		}
		if canonical, err := set.Decode(sec.ID); err != nil || !reflect.DeepEqual(f, canonical) {
			t.Fatalf("the canonical form of %v: %v\n%s", sec.ID, err, cmp.Diff(f, canonical))
		}
	}
	return undecoded
}

func TestRecordsAndFeaturesSurviveDecodingAndEncoding(t *testing.T) {
	eachRecording(t, func(t *testing.T, rec testenv.Recording) {
		f := open(t, rec.Path)
		errs := append(checkRecords(t, f.Records(perfdata.FileOrder)), checkFeatures(t, f.Meta())...)
		if len(errs) > 0 {
			t.Errorf("%d do not decode; the first: %v", len(errs), errs[0])
		}
	})
}

func checkOrders(t testing.TB, f *perfdata.File) {
	t.Helper()
	byFile, byTime := f.Records(perfdata.FileOrder), f.Records(perfdata.TimeOrder)
	want, got := drain(byFile), drain(byTime)
	slices.Sort(want)
	slices.Sort(got)
	if !slices.Equal(got, want) || (byFile.Err() == nil) != (byTime.Err() == nil) {
		t.Fatalf("time order has %d records and %v; file order has %d and %v", len(got), byTime.Err(), len(want), byFile.Err())
	}
}

func TestBothOrdersYieldTheSameRecords(t *testing.T) {
	eachRecording(t, func(t *testing.T, rec testenv.Recording) { checkOrders(t, open(t, rec.Path)) })
}
