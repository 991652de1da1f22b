package export

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata/internal/scriptline"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

var (
	errNoCPUs        = errors.New("the samples do not say which CPU they are from; perf record --sample-cpu adds that")
	errNoDataSources = errors.New("the samples have no data source; perf mem record takes samples that have one")
)

// A fieldKey is a value of the field that samples are added up by, for one event.
type fieldKey struct {
	event int
	value uint64
}

// A sampleField is a field of the sample itself, by which samples are added up without their stacks.
type sampleField struct {
	// read returns the value of a sample and how much it weighs, or false if it has none.
	read    func(*source, *session.Sample) (value, weight uint64, ok bool)
	name    func(value uint64) string
	missing error // for a recording in which no sample has it
}

var sampleFields = map[Grouping]sampleField{
	ByCPU:        {read: readCPU, name: cpuName, missing: errNoCPUs},
	ByDataSource: {read: readDataSource, name: dataSourceName, missing: errNoDataSources},
}

func readCPU(_ *source, s *session.Sample) (value, weight uint64, ok bool) {
	return uint64(s.CPU), s.Period, s.CPU >= 0
}

func cpuName(cpu uint64) string { return "CPU " + strconv.FormatUint(cpu, 10) }

// readDataSource weighs a sample by its latency. One without, such as a store, counts 1, as in perf.
func readDataSource(src *source, s *session.Sample) (value, weight uint64, ok bool) {
	sampleType := src.Events()[s.Record.Event].Attr.SampleType

	access := s.Access()
	latency := uint64(access.Weight)
	if sampleType&header.SampleWeightStruct != 0 {
		first, _, _ := access.Weight.Parts()
		latency = uint64(first)
	}

	hasSource := sampleType&header.SampleDataSrc != 0 || access.DataSrc != 0
	return uint64(access.DataSrc), max(latency, 1), hasSource
}

func dataSourceName(source uint64) string {
	return string(scriptline.AppendLevel(nil, records.DataSrc(source)))
}

// rankByField adds up the first series whose samples have a field.
func rankByField(src *source, by Grouping) (Ranking, error) {
	field := sampleFields[by]
	counts := map[fieldKey]rowCount{}
	sampled := map[int]bool{}
	sawSample := false

	for src.next() {
		sawSample = true
		sample := src.Sample()
		value, weight, ok := field.read(src, sample)
		if !ok {
			continue
		}

		key := fieldKey{event: sample.Event, value: value}
		count := counts[key]
		if count.samples == 0 {
			sampled[sample.Event] = true
		}
		count.samples++
		count.self += weight
		counts[key] = count
	}
	if err := src.cancelled(); err != nil {
		return Ranking{}, err
	}
	if sawSample && len(counts) == 0 {
		return Ranking{}, field.missing
	}

	p := &Profile{series: src.series()}
	p.dropUnsampledSeries(sampled)

	table := newTopTable(by)
	for key, count := range counts {
		if !slices.Contains(p.series[0].events, key.event) {
			continue
		}
		number := table.row(strings.TrimSpace(field.name(key.value)), "")
		row := &table.rows[number]
		row.Samples += count.samples
		row.Self += count.self
		row.Total += count.self
	}
	return Ranking{Events: p.Events(), Rows: table.sortedRows()}, nil
}
