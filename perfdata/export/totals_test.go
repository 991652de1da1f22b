package export_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
	"github.com/parquet-go/parquet-go"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/export"
)

type total struct{ Samples, Period uint64 }

func (a total) plus(samples, period uint64) total {
	return total{a.Samples + samples, a.Period + period}
}

type totalRow struct {
	Event  string `parquet:"event"`
	Period int64  `parquet:"period"`
}

func foldedSum(t *testing.T, text string) (sum uint64) {
	for line := range strings.Lines(text) {
		n, err := strconv.ParseUint(line[strings.LastIndexByte(line, ' ')+1:len(line)-1], 10, 64)
		check(t, err)
		sum += n
	}
	return sum
}

func flameTotals(t *testing.T, page string) (totals []total) {
	_, text, _ := strings.Cut(page, `type="application/json">`)
	text, _, _ = strings.Cut(text, "</script>")
	var data struct{ Events []struct{ Stacks [][]uint64 } }
	check(t, json.Unmarshal([]byte(text), &data))
	for _, e := range data.Events {
		var sum total
		for _, s := range e.Stacks {
			sum = sum.plus(s[0], s[1])
		}
		if sum.Samples > 0 {
			totals = append(totals, sum)
		}
	}
	return totals
}

func pprofTotals(t *testing.T, data []byte) (totals []total) {
	p, err := profile.ParseData(data)
	check(t, err)
	check(t, p.CheckValid())
	for i := 0; i < len(p.SampleType) && len(p.Sample) > 0; i += 2 {
		var sum total
		for _, s := range p.Sample {
			sum = sum.plus(uint64(s.Value[i]), uint64(s.Value[i+1]))
		}
		totals = append(totals, sum)
	}
	return totals
}

func parquetTotals(t *testing.T, data []byte) map[string]total {
	rows, err := parquet.Read[totalRow](bytes.NewReader(data), int64(len(data)))
	check(t, err)
	totals := map[string]total{}
	for _, r := range rows {
		totals[r.Event] = totals[r.Event].plus(1, uint64(r.Period))
	}
	return totals
}

func jsonTotals(t *testing.T, data []byte) map[string]total {
	totals := map[string]total{}
	for line := range bytes.Lines(data) {
		var r struct {
			Event  string
			Period uint64
		}
		check(t, json.Unmarshal(line, &r))
		totals[r.Event] = totals[r.Event].plus(1, r.Period)
	}
	return totals
}

// eventStats is an event in the output of perfdump stats.
type eventStats struct {
	Name            string
	Samples, Period uint64
}

// statsOf returns what perfdump stats counts. Of a damaged file, that is what was readable.
func statsOf(t *testing.T, r testenv.Recording) []eventStats {
	status := 0
	if !r.Whole {
		status = 1
	}
	out, _ := perfdump(t, status, "stats", "--json", r.Path)

	var stats struct{ Events []eventStats }
	check(t, json.Unmarshal([]byte(out), &stats))
	return stats.Events
}

// wantTotals returns the counts of stats for the events with samples: by name, and in order with hybrid halves as one.
func wantTotals(events []eventStats) (byName map[string]total, inOrder []total) {
	byName, halves := map[string]total{}, map[string]int{}
	for _, e := range events {
		if e.Samples == 0 {
			continue
		}
		byName[e.Name] = byName[e.Name].plus(e.Samples, e.Period)
		if pmu, rest, _ := strings.Cut(e.Name, "/"); pmu == "cpu_core" || pmu == "cpu_atom" {
			if i, ok := halves[rest]; ok {
				inOrder[i] = inOrder[i].plus(e.Samples, e.Period)
				continue
			}
			halves[rest] = len(inOrder)
		}
		inOrder = append(inOrder, total{e.Samples, e.Period})
	}
	return byName, inOrder
}

func TestTotalsEqualStats(t *testing.T) {
	for _, r := range testenv.Recordings(t) {
		t.Run(r.Name, func(t *testing.T) {
			t.Parallel()
			f, err := perfdata.Open(r.Path, nil)
			if _, damaged := errors.AsType[*perfdata.FormatError](err); damaged && !r.Whole && r.Samples == 0 {
				t.Skip("too damaged to open:", err)
			}
			check(t, err)
			defer f.Close()
			byName, inOrder := wantTotals(statsOf(t, r))

			p := collect(t, r.Path, export.Options{Threads: true})
			var out bytes.Buffer
			check(t, p.WritePprof(&out))
			equal(t, "pprof", pprofTotals(t, out.Bytes()), inOrder)
			out.Reset()
			check(t, p.WriteFlameGraph(&out))
			equal(t, "flame graph", flameTotals(t, out.String()), inOrder)

			for i, name := range p.Events()[:min(len(inOrder), 4)] {
				if i > 0 {
					p = collect(t, r.Path, export.Options{Event: name})
				}
				equal(t, "folded "+name, total{foldedSum(t, folded(t, p, export.WeightSamples)), foldedSum(t, folded(t, p, export.WeightPeriod))}, inOrder[i])
				for _, by := range []export.Grouping{export.ByFunction, export.ByProcess, export.ByLibrary} {
					var sum total
					for _, row := range p.Top(by) {
						sum = sum.plus(row.Samples, row.Self)
					}
					equal(t, "top "+name, sum, inOrder[i])
				}
			}

			out.Reset()
			s, opts := open(t, r.Path, export.Options{})
			check(t, export.Parquet(&out, s, opts))
			equal(t, "Parquet", parquetTotals(t, out.Bytes()), byName)
			out.Reset()
			s, opts = open(t, r.Path, export.Options{})
			check(t, export.JSON(&out, s, opts))
			equal(t, "JSON", jsonTotals(t, out.Bytes()), byName)

			var writes writeCounter
			var sum total
			for _, e := range inOrder {
				sum = sum.plus(e.Samples, 0)
			}
			s, opts = open(t, r.Path, export.Options{})
			check(t, export.Text(&writes, s, opts))
			equal(t, "text", uint64(writes), sum.Samples)
		})
	}
}

type writeCounter uint64

func (w *writeCounter) Write(p []byte) (int, error) {
	*w++
	return len(p), nil
}
