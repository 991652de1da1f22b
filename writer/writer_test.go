package writer_test

import (
	"bytes"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func open(t testing.TB, path string) *perfdata.File {
	t.Helper()
	f, err := perfdata.Open(path, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.Close() })
	return f
}

// A form is one of the ways to write the same recording.
type form struct {
	name     string
	opts     writer.Options
	reencode bool
	swap     bool // to big-endian
}

var forms = []form{
	{name: "file"},
	{name: "pipe", opts: writer.Options{Pipe: true}},
	{name: "zstd", opts: writer.Options{Zstd: 1}},
	{name: "zstd-pipe", opts: writer.Options{Pipe: true, Zstd: 3}},
	{name: "reencoded", reencode: true},
	{name: "big-endian", reencode: true, swap: true},
}

// convert writes f in another form, with attrs of the smallest size.
func convert(t testing.TB, f *perfdata.File, to form) (string, error) {
	meta, path := f.Meta(), filepath.Join(t.TempDir(), "out.data")
	if to.swap {
		meta.ByteOrder = header.BigEndian
	}
	for i := range meta.Events {
		meta.Events[i].Attr.Size = 0
	}
	w, err := writer.Create(path, meta, &to.opts)
	if err != nil {
		return "", err
	}
	defer w.Abort()
	var d records.Decoder
	for r := f.Records(perfdata.FileOrder); err == nil && r.Next(); {
		if to.reencode {
			err = w.Write(must(d.Decode(r.Record())))
		} else {
			err = w.Copy(r.Record())
		}
	}
	return path, errors.Join(err, w.Close())
}

func names(f *perfdata.File) (all []string) {
	for _, e := range f.Meta().Events {
		all = append(all, e.Name)
	}
	return all
}

func TestEveryRecordingKeepsItsSamplesInEveryForm(t *testing.T) {
	for _, want := range testenv.Recordings(t) {
		t.Run(want.Name, func(t *testing.T) {
			t.Parallel()
			in := open(t, want.Path)
			for _, to := range forms {
				path, err := convert(t, in, to)
				// Other producers have features that no pipe holds, or that cannot be decoded and so not swapped.
				if foreign := strings.Contains(want.Name, "/"); err != nil && foreign &&
					(to.opts.Pipe && strings.Contains(err.Error(), "a pipe carries") || to.swap && errors.As(err, new(*perfdata.FormatError))) {
					t.Logf("%s: %v", to.name, err)
					continue
				}
				if err != nil {
					t.Fatalf("%s: %v", to.name, err)
				}
				out := open(t, path)
				var count, sum uint64
				var s records.Sample
				for rec := range testenv.Each(t, out.Records(perfdata.TimeOrder)) {
					if rec.Type() == records.TypeSample {
						must(0, s.Decode(rec))
						count, sum = count+1, sum+s.IP+uint64(uint32(s.TID))+s.Time
						for _, pc := range s.Callchain {
							sum += pc
						}
					}
				}
				if count != want.Samples || sum != want.Checksum || !slices.Equal(names(out), names(in)) {
					t.Errorf("%s: %d %016x %q, want %d %016x %q", to.name, count, sum, names(out), want.Samples, want.Checksum, names(in))
				}
			}
		})
	}
}

const layout = header.SampleIdentifier | header.SampleIP | header.SampleTID | header.SampleTime | header.SamplePeriod

func twoEvents() perfdata.Meta {
	return perfdata.Meta{Events: []header.Event{
		{Name: "cpu-clock", Attr: header.Attr{Type: header.TypeSoftware, SampleType: layout, Flags: header.FlagSampleIDAll}},
		{Name: "page-faults", Attr: header.Attr{Type: header.TypeSoftware, Config: 2, SampleType: layout | header.SampleRaw, Flags: header.FlagSampleIDAll}},
	}}
}

func sample(event int, time uint64) *records.Sample {
	return &records.Sample{Misc: records.ModeUser, Event: event, IP: 0x1000 + time, PID: 7, TID: 8, Time: time, Period: 10 * time}
}

// noise returns samples that do not compress, some of them larger than a chunk.
func noise() (bodies []records.Body) {
	random := rand.NewChaCha8([32]byte{})
	for i, size := range []int{4, 30004, 65404, 59900, 4, 65404, 65404, 12} {
		s := sample(1, uint64(i+1))
		s.Raw = make([]byte, size)
		must(random.Read(s.Raw))
		bodies = append(bodies, s)
	}
	return bodies
}

