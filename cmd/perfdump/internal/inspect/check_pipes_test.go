package inspect_test

import (
	"encoding/binary"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

// wantReaders checks which versions print all of a recording's samples: by the verdicts, and by each perf at hand.
func wantReaders(t *testing.T, data []byte, samples int, want string) {
	t.Helper()
	path := save(t, data)
	verdicts := examine(t, path).Perf

	var readers []string
	for _, verdict := range verdicts {
		if !verdict.Refuses {
			readers = append(readers, verdict.Version)
		}
	}
	if got := strings.Join(readers, " "); got != want {
		t.Errorf("the readers are %q, want %q: %+v", got, want, verdicts)
	}

	t.Run("perf", func(t *testing.T) {
		for _, verdict := range verdicts {
			out, err := testenv.Perf(t, verdict.Version, "script", "-f", "-F", "ip", "-i", path).Output()
			reads := err == nil && len(strings.Fields(string(out))) == samples
			if reads == verdict.Refuses {
				t.Errorf("perf %s reads it: %t (%v), but the verdict is %+v", verdict.Version, reads, err, verdict)
			}
		}
	})
}

func TestPerf61MisreadsTheFirstIDsOfSmallAttrsInABigEndianPipe(t *testing.T) {
	const all, newer = "6.1 6.12 7.3", "6.12 7.3"
	index := &records.IDIndex{Entries: []records.IDIndexEntry{{ID: 1}}}
	comm := &records.Comm{PID: 7, TID: 7, Comm: []byte("x"), SampleID: records.SampleID{ID: 1, Time: 1}}

	for _, c := range []struct {
		name     string
		events   uint64
		attrSize uint32
		sampleID uint64
		first    records.Body
		readers  string
	}{
		{name: "one event", events: 1, attrSize: 112, sampleID: 1, readers: all},
		{name: "one event in an index", events: 1, attrSize: 112, sampleID: 1, first: index, readers: newer},
		{name: "an id before byte 128", events: 2, attrSize: 112, sampleID: 2, readers: newer},
		{name: "an id at byte 128", events: 2, attrSize: 112, sampleID: 3, readers: all},
		{name: "an id in a trailer", events: 2, attrSize: 112, sampleID: 3, first: comm, readers: newer},
		{name: "attrs of its own size", events: 2, attrSize: 128, sampleID: 1, first: index, readers: all},
	} {
		t.Run(c.name, func(t *testing.T) {
			meta := perfdata.Meta{ByteOrder: header.BigEndian}
			for i := range c.events {
				attr := header.Attr{
					Type: header.TypeSoftware, Size: c.attrSize, SamplePeriod: 1, Flags: header.FlagSampleIDAll,
					SampleType: header.SampleIdentifier | header.SampleIP | header.SampleTime,
				}
				meta.Events = append(meta.Events, header.Event{Attr: attr, IDs: []uint64{10*i + 1, 10*i + 2, 10*i + 3}})
			}

			// The records are put together here, since a writer adds others that have ids.
			data := binary.BigEndian.AppendUint64([]byte("2ELIFREP"), header.PipeSize)
			for _, event := range meta.Events {
				data = appendRecords(t, data, meta, &records.Attr{Attr: event.Attr, IDs: event.IDs})
			}
			if c.first != nil {
				data = appendRecords(t, data, meta, c.first)
			}
			data = appendRecords(t, data, meta, &records.Sample{ID: c.sampleID, IP: 1, Time: 2})
			wantReaders(t, data, 1, c.readers)
		})
	}
}

func appendRecords(t *testing.T, data []byte, meta perfdata.Meta, bodies ...records.Body) []byte {
	t.Helper()
	schema := records.NewSchema(meta.ByteOrder, meta.Events)
	for _, body := range bodies {
		var err error
		data, err = schema.Append(data, body)
		if err != nil {
			t.Fatal(err)
		}
	}
	return data
}

func TestAPipeNeedsItsCompressionFeatureOnlyBeforeItsCompressedRecords(t *testing.T) {
	attr := header.Attr{Type: header.TypeSoftware, SamplePeriod: 1, SampleType: header.SampleIP}
	meta := perfdata.Meta{Events: []header.Event{{Attr: attr}}}
	sample := &records.Sample{IP: 1}
	start := marshal(t, meta, &writer.Options{Pipe: true}, sample)

	// A zstd frame with a window of 2 MiB, and a block that holds the 16 bytes of the sample as they are.
	frame := []byte("\x28\xb5\x2f\xfd\x00\x58" + "\x80\x00\x00")
	compressed := &records.Compressed{Data: appendRecords(t, frame, meta, sample)}
	feature := func(mmapLen uint32) records.Body {
		const compressedFeature, version, zstd, level, ratio = 27, 0, 1, 1, 1
		data, _ := binary.Append(nil, binary.LittleEndian, []uint32{version, zstd, level, ratio, mmapLen, 0})
		return &records.Feature{FeatID: compressedFeature, Data: data}
	}

	t.Run("after a sample", func(t *testing.T) {
		wantReaders(t, appendRecords(t, start, meta, feature(1<<16), compressed), 2, "6.1 6.12 7.3")
	})
	t.Run("after a sample, with an odd buffer size", func(t *testing.T) {
		wantReaders(t, appendRecords(t, start, meta, feature(1<<16+1), compressed), 2, "6.1 6.12")
	})
	t.Run("after a compressed record", func(t *testing.T) {
		wantReaders(t, appendRecords(t, start, meta, compressed, feature(1<<16)), 2, "")
	})
}
