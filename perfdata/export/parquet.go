package export

import (
	"io"
	"strings"
	"unicode/utf8"

	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/internal/ordered"
	"github.com/goperfdata/go-perfdata/internal/private"
	"github.com/goperfdata/go-perfdata/perfdata/internal/pipeline"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

// Parquet writes a row for each sample, with the columns host, event, time, wall_time, pid, tid, comm, cpu,
// period, ip, symbol, dso, stack and fields. It names frames and compresses on all cores, and holds one
// row group in memory. If it is cancelled, the output has no footer, so no reader takes it.
func Parquet(w io.Writer, s *session.Session, opts *Options) error {
	src, err := newSource(s, opts)
	if err != nil {
		return err
	}
	table, err := newParquetTable(w, s.Meta())
	if err != nil {
		return err
	}
	defer table.file.Close()

	job := &parquetJob{source: src, table: table}
	if err := job.addRows(); err != nil {
		return err
	}
	if err := src.cancelled(); err != nil {
		return err
	}
	return table.file.Finish()
}

// A parquetJob takes the samples of a source through the pipeline. Any core names a batch, and the
// goroutine that reads the session adds it to the table, whose dictionaries span many batches.
type parquetJob struct {
	source  *source
	labels  eventLabels
	table   *parquetTable
	work    *ordered.Pipeline[rowBatch]
	batches int // how many were submitted
}

// A rowBatch is some samples, and then also their names. It copies only the little that the table needs,
// since a row costs less than moving a whole sample to another core. Lists lie end to end.
type rowBatch struct {
	number int
	heads  []rowHead // these stay with the core that reads

	unnamed []unnamedRow
	words   []uint64 // callchains
	raw     []byte   // the data of tracepoints

	named    []namedRow
	frameIDs []byte        // indexes into frames, of frameIDSize each
	frames   []*namedFrame // shared with other batches of the same core
	fields   []namedField

	_ [128]byte // keeps the cores that fill and convert neighbours out of each other's cache lines
}

// A rowHead is what a sample says by itself.
type rowHead struct {
	event, comm   string
	time, period  uint64
	pid, tid, cpu int32
}

// An unnamedRow is what decides the frames and fields of a sample.
type unnamedRow struct {
	maps             session.Maps
	mode             records.Misc
	ip               uint64
	format           *tracefmt.Format // nil unless the sample has a tracepoint's data
	wordsEnd, rawEnd int
}

// A namedRow says where a sample's lists end. Its frames are that of the ip, and then those of the stack.
type namedRow struct{ frameIDsEnd, fieldsEnd int }

// full reports whether the batch must be handed over before another sample is added.
func (b *rowBatch) full() bool {
	const wordSize = 8
	return len(b.heads) >= maxBatchSamples || len(b.words)+len(b.raw)/wordSize >= maxBatchWords
}

func (j *parquetJob) addRows() error {
	j.work = ordered.New(j.newNamer, j.deliver)
	defer j.work.Close()

	src := j.source
	readsAhead := private.Of(src.Session).ReadAhead(j.flush)
	defer private.Of(src.Session).ReadAhead(nil)

	for j.work.Err() == nil && src.next() {
		batch := j.work.Batch()
		j.copySample(batch, src.Sample())

		if !readsAhead {
			j.flush()
		} else if batch.full() {
			j.submit()
		}
	}

	j.flush()
	return j.work.Err()
}

func (j *parquetJob) copySample(b *rowBatch, s *session.Sample) {
	src := j.source
	if src.lacksFormats(s) {
		src.readFormats()
	}
	format := src.tracepointFormat(s)
	if format != nil {
		b.raw = append(b.raw, s.Record.Raw...)
	}
	b.words = append(b.words, s.Callchain...)

	b.unnamed = append(b.unnamed, unnamedRow{
		maps:     s.Maps,
		mode:     s.Record.Misc.Mode(),
		ip:       s.Record.IP,
		format:   format,
		wordsEnd: len(b.words),
		rawEnd:   len(b.raw),
	})
	b.heads = append(b.heads, rowHead{
		event:  j.labels.of(src.Events(), s.Event),
		comm:   s.Comm,
		time:   s.Time,
		period: s.Period,
		pid:    s.PID,
		tid:    s.TID,
		cpu:    s.CPU,
	})
}

func (j *parquetJob) submit() {
	j.work.Batch().number = j.batches
	j.batches++
	j.work.Submit()
}

// flush adds all samples so far to the table. No frame is named from then until the next batch is submitted.
func (j *parquetJob) flush() {
	if len(j.work.Batch().heads) > 0 {
		j.submit()
	}
	j.work.Flush()
}

func (j *parquetJob) newNamer() func(*rowBatch) {
	namer := &rowNamer{names: pipeline.NewNames(j.source.Context(), j.source.opts.Symbolizer)}
	return namer.name
}

// deliver adds a batch to the table, and empties it for the next use.
func (j *parquetJob) deliver(b *rowBatch) error {
	// Once the context is done, the batch may lack names.
	if err := j.source.cancelled(); err != nil {
		return err
	}

	var last namedRow
	for i, row := range b.named {
		frameIDs := b.frameIDs[last.frameIDsEnd:row.frameIDsEnd]
		fields := b.fields[last.fieldsEnd:row.fieldsEnd]
		if err := j.table.addRow(&b.heads[i], frameIDs, b.frames, fields); err != nil {
			return err
		}
		last = row
	}

	b.heads = b.heads[:0]
	b.unnamed = b.unnamed[:0]
	b.words = b.words[:0]
	b.raw = b.raw[:0]
	return nil
}

// utf8Only makes a name fit for a format whose readers refuse a whole file for one bad string.
func utf8Only(s string) string {
	if utf8.ValidString(s) {
		return s // this runs for every row, and is the faster test
	}
	return strings.ToValidUTF8(s, "\ufffd")
}
