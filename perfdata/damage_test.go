package perfdata_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/goperfdata/go-perfdata/internal/fault"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// An arrival is a record, with the length that the file must have for it to be read.
type arrival struct {
	bytes string
	needs int
}

// walk finds the records of b[at:end] without the library. bounds has the offsets at which nothing is left open.
func walk(b []byte, at, end int) (all []arrival, bounds map[int]bool) {
	var stream []byte
	whole, unpacked := len(frame), 0
	bounds = map[int]bool{at: true}
	dec := must(zstd.NewReader(nil, zstd.WithDecoderConcurrency(1)))
	for open := false; at < end; bounds[at] = !open {
		rec := b[at:][:le.Uint16(b[at+6:])]
		start, payload := at+8, rec[8:]
		at += len(rec)
		switch records.Type(le.Uint32(rec)) {
		case records.TypeCompressed2:
			start, payload = start+8, payload[8:][:le.Uint64(payload)]
		case records.TypeCompressed:
		default:
			all = append(all, arrival{string(rec), at})
			continue
		}
		start -= len(stream)
		for stream = append(stream, payload...); whole < len(stream); {
			whole += 3 + (int(stream[whole])|int(stream[whole+1])<<8|int(stream[whole+2])<<16)>>3
			out := must(dec.DecodeAll(slices.Concat(stream[:whole], []byte{1, 0, 0}), nil))[unpacked:]
			for len(out) >= 8 && int(le.Uint16(out[6:])) <= len(out) {
				n := int(le.Uint16(out[6:]))
				all, out, unpacked = append(all, arrival{string(out[:n]), start + whole}), out[n:], unpacked+n
			}
			open = len(out) > 0
		}
	}
	return all, bounds
}

// checkCut compares what r delivers with the records that end at or before the cut.
func checkCut(t *testing.T, r *perfdata.Reader, all []arrival, cut int, clean bool) {
	t.Helper()
	var want []string
	for _, a := range all {
		if a.needs <= cut {
			want = append(want, a.bytes)
		}
	}
	if got := drain(r); !slices.Equal(got, want) {
		t.Fatalf("cut at %d: %d records, want %d; %v", cut, len(got), len(want), r.Err())
	}
	if !errors.Is(r.Err(), either(clean, nil, perfdata.ErrTruncated)) {
		t.Fatalf("cut at %d: clean is %v, but the error is %v", cut, clean, r.Err())
	}
}

func TestCutAtEveryOffset(t *testing.T) {
	slow(t)
	for _, name := range []string{"6.1-small.data", "6.12-pipe.data", "6.1-zstd.data", "7.3-zstd-pipe.data"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b, pipe := own(t, name), strings.Contains(name, "pipe")
			start, end := len(pipeHeader), len(b)
			if !pipe {
				start, end = int(le.Uint64(b[40:])), int(le.Uint64(b[40:])+le.Uint64(b[48:]))
			}
			all, bounds := walk(b, start, end)
			for cut := 1; cut <= len(b); cut++ {
				if cut > end+64 && cut < len(b) && cut%61 != 0 && strings.Contains(name, "zstd") {
					continue // the plain file covers cuts in the features, without a zstd window for each
				}
				var r *perfdata.Reader
				var f *perfdata.File
				var err error
				switch {
				case cut%31 == 0 && pipe:
					r, err = perfdata.NewReader(bytes.NewReader(b[:cut]), perfdata.FileOrder, nil)
				case cut%3 == 0:
					f, err = perfdata.NewFile(bytes.NewReader(b), int64(cut), nil)
				default:
					f, err = perfdata.FromBytes(b[:cut:cut], nil)
				}
				if err != nil {
					if cut >= start || !errors.Is(err, perfdata.ErrTruncated) {
						t.Fatalf("cut at %d: %v", cut, err)
					}
					continue
				}
				if r == nil {
					r = f.Records(perfdata.FileOrder)
				}
				checkCut(t, r, all, cut, cut == len(b) || pipe && bounds[cut])
			}
		})
	}
}

func TestCutInOneFileOfADirectoryDoesNotCostTheOthers(t *testing.T) {
	t.Parallel()
	three := samples(1, 2, 3)
	for _, member := range [][]byte{three, slices.Concat(chunk(frame, block(three[:30])), chunk2(block(three[30:48]), block(three[48:])))} {
		all, bounds := walk(member, 0, len(member))
		all = slices.Concat([]arrival{{bytes: string(record(records.TypeFinishedInit))}}, all, []arrival{{bytes: string(samples(4))}})
		dir := directoryOf(t, sorted, nil, samples(4))
		for cut := range len(member) + 1 {
			put(t, filepath.Join(dir, "data.0"), member[:cut])
			for _, order := range []perfdata.Order{perfdata.FileOrder, perfdata.TimeOrder} {
				f := must(perfdata.Open(dir, &perfdata.Options{Copy: cut%2 == 0}))
				checkCut(t, f.Records(order), all, cut, bounds[cut])
				f.Close()
			}
		}
	}
}

func TestFileThatShrinksGivesAnError(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("other systems refuse to shrink a mapped file, or keep its pages")
	}
	data := samples(sequence(1, 2000)...)
	for name, start := range map[string][]byte{"plain": nil, "zstd": chunk(frame, block(data))} {
		for _, copying := range []bool{true, false} {
			path := store(t, fileOf(sorted, start, data, data, data))
			f := must(perfdata.Open(path, &perfdata.Options{Copy: copying}))
			must(0, os.Truncate(path, 4096))
			r := f.Records(perfdata.TimeOrder)
			err := fault.Guard(func() error { drain(r); return r.Err() })
			if !errors.Is(err, perfdata.ErrTruncated) && (copying || !errors.Is(err, fault.ErrShrank)) {
				t.Errorf("%s, Copy %v: %v", name, copying, err)
			}
			f.Close()
		}
	}
}
