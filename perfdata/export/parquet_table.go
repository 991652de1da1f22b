package export

import (
	"encoding/binary"
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/internal/parquetfile"
)

// A parquetRow is the schema, which is the same for every recording so that many files make one table.
// The file has the name of this type.
type parquetRow struct {
	Host  string `parquet:"host,dict"`
	Event string `parquet:"event,dict"`
	Time  int64  `parquet:"time,delta"`
	// Spark reads no finer timestamps.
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

// A parquetTable puts samples into the columns of a file of parquetRows.
type parquetTable struct {
	file     *parquetfile.Writer
	hostname string
	clock    *features.ClockData // nil if the recording has no time of day

	host, event, time, wallTime, pid, tid, comm, cpu, period, ip, symbol, dso *parquetfile.Column

	frameAddress, frameSymbol, frameDSO *parquetfile.Column
	fieldName, fieldValue               *parquetfile.Column
}

func newParquetTable(w io.Writer, meta perfdata.Meta) (*parquetTable, error) {
	file, err := parquetfile.NewWriter[parquetRow](w)
	if err != nil {
		return nil, err
	}

	return &parquetTable{
		file:     file,
		hostname: utf8Only(meta.Features.Hostname()),
		clock:    wallClock(meta),

		host:         file.Column("host"),
		event:        file.Column("event"),
		time:         file.Column("time"),
		wallTime:     file.Column("wall_time"),
		pid:          file.Column("pid"),
		tid:          file.Column("tid"),
		comm:         file.Column("comm"),
		cpu:          file.Column("cpu"),
		period:       file.Column("period"),
		ip:           file.Column("ip"),
		symbol:       file.Column("symbol"),
		dso:          file.Column("dso"),
		frameAddress: file.Column("stack", "list", "element", "address"),
		frameSymbol:  file.Column("stack", "list", "element", "symbol"),
		frameDSO:     file.Column("stack", "list", "element", "dso"),
		fieldName:    file.Column("fields", "key_value", "key"),
		fieldValue:   file.Column("fields", "key_value", "value"),
	}, nil
}

// addRow adds a sample. Its frameIDs are indexes into frames: that of the ip, and then those of the stack.
func (t *parquetTable) addRow(head *rowHead, frameIDs []byte, frames []*namedFrame, fields []namedField) error {
	t.host.AppendString(t.hostname)
	t.event.AppendString(utf8Only(head.event))
	t.time.AppendInt64(int64(head.time))
	if t.clock != nil && head.time != 0 {
		t.wallTime.AppendInt64(t.clock.Wall(head.time).UnixMicro())
	}

	t.pid.AppendInt32(head.pid)
	t.tid.AppendInt32(head.tid)
	t.comm.AppendString(utf8Only(head.comm))
	t.cpu.AppendInt32(head.cpu)
	t.period.AppendInt64(int64(head.period))

	ip := frames[binary.LittleEndian.Uint32(frameIDs)]
	t.ip.AppendInt64(int64(ip.address))
	t.symbol.AppendString(ip.symbol)
	t.dso.AppendString(ip.dso)
	t.addStack(frameIDs[frameIDSize:], frames)

	for _, field := range fields {
		t.fieldName.AppendString(field.name)
		t.fieldValue.AppendString(field.value)
	}
	return t.file.EndRow()
}

func (t *parquetTable) addStack(frameIDs []byte, frames []*namedFrame) {
	depth := len(frameIDs) / frameIDSize
	addresses := t.frameAddress.AppendIndexes(depth)
	symbols := t.frameSymbol.AppendIndexes(depth)
	dsos := t.frameDSO.AppendIndexes(depth)

	group := t.file.Group()
	for i := range depth {
		f := frames[binary.LittleEndian.Uint32(frameIDs[i*frameIDSize:])]
		if f.group != group {
			f.group = group
			f.addressIndex = t.frameAddress.Index(parquet.Int64Value(int64(f.address)))
			f.symbolIndex = t.frameSymbol.Index(parquet.ValueOf(f.symbol))
			f.dsoIndex = t.frameDSO.Index(parquet.ValueOf(f.dso))
		}

		addresses[i] = f.addressIndex
		symbols[i] = f.symbolIndex
		dsos[i] = f.dsoIndex
	}
}
