package parquetfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"
)

type row struct {
	Time     int64    `parquet:"time,delta"`
	Signed   int32    `parquet:"signed"`
	Unsigned uint64   `parquet:"unsigned"`
	Optional *int64   `parquet:"optional,optional"`
	Name     string   `parquet:"name,dict"`
	Items    []item   `parquet:"items,list"`
	Notes    []string `parquet:"notes,list"`
}

type item struct {
	Address uint64 `parquet:"address,dict"`
}

// randomRows returns rows that fill several pages and two row groups.
func randomRows() []row {
	const count = 20_000
	random := rand.New(rand.NewPCG(1, 2))
	long := strings.Repeat("long ", maxGroupBytes/count)

	rows := make([]row, count)
	for i := range rows {
		r := row{
			Time:     int64(i * i),
			Signed:   int32(random.Uint32()),
			Unsigned: random.Uint64(),
			Name:     strings.Repeat("n", random.IntN(3+i/1000)),
			Items:    []item{},
			Notes:    []string{},
		}
		if random.IntN(3) == 0 {
			r.Optional = new(random.Int64N(9) - 4)
		}
		for range random.IntN(20) {
			r.Items = append(r.Items, item{Address: random.Uint64N(4) << 62})
		}
		if i%4 == 1 {
			r.Notes = []string{"", fmt.Sprint(i), long}
		}
		rows[i] = r
	}
	return rows
}

func write(out io.Writer, rows []row) error {
	w, err := NewWriter[row](out)
	if err != nil {
		return err
	}
	defer w.Close()

	addresses := w.Column("items", "list", "element", "address")
	for _, r := range rows {
		w.Column("time").AppendInt64(r.Time)
		w.Column("signed").AppendInt32(r.Signed)
		w.Column("unsigned").AppendInt64(int64(r.Unsigned))
		if r.Optional != nil {
			w.Column("optional").AppendInt64(*r.Optional)
		}
		w.Column("name").AppendString(r.Name)

		indexes := addresses.AppendIndexes(len(r.Items))
		for i := range indexes {
			indexes[i] = addresses.Index(parquet.ValueOf(r.Items[i].Address))
		}
		for _, note := range r.Notes {
			w.Column("notes", "list", "element").AppendString(note)
		}

		if err := w.EndRow(); err != nil {
			return err
		}
	}
	return w.Finish()
}

func written(t *testing.T, rows []row) *bytes.Reader {
	t.Helper()
	var out bytes.Buffer
	check(t, write(&out, rows))
	return bytes.NewReader(out.Bytes())
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sameRow(a, b row) bool {
	sameOptional := (a.Optional == nil) == (b.Optional == nil) && (a.Optional == nil || *a.Optional == *b.Optional)
	sameNumbers := a.Time == b.Time && a.Signed == b.Signed && a.Unsigned == b.Unsigned
	return sameOptional && sameNumbers && a.Name == b.Name && slices.Equal(a.Items, b.Items) && slices.Equal(a.Notes, b.Notes)
}

func TestRowsAreReadBack(t *testing.T) {
	all := randomRows()
	for _, rows := range [][]row{nil, {{}}, all[:9], all} {
		file := written(t, rows)
		got, err := parquet.Read[row](file, file.Size())
		check(t, err)
		if !slices.EqualFunc(got, rows, sameRow) {
			t.Errorf("the %d rows that were read differ from the %d that were written", len(got), len(rows))
		}
	}
}

// A query skips a row group by its statistics, so wrong ones lose rows.
func TestStatisticsAreThoseOfParquetGosWriter(t *testing.T) {
	rows := randomRows()
	ours := written(t, rows)
	file, err := parquet.OpenFile(ours, ours.Size())
	check(t, err)
	groups := file.Metadata().RowGroups
	if len(groups) < 2 {
		t.Fatalf("%d row groups", len(groups))
	}

	peer := parquet.NewGenericWriter[row](io.Discard)
	for _, group := range groups {
		_, err := peer.Write(rows[:group.NumRows])
		check(t, err)
		check(t, peer.Flush())
		rows = rows[group.NumRows:]
	}
	check(t, peer.Close())

	for i, group := range peer.File().Metadata().RowGroups {
		for j, column := range group.Columns {
			want := column.MetaData
			got := groups[i].Columns[j].MetaData
			diff := cmp.Diff(
				[]any{want.NumValues, want.Statistics.NullCount, string(want.Statistics.MinValue), string(want.Statistics.MaxValue)},
				[]any{got.NumValues, got.Statistics.NullCount, string(got.Statistics.MinValue), string(got.Statistics.MaxValue)},
			)
			if diff != "" {
				t.Errorf("group %d, column %v (-want +got):\n%s", i, want.PathInSchema, diff)
			}
		}
	}
}

func TestBytesAreTheSameOnAnyNumberOfCores(t *testing.T) {
	rows := randomRows()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))

	var first []byte
	for _, cores := range []int{1, 2, 8} {
		runtime.GOMAXPROCS(cores)
		var out bytes.Buffer
		check(t, write(&out, rows))

		if cores == 1 {
			first = out.Bytes()
		} else if !bytes.Equal(out.Bytes(), first) {
			t.Errorf("the file differs on %d cores", cores)
		}
	}
}

var errFull = errors.New("disk full")

// A fullDisk fails one write, and takes all others.
type fullDisk struct{ writesLeft int }

func (d *fullDisk) Write(p []byte) (int, error) {
	d.writesLeft--
	if d.writesLeft == -1 {
		return 0, errFull
	}
	return len(p), nil
}

func TestEachFailedWriteIsReportedAndLeavesNoGoroutine(t *testing.T) {
	rows := randomRows()[:9]
	counter := &fullDisk{writesLeft: -1}
	check(t, write(counter, rows))
	writes := -1 - counter.writesLeft

	// The bubble fails if a goroutine is left in it.
	synctest.Test(t, func(t *testing.T) {
		for good := range writes {
			if err := write(&fullDisk{writesLeft: good}, rows); !errors.Is(err, errFull) {
				t.Errorf("after %d writes: %v", good, err)
			}
		}
	})
}