func stored(t testing.TB, f *perfdata.File, of records.Type) (all []*records.Record) {
	t.Helper()
	for rec := range testenv.Each(t, f.Records(perfdata.Stored)) {
		if rec.Type() == of {
			all = append(all, rec.Clone())
		}
	}
	return all
}

func TestCreateNewAndMarshalWriteTheSameBytes(t *testing.T) {
	for _, to := range forms[:4] {
		want := must(writer.Marshal(twoEvents(), &to.opts, noise()...))
		var stream bytes.Buffer
		path := filepath.Join(t.TempDir(), "out.data")
		for _, w := range []*writer.Writer{must(writer.Create(path, twoEvents(), &to.opts)), must(writer.New(&stream, twoEvents(), &to.opts))} {
			for _, b := range noise() {
				must(0, w.Write(b))
			}
			must(0, w.Close())
			if err := w.Write(sample(0, 1)); !errors.Is(err, fs.ErrClosed) || w.Written() != int64(len(noise())) {
				t.Errorf("%s: after Close, %v and %d records", to.name, err, w.Written())
			}
		}
		if !bytes.Equal(stream.Bytes(), want) || !bytes.Equal(must(os.ReadFile(path)), want) {
			t.Errorf("%s: the bytes differ", to.name)
		}
	}
}

func TestAttrsGetTheSmallestSizeThatHoldsThemAll(t *testing.T) {
	meta := twoEvents()
	for _, size := range []uint64{64, 104} {
		b := must(writer.Marshal(meta, nil, sample(0, 1)))
		attrs := header.LittleEndian.Uint64(b[24:])
		if stride, first := header.LittleEndian.Uint64(b[16:]), header.LittleEndian.Uint32(b[attrs+4:]); stride != size+16 || uint64(first) != size {
			t.Errorf("attr_size %d and attr.size %d, want attrs of %d", stride, first, size)
		}
		meta.Events[1].Attr.SampleRegsIntr = 1
	}
}

func TestRefusedRecordCostsOnlyItself(t *testing.T) {
	var out bytes.Buffer
	w := must(writer.New(&out, twoEvents(), nil))
	huge := sample(1, 1)
	huge.Raw = make([]byte, 1<<16)
	foreign := &records.Record{Bytes: []byte{0, 0, 0, 68, 0, 0, 0, 8}, Schema: records.NewSchema(header.BigEndian, nil)}
	for i, err := range []error{w.Write(huge), w.Write(sample(2, 1)), w.Copy(foreign), w.Copy(&records.Record{})} {
		if err == nil {
			t.Errorf("record %d was taken", i)
		}
	}
	must(0, errors.Join(w.Write(sample(0, 1)), w.Close()))
	if got := stored(t, must(perfdata.FromBytes(out.Bytes(), nil)), records.TypeSample); len(got) != 1 {
		t.Errorf("%d samples", len(got))
	}
}

func TestSampleThatWouldPassForAnotherEventsIsRefused(t *testing.T) {
	meta := twoEvents()
	for i := range meta.Events {
		meta.Events[i].Attr.SampleType = header.SampleIP
	}
	if _, err := writer.Marshal(meta, nil, sample(1, 1)); err == nil {
		t.Error("no field ties the sample to the second event, yet it was written")
	}
}

func TestSampleTimesFollowTheRecords(t *testing.T) {
	meta := twoEvents()
	must(0, meta.Features.Put(&features.SampleTime{First: 1, Last: 100}))
	var got features.SampleTime
	must(0, must(perfdata.FromBytes(must(writer.Marshal(meta, nil, sample(0, 9), sample(1, 5), sample(0, 7))), nil)).Meta().Features.Get(&got))
	if got != (features.SampleTime{First: 5, Last: 9}) {
		t.Errorf("got %+v", got)
	}
}

