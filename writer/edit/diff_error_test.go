package edit_test

import (
	"errors"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

func TestDiffReportsAnErrorOfTimeOrder(t *testing.T) {
	// They differ only in the last sample, which a small queue never lets the reader reach.
	endingAt := func(ip uint64, maxQueue int64) *perfdata.File {
		var bodies []records.Body
		for time := range uint64(20) {
			bodies = append(bodies, &records.Sample{Time: 50 - time})
		}
		path := fixture(t, clockEvent(0, 0), append(bodies, &records.Sample{Time: 99, IP: ip})...)
		f, err := perfdata.FromBytes(content(t, path), &perfdata.Options{MaxQueue: maxQueue})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { f.Close() })
		return f
	}

	const small, unlimited = 200, 0
	for _, limits := range [][2]int64{{small, small}, {small, unlimited}, {unlimited, small}} {
		if _, err := edit.Diff(endingAt(1, limits[0]), endingAt(2, limits[1]), 0); !errors.Is(err, header.ErrLimit) {
			t.Errorf("with the limits %v: got %v", limits, err)
		}
	}
	if found, err := edit.Diff(endingAt(1, unlimited), endingAt(2, unlimited), 0); len(found) != 1 || err != nil {
		t.Errorf("got %v, %v", found, err)
	}
}
