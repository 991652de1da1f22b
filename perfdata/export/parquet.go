package export

import (
	"io"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/goperfdata/go-perfdata/perfdata/session"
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
// It holds one row group in memory.
func Parquet(w io.Writer, s *session.Session, opts *Options) error {
	const batchRows, groupValues = 256, 8 << 20
	src, err := newSource(s, opts)
	if err != nil {
		return err
	}
	meta := s.Meta()
	host, wall := utf8Only(meta.Features.Hostname()), clock(meta)
	out := parquet.NewGenericWriter[parquetRow](w, parquet.Compression(&parquet.Zstd))
	cache := new(frameCache[parquetFrame])
	frame := func(f session.Frame) parquetFrame {
		named, ok := cache.get(f)
		if !ok {
			symbol, dso := src.names(f)
			*named = parquetFrame{f.Address, utf8Only(symbol), utf8Only(dso)}
		}
		return *named
	}
	rows := make([]parquetRow, batchRows)
	var stack []session.Frame
	for more, values := true, 0; more; {
		n := 0
		for ; n < len(rows); n++ {
			if more = src.next(); !more {
				break
			}
			sample, row := s.Sample(), &rows[n]
			top := frame(sample.IP())
			*row = parquetRow{
				Host: host, Event: utf8Only(s.Events()[sample.Event].Name), Time: int64(sample.Time), PID: sample.PID, TID: sample.TID,
				Comm: utf8Only(sample.Comm), CPU: sample.CPU, Period: int64(sample.Period), IP: top.Address, Symbol: top.Symbol, DSO: top.DSO,
				Stack: row.Stack[:0], Fields: src.fieldMap(sample),
			}
			if wall != nil && sample.Time != 0 {
				row.WallTime = wall.Wall(sample.Time).UnixMicro()
			}
			stack = sample.AppendStack(stack[:0])
			for _, f := range stack {
				row.Stack = append(row.Stack, frame(f))
			}
			values += 12 + 3*len(stack) + 4*len(row.Fields)
		}
		if _, err = out.Write(rows[:n]); err == nil && values >= groupValues {
			values, err = 0, out.Flush()
		}
		if err != nil {
			return err
		}
	}
	return out.Close()
}

func (s *source) fieldMap(sample *session.Sample) map[string]string {
	values := s.fields(sample)
	if len(values) == 0 {
		return nil
	}
	m := make(map[string]string, len(values))
	for _, v := range values {
		m[utf8Only(v.Field.Name)] = utf8Only(v.String())
	}
	return m
}

// utf8Only makes a name fit for a format whose readers refuse a whole file for one bad string.
func utf8Only(s string) string { return strings.ToValidUTF8(s, "\ufffd") }
