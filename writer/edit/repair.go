package edit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/compat"
	"github.com/goperfdata/go-perfdata/records"
)

// Repair is a step that keeps what can be read of a damaged recording and
// makes it fit for perf. The [Report] says what was lost.
//
// It drops records and features that do not decode, gives tracepoints whose
// formats are gone a stand-in without fields, and shrinks the attrs to the size
// that the most versions of perf accept.
type Repair struct{}

func (Repair) plan(j *job) ([]stage, error) {
	j.damageOK = true
	for _, err := range j.file.Faults() {
		j.note("found " + err.Error())
	}
	j.lateMeta()
	if len(j.meta.Events) == 0 {
		return nil, errors.Join(append(j.file.Faults(), errors.New("nothing can be repaired: no event is left to give the records their layout"))...)
	}
	for i := range j.meta.Events {
		j.meta.Events[i].Attr.Size = 0
	}
	return j.mend()
}

// mend removes what makes any perf refuse a recording.
func (j *job) mend() ([]stage, error) {
	set := &j.meta.Features
	for _, sec := range set.Sections() {
		if err := set.Reencode(sec.ID, sec.ByteOrder); err != nil {
			j.dropFeature(sec.ID, err.Error())
		}
	}
	var cpus features.NrCPUs
	switch err := set.Get(&cpus); {
	case err == nil && cpus.Online > cpus.Available:
		j.dropFeature(features.IDNrCPUs, "it has more CPUs online than available")
		fallthrough
	case err != nil:
		for _, id := range []features.ID{features.IDCPUTopology, features.IDCPUDomainInfo} {
			if set.Has(id) {
				j.dropFeature(id, "it cannot be read without NRCPUS")
			}
		}
	}
	var command features.Cmdline
	if set.Get(&command) == nil && command.Joined {
		if err := set.Put(&features.Cmdline{Args: strings.Fields(command.Args[0])}); err != nil {
			return nil, err
		}
	}
	return []stage{&mender{job: j}}, j.standInFormats()
}

// standInFormats completes the tracing data, without which perf refuses a recording of tracepoints.
func (j *job) standInFormats() error {
	const common = "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n" +
		"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n" +
		"\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n" +
		"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n"
	data, damaged := tracefmt.FromFeatures(j.meta.Features)
	if damaged != nil || data.Version == "" {
		data = &tracefmt.Data{Version: "0.6", ByteOrder: j.meta.ByteOrder, LongSize: 8, PageSize: 4096}
		// These describe ftrace's own buffer, which a recording does not use. perf only needs them to be there.
		data.HeaderEvent = "\n"
		data.HeaderPage = "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n" +
			"\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n" +
			"\tfield: char data;\toffset:16;\tsize:4080;\tsigned:0;\n"
	}
	if damaged != nil {
		j.dropFeature(features.IDTracingData, damaged.Error())
	}
	added := map[uint64]bool{}
	for i := range j.meta.Events {
		e := &j.meta.Events[i]
		if id := e.Attr.Config; e.Attr.Type == header.TypeTracepoint && data.Format(id) == nil && !added[id] {
			system, name, ok := strings.Cut(e.Name, ":")
			if !ok || strings.ContainsAny(e.Name, "/ \n\x00") {
				system, name = "unknown", fmt.Sprint("id_", id)
				e.Name = system + ":" + name
			}
			text := fmt.Sprintf("name: %s\nID: %d\nformat:\n%s\n\nprint fmt: \"\"\n", name, id, common)
			data.Systems, added[id] = append(data.Systems, tracefmt.System{Name: system, Formats: []string{text}}), true
			j.note(fmt.Sprintf("tracepoint %s has no format, so its fields have no names", e.Name))
		}
	}
	if len(added) == 0 {
		return nil
	}
	blob, err := data.Append(nil)
	return errors.Join(err, j.meta.Features.Put(&features.TracingData{Data: blob}))
}

// A mender drops or pads the records that perf would stop at.
type mender struct {
	*job
	decoder records.Decoder
	out     encoder
}

func (m *mender) record(rec *records.Record, next emit) error {
	body, err := m.decoder.Decode(rec)
	if err != nil {
		if m.tallies["records that do not decode"] == 0 {
			m.note("dropped " + err.Error())
		}
		m.tally("records that do not decode")
		return m.drop(rec)
	}
	if index, ok := body.(*records.IDIndex); ok {
		if slices.ContainsFunc(index.Entries, func(e records.IDIndexEntry) bool { _, ok := rec.Schema.EventByID(e.ID); return !ok }) {
			return m.drop(rec)
		}
	}
	if !compat.Misaligned(rec) {
		return next(rec)
	}
	return m.out.emit(rec, body, func(padded *records.Record) error {
		if compat.Misaligned(padded) {
			return m.drop(padded)
		}
		m.tally("records padded to a multiple of 8 bytes")
		return next(padded)
	})
}

func (*mender) finish(emit) error { return nil }
