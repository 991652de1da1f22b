package vary

import (
	"errors"
	"fmt"
	"strings"

	"github.com/goperfdata/go-perfdata/internal/compat"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// A sampleSum is what all shapes of a recording have in common. See [Result].
type sampleSum struct{ samples, checksum uint64 }

func (sum *sampleSum) add(body records.Body) {
	s, ok := body.(*records.Sample)
	if !ok {
		return
	}

	sum.samples++
	sum.checksum += s.IP + uint64(uint32(s.TID)) + s.Time
	for _, entry := range s.Callchain {
		sum.checksum += entry
	}
}

// An input is a recording that has been read to its end once.
type input struct {
	file *perfdata.File
	meta perfdata.Meta // with what its records declare in mid-stream
	sum  sampleSum
}

func survey(f *perfdata.File) (*input, error) {
	in := &input{file: f}
	reader := f.Records(perfdata.FileOrder)
	defer reader.Close()

	err := decodeEach(reader, func(_ *records.Record, body records.Body) error {
		in.sum.add(body)
		return nil
	})
	in.meta = reader.Meta()
	return in, err
}

// decodeEach shows visit each record with its content, up to the first error.
func decodeEach(reader *perfdata.Reader, visit func(*records.Record, records.Body) error) error {
	var decoder records.Decoder
	for reader.Next() {
		rec := reader.Record()
		body, err := decoder.Decode(rec)
		if err != nil {
			return err
		}
		if err := visit(rec, body); err != nil {
			return err
		}
	}
	return reader.Err()
}

// examine reads a shape back, makes sure that it has the input's samples, and judges which perf reads it.
func (in *input) examine(s *shape, path string) (File, error) {
	outer := in.file.Options()
	f, err := perfdata.Open(path, &perfdata.Options{
		Name:        s.name,
		PointerAuth: outer.PointerAuth,
		Trusted:     true, // it unpacks to no more than was just written
		Context:     outer.Context,
	})
	if err != nil {
		return File{}, err
	}
	defer f.Close()

	verdicts, sum, err := judge(f)
	if err != nil {
		return File{}, err
	}
	if sum != in.sum {
		return File{}, errors.New("its samples would differ from the input's")
	}

	file := File{Name: s.name, Shape: s.description}
	file.Perf, file.Note = summarize(verdicts)
	file.digest, err = digestOf(path)
	return file, err
}

// judge returns the verdict of each version of perf on f, and the sum of its samples.
func judge(f *perfdata.File) ([]compat.Verdict, sampleSum, error) {
	var sum sampleSum
	layout, err := f.Layout()
	if err != nil {
		return nil, sum, err
	}
	j := compat.NewJudge(f, layout)

	stored := f.Records(perfdata.Stored)
	defer stored.Close()
	for stored.Next() { // the pass below reports damage
		j.Stored(stored.Record())
	}

	reader := f.Records(perfdata.FileOrder)
	defer reader.Close()
	err = decodeEach(reader, func(rec *records.Record, body records.Body) error {
		j.Decoded(rec, body, nil)
		sum.add(body)
		return nil
	})
	return j.Verdicts, sum, err
}

// summarize returns the versions that read a file, and a note that says each objection once.
func summarize(verdicts []compat.Verdict) (readers []string, note string) {
	var objections []string
	versions := map[string][]string{} // by objection
	for _, verdict := range verdicts {
		objection := verdict.Caveat
		if verdict.Refuses {
			objection = strings.Join(verdict.Reasons, ", and ")
		} else {
			readers = append(readers, verdict.Version)
		}

		if objection == "" {
			continue
		}
		if versions[objection] == nil {
			objections = append(objections, objection)
		}
		versions[objection] = append(versions[objection], verdict.Version)
	}

	for i, objection := range objections {
		objections[i] = fmt.Sprintf("%s: %s", strings.Join(versions[objection], ","), objection)
	}
	return readers, strings.Join(objections, "; ")
}
