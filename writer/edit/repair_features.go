package edit

import (
	"fmt"
	"strings"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/header"
)

// mendFeatures drops or rewrites the features that perf would stop at.
func (j *job) mendFeatures() error {
	j.dropUndecodableFeatures()
	j.mendCPUCounts()
	if err := j.dropCorruptEmbeddedFiles(); err != nil {
		return err
	}
	if err := j.splitJoinedCmdline(); err != nil {
		return err
	}
	return j.addStandInFormats()
}

// dropUndecodableFeatures also brings the others into their canonical form.
func (j *job) dropUndecodableFeatures() {
	set := &j.meta.Features
	for _, section := range set.Sections() {
		if err := set.Reencode(section.ID, section.ByteOrder); err != nil {
			j.dropFeature(section.ID, err.Error())
		}
	}
}

// dropCorruptEmbeddedFiles looks inside simpleperf's stored symbols, where each file has a message of its own.
func (j *job) dropCorruptEmbeddedFiles() error {
	var stored features.SimpleperfFile2
	if j.meta.Features.Get(&stored) != nil {
		return nil // the recording has none
	}

	var sound features.SimpleperfFile2
	for _, message := range stored.Messages {
		var alone features.Set
		if err := alone.Put(&features.SimpleperfFile2{Messages: [][]byte{message}}); err != nil {
			return err
		}
		if _, err := alone.EmbeddedFiles(); err != nil {
			j.tally("files whose stored symbols do not decode, and were dropped")
			continue
		}
		sound.Messages = append(sound.Messages, message)
	}
	return j.meta.Features.Put(&sound)
}

// mendCPUCounts drops an impossible NRCPUS. Without a sound one, the features that take their length from it go.
func (j *job) mendCPUCounts() {
	set := &j.meta.Features
	var cpus features.NrCPUs
	if set.Get(&cpus) == nil {
		if cpus.Online <= cpus.Available {
			return
		}
		j.dropFeature(features.IDNrCPUs, "it has more CPUs online than available")
	}

	for _, id := range []features.ID{features.IDCPUTopology, features.IDCPUDomainInfo} {
		if set.Has(id) {
			j.dropFeature(id, "it cannot be read without NRCPUS")
		}
	}
}

// splitJoinedCmdline turns a command line that is one string into the list that perf expects.
func (j *job) splitJoinedCmdline() error {
	var cmdline features.Cmdline
	isJoined := j.meta.Features.Get(&cmdline) == nil && cmdline.Joined
	if !isJoined {
		return nil
	}
	return j.meta.Features.Put(&features.Cmdline{Args: strings.Fields(cmdline.Args[0])})
}

// addStandInFormats completes the tracing data, without which perf refuses a recording of tracepoints.
func (j *job) addStandInFormats() error {
	data, err := tracefmt.FromFeatures(j.meta.Features)
	if err != nil {
		j.dropFeature(features.IDTracingData, err.Error())
	}
	if err != nil || data.Version == "" {
		data = &tracefmt.Data{ByteOrder: j.meta.ByteOrder}
	}

	added := map[uint64]bool{}
	for i := range j.meta.Events {
		event := &j.meta.Events[i]
		id := event.Attr.Config
		lacksFormat := event.Attr.Type == header.TypeTracepoint && data.Format(id) == nil
		if !lacksFormat || added[id] {
			continue
		}

		if !isTracepointName(event.Name) {
			event.Name = fmt.Sprint("unknown:id_", id)
		}
		data.Systems = append(data.Systems, standInFormat(event.Name, id))
		added[id] = true
		j.note(fmt.Sprintf("tracepoint %s has no format, so its fields have no names", event.Name))
	}
	if len(added) == 0 {
		return nil
	}
	return j.putTracingData(data)
}

// putTracingData replaces the tracing data of the output.
func (j *job) putTracingData(data *tracefmt.Data) error {
	encoded, err := data.Append(nil)
	if err != nil {
		return err
	}
	return j.meta.Features.Put(&features.TracingData{Data: encoded})
}

// isTracepointName reports whether an event's name has the form "system:name", and can stand in a format.
func isTracepointName(name string) bool {
	return strings.Contains(name, ":") && !strings.ContainsAny(name, "/ \n\x00")
}

// standInFormat returns a system with one format, which has only the fields that every tracepoint starts with.
func standInFormat(eventName string, id uint64) tracefmt.System {
	const commonFields = "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n" +
		"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n" +
		"\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n" +
		"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n"

	system, name, _ := strings.Cut(eventName, ":")
	format := fmt.Sprintf("name: %s\nID: %d\nformat:\n%s\n\nprint fmt: \"\"\n", name, id, commonFields)
	return tracefmt.System{Name: system, Formats: []string{format}}
}
