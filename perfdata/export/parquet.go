package export

import (
	"io"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/perfdata/internal/pipeline"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

const (
	rowsPerWrite = 256
	// valuesPerRowGroup bounds memory. It counts values and not rows, because
	// a row with a deep stack is many times larger than one without.
	valuesPerRowGroup = 8 << 20
)

// A parquetRow is the schema, which is the same for every recording so that many files make one table.
type parquetRow struct {
	Host  string `parquet:"host,dict"`
	Event string `parquet:"event,dict"`
	Time  int64  `parquet:"time,delta"`
	// Spark reads no finer timestamps. Zero is stored as null.
	WallTime int64             `parquet:"wall_time,optional,timestamp(microsecond)"`
	PID      int32             `parquet:"pid"`
	TID      int32             `parquet:"tid"`
	Comm     string            `parquet:"comm,dict"`
	CPU      int32             `parquet:"cpu"`
	Period   int64             `parquet:"period"`
	IP       uint64            `parquet:"ip"`
	Symbol   string            `parquet:"symbol,dict"`
	DSO      string            `parquet:"dso,dict"`
	Stack    []parquetFrame    `parquet:"stack,list"`
	Fields   map[string]string `parquet:"fields"`
}

type parquetFrame struct {
	Address uint64 `parquet:"address,dict"`
	Symbol  string `parquet:"symbol,dict"`
	DSO     string `parquet:"dso,dict"`
}

// Parquet writes a row for each sample, with the columns host, event, time,
// wall_time, pid, tid, comm, cpu, period, ip, symbol, dso, stack and fields.
// It holds one row group in memory. If it is cancelled, the output has no footer, so no reader takes it.
func Parquet(w io.Writer, s *session.Session, opts *Options) error {
	src, err := newSource(s, opts)
	if err != nil {
		return err
	}

	meta := s.Meta()
	maker := &rowMaker{
		source: src,
		host:   utf8Only(meta.Features.Hostname()),
		clock:  wallClock(meta),
	}
	out := parquet.NewGenericWriter[parquetRow](w, parquet.Compression(&parquet.Zstd))

	rows := make([]parquetRow, rowsPerWrite)
	valuesInGroup := 0
	for {
		n := maker.read(rows)
		if err := src.cancelled(); err != nil {
			return err
		}
		if _, err := out.Write(rows[:n]); err != nil {
			return err
		}
		if n < len(rows) {
			return out.Close()
		}

		for i := range rows {
			valuesInGroup += rows[i].values()
		}
		if valuesInGroup >= valuesPerRowGroup {
			if err := out.Flush(); err != nil {
				return err
			}
			valuesInGroup = 0
		}
	}
}

// values weighs a row by the memory that the writer needs for it, in values of a column.
func (r *parquetRow) values() int {
	const (
		plainColumns = 12
		perFrame     = 3
		perField     = 4 // two strings, which no dictionary shortens
	)
	return plainColumns + perFrame*len(r.Stack) + perField*len(r.Fields)
}

// A rowMaker turns the samples of a source into rows.
type rowMaker struct {
	*source
	host   string
	clock  *features.ClockData // nil if the recording has no time of day
	frames pipeline.FrameCache[parquetFrame]
	labels eventLabels

	// Buffers.
	stack  []session.Frame
	values []tracefmt.Value
}

// read overwrites rows with the next samples, and returns their number.
// That is less than len(rows) only at the end.
func (m *rowMaker) read(rows []parquetRow) int {
	n := 0
	for n < len(rows) && m.next() {
		m.fill(&rows[n], m.Sample())
		n++
	}
	return n
}

func (m *rowMaker) fill(row *parquetRow, s *session.Sample) {
	ip := m.frame(s.IP())
	*row = parquetRow{
		Host:   m.host,
		Event:  utf8Only(m.labels.of(m.Events(), s.Event)),
		Time:   int64(s.Time),
		PID:    s.PID,
		TID:    s.TID,
		Comm:   utf8Only(s.Comm),
		CPU:    s.CPU,
		Period: int64(s.Period),
		IP:     ip.Address,
		Symbol: ip.Symbol,
		DSO:    ip.DSO,
		Stack:  row.Stack[:0],
		Fields: m.fieldMap(s),
	}
	if m.clock != nil && s.Time != 0 {
		row.WallTime = m.clock.Wall(s.Time).UnixMicro()
	}

	m.stack = s.AppendStack(m.stack[:0])
	for _, f := range m.stack {
		row.Stack = append(row.Stack, m.frame(f))
	}
}

func (m *rowMaker) frame(f session.Frame) parquetFrame {
	named, cached := m.frames.Get(f)
	if !cached {
		*named = parquetFrame{
			Address: f.Address,
			Symbol:  utf8Only(symbolName(m.lookup(f))),
			DSO:     utf8Only(dsoName(f)),
		}
	}
	return *named
}

// fieldMap returns the fields of a tracepoint's sample as text, or nil.
func (m *rowMaker) fieldMap(s *session.Sample) map[string]string {
	if m.lacksFormats(s) {
		m.readFormats()
	}
	m.values = m.appendTracepointFields(m.values[:0], s)
	if len(m.values) == 0 {
		return nil
	}

	fields := make(map[string]string, len(m.values))
	for _, value := range m.values {
		fields[utf8Only(value.Field.Name)] = utf8Only(value.String())
	}
	return fields
}

// utf8Only makes a name fit for a format whose readers refuse a whole file for one bad string.
func utf8Only(s string) string { return strings.ToValidUTF8(s, "\ufffd") }