func TestAuxtraceIndexMovesWithTheData(t *testing.T) {
	trace := &records.Auxtrace{Data: []byte("12345678")}
	path := filepath.Join(t.TempDir(), "in.data")
	must(0, os.WriteFile(path, must(writer.Marshal(twoEvents(), nil, sample(0, 1), trace, sample(0, 2), trace)), 0o600))
	in := open(t, path)
	w := must(writer.Create(path, in.Meta(), &writer.Options{Like: must(in.Layout())}))
	for _, rec := range stored(t, in, records.TypeAuxtrace) {
		must(0, w.Copy(rec))
	}
	must(0, w.Close())
	for _, f := range []*perfdata.File{in, open(t, path)} {
		var got, want features.Auxtrace
		for _, rec := range stored(t, f, records.TypeAuxtrace) {
			want.Entries = append(want.Entries, features.AuxtraceEntry{FileOffset: uint64(rec.Pos.Offset), Size: 48})
		}
		if err := f.Meta().Features.Get(&got); err != nil || len(got.Entries) != 2 || !cmp.Equal(got, want) {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
	}
}

func TestPipeLeavesFeaturesUnpaddedAndPadsBuildIDs(t *testing.T) {
	meta := twoEvents()
	must(0, meta.Features.Put(&features.Hostname{Name: "h"}))
	must(0, meta.Features.Put(&features.BuildID{Entries: []features.BuildIDEntry{{PID: -1, BuildID: make([]byte, 20), Filename: "/bin/a"}}}))
	f := must(perfdata.FromBytes(must(writer.Marshal(meta, &writer.Options{Pipe: true})), nil))
	if host, id := stored(t, f, records.TypeFeature)[0], stored(t, f, records.TypeBuildID)[0]; len(host.Bytes) != 16+4+64 || len(id.Bytes)%8 != 0 {
		t.Errorf("HOSTNAME has %d bytes and BUILD_ID %d", len(host.Bytes), len(id.Bytes))
	}
}

func TestFileFromAPipeHasItsMetadataOnlyInSections(t *testing.T) {
	for _, name := range []string{"6.12-tracepoint-pipe.data", "6.12-inject.data", "7.3-zstd-pipe.data"} {
		f := open(t, must(convert(t, open(t, testenv.Own(t, name)), form{})))
		for _, of := range []records.Type{records.TypeAttr, records.TypeFeature, records.TypeTracingData} {
			if n := len(stored(t, f, of)); n > 0 {
				t.Errorf("%s: %d %v records are left", name, n, of)
			}
		}
		if set := f.Meta().Features; set.Arch() != "x86_64" || set.Has(features.IDCompressed) {
			t.Errorf("%s: arch %q, or a COMPRESSED feature without compression", name, set.Arch())
		}
	}
}

func TestFeatureAfterTheStartOfAPipeIsKept(t *testing.T) {
	for _, first := range []records.Body{sample(0, 1), &records.Stat{ID: 1}, &records.Auxtrace{}, &records.FinishedRound{}} {
		b := must(writer.Marshal(twoEvents(), &writer.Options{Pipe: true}, first))
		b = must(records.NewSchema(header.LittleEndian, nil).Append(b, &records.Feature{FeatID: uint64(features.IDHostname), Data: []byte("\x05\x00\x00\x00late\x00")}))
		if got := open(t, must(convert(t, must(perfdata.FromBytes(b, nil)), form{}))).Meta().Features.Hostname(); got != "late" {
			t.Errorf("after %v: host name %q", first.Type(), got)
		}
	}
}

// rewrite keeps the arrangement of f, and compresses or decompresses it.
func rewrite(t testing.TB, f *perfdata.File, level int) string {
	path := filepath.Join(t.TempDir(), "out.data")
	w := must(writer.Create(path, f.Meta(), &writer.Options{Like: must(f.Layout()), Zstd: level}))
	for rec := range testenv.Each(t, f.Records(perfdata.FileOrder)) {
		must(0, w.Copy(rec))
	}
	must(0, w.Close())
	return path
}

func TestCompressionFeatureFollowsTheRecordsOfADirectory(t *testing.T) {
	for name, level := range map[string]int{"6.12-threads.data": 1, "7.3-threads-zstd.data": 0} {
		f := open(t, rewrite(t, open(t, testenv.Own(t, name)), level))
		if has, chunks := f.Meta().Features.Has(features.IDCompressed), stored(t, f, records.TypeCompressed); has != (level > 0) || has != (len(chunks) > 0) {
			t.Errorf("%s: the feature is %v with %d chunks", name, has, len(chunks))
		}
	}
}
